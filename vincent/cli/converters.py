"""Reads the arguments that only a command line has."""

import re

from vincent.client.table import whole_number


def count(text: str) -> int:
    if (number := whole_number(text)) < 1:
        raise ValueError("must be at least 1")
    return number


def time_of_day(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        raise ValueError(f"must be a time on the 24-hour clock, such as 03:30, not {text!r}")
    return int(match[1]), int(match[2])
