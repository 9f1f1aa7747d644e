"""Cron expressions: reading one, and finding the next time that it names in a time zone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

_LONGEST = 1000
_DAY = timedelta(days=1)
_MOST_DAYS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class _Field:
    name: str
    lowest: int
    highest: int
    words: tuple[str, ...] = ()  # The names of its values, from the lowest.

    def parse(self, text: str) -> frozenset[int]:
        try:
            return frozenset(value for part in text.split(",") for value in self._range(part))
        except ValueError as error:
            raise ValueError(f"has a bad {self.name}: {error}") from None

    def _range(self, part: str) -> range:
        match = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([0-9]+))?", part, re.ASCII)
        if not match:
            raise ValueError(f"{part!r} is not a value, a range such as 1-5, or a step such as */2")
        start, end, step = match.groups()
        if start and step and not end:
            raise ValueError(f"the step in {part!r} needs a range, such as {start}-{self.highest}/{step}")
        first = self._value(start) if start else self.lowest
        last = self._value(end or start) if start else self.highest
        if self is _WEEKDAY and first > last == 0:  # As in fri-sun.
            last = 7
        if first > last:
            raise ValueError(f"the range {part!r} runs backwards")
        if step and not 1 <= int(step) <= self.highest - self.lowest + 1:
            raise ValueError(f"the step in {part!r} must be from 1 to {self.highest - self.lowest + 1}")
        return range(first, last + 1, int(step or 1))

    def _value(self, word: str) -> int:
        if word in self.words:
            return self.lowest + self.words.index(word)
        if word.isdigit() and self.lowest <= int(word) <= self.highest:
            return int(word)
        names = f", or {self.words[0]} to {self.words[-1]}" if self.words else ""
        raise ValueError(f"{word!r} is not from {self.lowest} to {self.highest}{names}")


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = _Field("day of the week", 0, 7, ("sun", "mon", "tue", "wed", "thu", "fri", "sat"))
_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, _MONTHS),
    _WEEKDAY,
)


@dataclass(frozen=True)
class Cron:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]  # Sunday is 0.
    either_day: bool  # As in cronie: when neither field of days starts with `*`, one of them need match.

    @classmethod
    def parse(cls, text: str) -> Cron:
        """Reads five fields or a nickname. A ValueError's message is written to follow the name of a key."""
        if len(text) > _LONGEST:
            raise ValueError(f"must be at most {_LONGEST} characters")
        text = text.strip().lower()
        if text.startswith("@") and text not in _NICKNAMES:
            raise ValueError(f"must be five fields, or one of {', '.join(_NICKNAMES)}")
        parts = _NICKNAMES.get(text, text).split()
        if len(parts) != len(_FIELDS):
            raise ValueError(
                "must have five fields (minute, hour, day of the month, month, day of the week), "
                f"such as '0 3 * * *', and has {len(parts)}"
            )
        minutes, hours, days, months, weekdays = (
            field.parse(part) for field, part in zip(_FIELDS, parts, strict=True)
        )
        either_day = not parts[2].startswith("*") and not parts[4].startswith("*")
        # Every real date falls on each day of the week in some year, so any other expression comes.
        if not either_day and min(days) > max(_MOST_DAYS[month - 1] for month in months):
            raise ValueError(f"never comes: its day of the month is {min(days)}, and its months are shorter")
        from_sunday = frozenset(day % 7 for day in weekdays)
        return cls(tuple(sorted(minutes)), tuple(sorted(hours)), days, months, from_sunday, either_day)

    def next_after(self, moment: float, zone: str | None) -> float:
        """The first time later than `moment`, in epoch seconds. No zone means the machine's own.

        A time that daylight saving skips comes as the clocks jump, and one that it repeats comes once.
        An expression for every hour names no time of day, so it keeps its pace through both.
        """
        tz = time_zone(zone) if zone else None
        hourly = len(self.hours) == 24
        # If the clocks are about to go back, readings earlier than the present one are still to come.
        start = min(_reading(moment, tz), _reading(moment + _DAY.total_seconds(), tz) - _DAY)
        readings = self._readings_from(start)
        soonest = float("inf")
        while True:
            reading = next(readings)
            moments = _moments(reading, tz)
            if not hourly:
                moments = moments[:1] or [_end_of_jump(reading, tz)]
            soonest = min([soonest, *(each for each in moments if each > moment)])
            if moments and moments[0] > moment:
                return soonest

    def _readings_from(self, start: datetime) -> Iterator[datetime]:
        """The readings of a clock that match, in order and without end."""
        day = start.date()
        while True:
            if self._falls_on(day):
                for hour in self.hours:
                    if (day, hour) >= (start.date(), start.hour):
                        readings = (datetime.combine(day, time(hour, minute)) for minute in self.minutes)
                        yield from (reading for reading in readings if reading >= start)
            day += _DAY

    def _falls_on(self, day: date) -> bool:
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        return day.month in self.months and (any(matches) if self.either_day else all(matches))


def time_zone(name: str) -> tzinfo:
    """The zone of that name. Raises ValueError if this machine knows none."""
    from zoneinfo import ZoneInfo  # Most daemons never need it.

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone that this machine knows, such as Europe/Paris or UTC") from None


def _reading(moment: float, tz: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(moment, tz).replace(tzinfo=None, fold=0)


def _moments(reading: datetime, tz: tzinfo | None) -> list[float]:
    """When the clock shows this reading: twice if it is repeated, and never if it is skipped."""
    candidates = {reading.replace(tzinfo=tz, fold=fold).timestamp() for fold in (0, 1)}
    return sorted(moment for moment in candidates if _reading(moment, tz) == reading)


def _end_of_jump(skipped: datetime, tz: tzinfo | None) -> float:
    while not (moments := _moments(skipped, tz)):
        skipped += timedelta(minutes=1)
    return moments[0]
