"""A script, and the values that travel beside it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

HOLE = "\0"  # Marks where a value goes. No script can hold one of its own.
PLAIN_WORD = re.compile(r"[A-Za-z0-9_/][A-Za-z0-9_./-]*")


@dataclass(frozen=True)
class Script:
    argv: tuple[str, ...]
    text: str
    variables: Mapping[str, str]


class Bindings:
    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def name(self, value: str) -> str:
        name = self._names.setdefault(value, f"VINCENT_V{len(self._names) + 1}")
        self.variables[name] = value
        return name
