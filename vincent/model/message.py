"""Reads another program's JSON without trusting its shape: a missing or mistyped value is an empty one."""

from __future__ import annotations

import json
from typing import Any


class Message:
    def __init__(self, value: Any) -> None:
        self.value = value

    @classmethod
    def parse(cls, line: str | bytes) -> Message | None:
        """The line as a message. None unless it is one JSON object."""
        try:
            value = json.loads(line, parse_constant=_refuse)
        except (ValueError, RecursionError):
            return None
        return cls(value) if isinstance(value, dict) else None

    def __getitem__(self, key: str) -> Message:
        return Message(self.value.get(key) if isinstance(self.value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        """The value as text that is fit to store and print, without NULs or lone surrogates."""
        if not isinstance(self.value, str):
            return ""
        return self.value.encode(errors="replace").decode().replace("\0", "\ufffd")

    @property
    def number(self) -> float | None:
        usable = type(self.value) in (int, float) and 0 <= self.value < 2**53
        return float(self.value) if usable else None

    @property
    def count(self) -> int:
        return int(self.number or 0)

    @property
    def moment(self) -> float | None:
        """Seconds since the epoch, if a calendar can show them."""
        return self.number if self.number and self.number < 1e11 else None

    @property
    def keys(self) -> list[str]:
        return list(self.value) if isinstance(self.value, dict) else []

    @property
    def items(self) -> list[Message]:
        """A list's entries, or an object's values."""
        if isinstance(self.value, dict):
            return [Message(entry) for entry in self.value.values()]
        return [Message(entry) for entry in self.value] if isinstance(self.value, list) else []


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
