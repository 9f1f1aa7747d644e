"""Durations, sizes and timestamps as people and the API write them."""

from __future__ import annotations

import re
import time

KIB = 1024
MIB = KIB * KIB
LARGEST_ATTACHMENT = 20 * MIB
CLOCK_SLACK = 60.0  # A stored time further ahead than this means that the clock has been set back.

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "k": KIB, "m": MIB, "g": KIB**3, "t": KIB**4}
_NUMBER = r"[0-9]{1,18}(?:\.[0-9]{1,9})?"
_DURATION_PART = rf"({_NUMBER}) *(ms|s|m|h|d) *"
DURATION_PATTERN = f"0|(?:{_DURATION_PART}){{1,5}}"
_LONGEST = 3650 * _SECONDS["d"]


class Duration(float):
    """Seconds, to the millisecond."""

    @classmethod
    def parse(cls, text: str) -> Duration:
        text = text.strip().lower()
        if not re.fullmatch(DURATION_PATTERN, text):
            raise ValueError("must be a duration with its unit, such as 90s, 1h30m or 14d")
        seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_DURATION_PART, text))
        if seconds > _LONGEST:
            raise ValueError("must be at most 3650d")
        return cls(round(seconds, 3))

    def __str__(self) -> str:
        milliseconds = round(self * 1000)
        if 0 < milliseconds < 1000:
            return f"{milliseconds}ms"
        minutes, milliseconds = divmod(milliseconds, 60_000)
        hours, minutes = divmod(minutes, 60)
        seconds = f"{milliseconds / 1000:g}s"
        if hours:
            return f"{hours}h{minutes}m{seconds}"
        return f"{minutes}m{seconds}" if minutes else seconds


class Size(int):
    """Bytes. A KB is 1024 of them."""

    @classmethod
    def parse(cls, text: str) -> Size:
        match = re.fullmatch(rf"({_NUMBER}) *(?:([kmgt])i?)?b?", text.strip().lower())
        if not match:
            raise ValueError("must be a size, such as 4096, 512MB or 1GB")
        return cls(float(match[1]) * _BYTES[match[2] or ""])


def timestamp(epoch: float | None = None) -> str:
    """A moment, by default now, in UTC and whole seconds."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch))


def moment(text: str) -> str:
    """The timestamp that a person means by a time ago, such as 7d, or by a date or a time in local time."""
    from datetime import datetime  # Client commands seldom need it.

    try:
        if re.match(r"\s*[0-9]{4}-", text):
            return timestamp(max(datetime.fromisoformat(text.strip()).timestamp(), 0))
        return timestamp(time.time() - Duration.parse(text))
    except (ValueError, OverflowError):
        raise ValueError("must be a time ago, such as 12h or 7d, or a date, such as 2026-12-01") from None
