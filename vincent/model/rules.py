"""Constraints that a shape adds to a type, as in `Annotated[str, max_bytes(1024)]`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from vincent.model.units import Duration


@dataclass(frozen=True, eq=False)
class Rule:
    holds: Callable[[Any], object]
    complaint: str
    schema: Mapping[str, object] = field(default_factory=dict)  # The same constraint in JSON Schema.


def max_bytes(limit: int) -> Rule:
    return Rule(lambda text: len(text.encode()) <= limit, f"must be at most {limit} bytes")


def max_entries(limit: int) -> Rule:
    return Rule(lambda entries: len(entries) <= limit, f"must have at most {limit} entries")


def at_least(minimum: int) -> Rule:
    return Rule(lambda number: number >= minimum, f"must be at least {minimum}", {"minimum": minimum})


def at_most(maximum: int) -> Rule:
    return Rule(lambda number: number <= maximum, f"must be at most {maximum}", {"maximum": maximum})


def matching(pattern: str, complaint: str) -> Rule:
    return Rule(re.compile(pattern).fullmatch, complaint, {"pattern": f"^(?:{pattern})$"})


NOT_BLANK = Rule(str.strip, "must not be empty", {"minLength": 1})
NOT_EMPTY = Rule(len, "must not be empty", {"minItems": 1})

Text = Annotated[str, NOT_BLANK]
Count = Annotated[int, at_least(0)]
Positive = Annotated[int, at_least(1)]
Amount = Annotated[float, at_least(0)]
Dollars = Amount
Timeout = Annotated[Duration, Rule(lambda seconds: seconds > 0, "must be longer than 0s")]
VariableName = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]*", "must be an environment variable's name")]
Environment = Mapping[VariableName, str]
