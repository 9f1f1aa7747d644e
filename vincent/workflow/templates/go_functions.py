"""The functions of Go's text/template, for templates that were translated from it."""

import operator
import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import quote_plus

from jinja2 import Undefined

from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.values import METER, printed

_VERB = re.compile(r"%([-+ 0]*)([0-9]{0,6})(\.[0-9]{0,3})?(.?)", re.DOTALL)
_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True))


def call(arguments: list[Any], name: str) -> Any:
    for argument in arguments:
        if isinstance(argument, Undefined):
            str(argument)  # Raises, naming what is missing.
    return FUNCTIONS[name](*arguments)


def _show(value: Any) -> str:
    if isinstance(value, Mapping):
        entries = (f"{key}:{_show(value[key])}" for key in sorted(value))
        return f"map[{' '.join(entries)}]"
    if isinstance(value, list | tuple):
        return f"[{' '.join(map(_show, value))}]"
    return printed(int(value) if isinstance(value, float) and value.is_integer() else value)


def _quote(text: str) -> str:
    def escaped(char: str) -> str:
        if char in _ESCAPES:
            return f"\\{_ESCAPES[char]}"
        if char.isprintable():
            return char
        code = ord(char)
        if code < 0x80:
            return f"\\x{code:02x}"
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return f'"{"".join(map(escaped, text))}"'


def _print(*values: Any) -> str:
    """Puts a space between operands where neither is a string."""
    gaps = ("" if isinstance(a, str) or isinstance(b, str) else " " for a, b in pairwise(("", *values)))
    return "".join(gap + _show(value) for gap, value in zip(gaps, values, strict=True))


def check_layout(layout: str) -> None:
    for match in _VERB.finditer(layout):
        if match[4] not in tuple("%cdefoqstvxX"):
            raise TemplateError(f"printf does not support {match[0]}")


def _printf(layout: str, *values: Any) -> str:
    check_layout(layout)
    remaining = list(values)

    def convert(match: re.Match[str]) -> str:
        flags, width, precision, verb = match.groups("")
        if verb == "%":
            return "%"
        if not remaining:
            raise TemplateError(f"printf has no value for {match[0]}")
        METER.get().spend(int(width or 0))
        value = remaining.pop(0)
        if verb == "q":
            value, verb = _quote(_show(value)), "s"
        elif verb in ("x", "X") and isinstance(value, str):
            digits = value.encode().hex()
            value, verb = (digits.upper() if verb == "X" else digits), "s"
        elif verb == "v" and type(value) is int:
            flags, verb = flags.replace("+", ""), "d"
        elif verb in ("s", "v", "t"):
            value, verb = _show(value), "s"
        return f"%{flags}{width}{precision}{verb}" % (value,)

    text = _VERB.sub(convert, layout)
    if remaining:
        raise TemplateError("printf has more values than verbs")
    return text


def _comparing(compare: Callable[[Any, Any], bool]) -> Callable[..., bool]:
    def kind(value: Any) -> str:
        if isinstance(value, bool):
            return "boolean"
        return "number" if isinstance(value, int | float) else "text"

    def function(left: Any, *others: Any) -> bool:
        for other in others:
            if None not in (left, other) and kind(left) != kind(other):
                raise TemplateError(f"cannot compare {kind(left)} with {kind(other)}")
        return any(compare(left, other) for other in others)

    return function


def _slice(value: Any, start: int = 0, stop: int | None = None) -> Any:
    items = value.encode() if isinstance(value, str) else value
    stop = len(items) if stop is None else stop
    if not 0 <= start <= stop <= len(items):
        raise TemplateError(f"slice {start} {stop} is out of range for a length of {len(items)}")
    return items[start:stop].decode(errors="ignore") if isinstance(value, str) else items[start:stop]


def _entries(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return sorted(value.items())
    if isinstance(value, int):
        METER.get().charge(range(value))
        return list(enumerate(range(value)))
    if isinstance(value, str):
        raise TemplateError("range cannot go over text")
    return list(enumerate(value))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _comparing(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "len": lambda value: len(value.encode() if isinstance(value, str) else value),
    "slice": _slice,
    "print": _print,
    "printf": _printf,
    "println": lambda *values: " ".join(map(_show, values)) + "\n",
    "urlquery": lambda *values: quote_plus(_print(*values)),
    "show": _show,
    "entries": _entries,
}
