"""A trigger, its firings, and when it is due."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from vincent.model.cron import Cron
from vincent.model.replies.triggers import FiringOutcome, OverlapRule
from vincent.model.rules import Positive, Rule, Text, max_bytes
from vincent.model.units import KIB, Duration

MOST_FAILURES = 3
_CLOCK_RESET = 3 * 3600  # As in cronie, a clock that goes back further than this was simply wrong.
_ONE_LABEL = Rule(lambda label: "," not in label, "must be one label, with no comma")


@dataclass(frozen=True)
class LabelledIssues:
    label: Annotated[Text, max_bytes(255), _ONE_LABEL]


@dataclass(frozen=True, kw_only=True)
class TriggerSettings:
    """When a trigger makes tasks, and how many."""

    cron: str | None = None
    timezone: Annotated[Text, max_bytes(255)] | None = None
    every: Annotated[Duration, Rule(lambda seconds: seconds >= 1, "must be at least 1s")] | None = None
    issues: LabelledIssues | None = None
    command: Annotated[Text, max_bytes(64 * KIB)] | None = None
    catch_up: bool = True
    overlap: OverlapRule = "skip"
    max_per_day: Positive = 50

    @property
    def source(self) -> Literal["schedule", "issues", "command"]:
        return "issues" if self.issues else "command" if self.command else "schedule"

    def first_due(self, now: float) -> float:
        """When a new or resumed trigger is due. One that polls looks at once."""
        return self.next_due(now, now) if self.source == "schedule" else now

    def next_due(self, due: float, after: float) -> float:
        """The first of its times that is later than both. An interval keeps in step with `due`."""
        after = max(due, after)
        if self.every:
            return due + ((after - due) // self.every + 1) * self.every
        return Cron.parse(self.cron or "").next_after(after, self.timezone)

    def corrected(self, due: float, set_at: float, now: float) -> float:
        """`due`, which was worked out at `set_at`, or an earlier time if the clock has been set back.

        A time of day that has fired does not fire again for a small correction.
        """
        if self.every:
            return now + self.every if now < set_at - 1 and due > now + self.every else due
        return self.next_due(now, now) if now < set_at - _CLOCK_RESET else due


@dataclass(frozen=True)
class Trigger:
    id: int
    project_id: int
    name: str
    settings: TriggerSettings
    task: Mapping[str, Any]  # The body that creates its tasks, as it was given.
    revision: int  # Counts its edits and pauses, so that a firing that began before one is dropped.
    due_at: float | None  # None while it is paused.
    due_set_at: float
    paused_because: str | None  # None if a person paused it.
    failed_firings: int  # In a row, as are the tasks.
    failed_tasks: int
    day: str
    made_that_day: int
    marker: str | None  # Set while processes of its command may be alive.
    created_at: str
    updated_at: str

    @property
    def enabled(self) -> bool:
        return self.due_at is not None

    def made_today(self, now: float) -> int:
        return self.made_that_day if self.day == local_day(now) else 0


@dataclass(frozen=True)
class Firing:
    """A task that a trigger made, or why it made none. Like ones in a row share a record."""

    id: int
    outcome: FiringOutcome
    reason: str | None
    item: str | None
    task_id: int | None
    due_at: str | None  # None if a person asked for it.
    first_at: str
    last_at: str
    times: int


def local_day(moment: float) -> str:
    return datetime.fromtimestamp(moment).date().isoformat()
