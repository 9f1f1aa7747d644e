"""The values that templates handle, and the meter that bounds how much of them a render may touch."""

import json
import time
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from jinja2 import Undefined

from vincent.model.units import MIB
from vincent.workflow.templates.errors import TemplateError, TooCostlyError

_BUDGET = 32 * MIB
_CPU_SECONDS = 2.0
_PER_VALUE = 64


class Code(str):
    """Text that the workflow's author wrote or marked `raw`. In a shell, only this is ever parsed."""

    def __str__(self) -> str:
        return self


class Lines(str):
    """A list, printed with an entry on each line. An entry may have several lines of its own."""

    entries: list[str]

    def __new__(cls, entries: list[str]) -> "Lines":
        lines = super().__new__(cls, "\n".join(entries))
        lines.entries = entries
        return lines

    def __str__(self) -> str:
        return self


class Absent(dict[str, Any]):
    """A record of empty values that tests false, such as `issue` on a task without one."""

    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class Unusable:
    """Stands in for a value that must not be used, and says why."""

    why: str


class Meter:
    """The budget of one render.

    Operands are charged before the operation, so nothing large is built before it is refused.
    """

    def __init__(self, lists_as_lines: bool) -> None:
        self.lists_as_lines = lists_as_lines
        self._left = _BUDGET
        self._deadline = time.thread_time() + _CPU_SECONDS

    def spend(self, amount: float) -> None:
        if amount > self._left:
            raise TooCostlyError(f"the template is too large: it handles more than {_BUDGET // MIB} MiB")
        self._left -= max(int(amount), 0)
        if time.thread_time() > self._deadline:
            raise TooCostlyError(f"the template runs past the limit of {_CPU_SECONDS:g}s")

    def weigh(self, value: object) -> int:
        """About how long `value` would print, counted only as far as the budget goes."""
        total, pending = 0, [value]
        while pending and total <= self._left:
            item = pending.pop()
            total += _PER_VALUE
            if isinstance(item, str):
                total += len(item)
            elif isinstance(item, int):
                total += item.bit_length()
            elif isinstance(item, range):
                total += len(item) * _PER_VALUE
            elif isinstance(item, Mapping):
                pending.extend((*item.keys(), *item.values()))
            elif isinstance(item, list | tuple):
                pending.extend(item)
        return total

    def charge(self, value: Any) -> Any:
        if isinstance(value, Iterator):
            return [self.charge(item) for item in value]
        self.spend(self.weigh(value))
        return value


METER: ContextVar[Meter] = ContextVar("meter")


def printed(value: object) -> str:
    if isinstance(value, str | Undefined):
        return str(value)
    if value is None:
        return ""
    if isinstance(value, list | tuple | range) and METER.get().lists_as_lines:
        return Lines([printed(it) for it in value])
    return json.dumps(value, ensure_ascii=False, default=_unprintable)


def _unprintable(value: object) -> object:
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Undefined):
        return str(value)
    raise TemplateError(value.why if isinstance(value, Unusable) else "this value cannot be printed")
