"""Triggers and their firings."""

from typing import Any, Literal, TypedDict

FiringOutcome = Literal["created", "skipped", "held", "missed", "failed"]
OverlapRule = Literal["skip", "queue", "replace"]


class FiringReply(TypedDict):
    id: int
    outcome: FiringOutcome
    reason: str | None
    item: str | None
    task_id: int | None
    task_state: str | None  # None too once the task is deleted.
    due_at: str | None
    first_at: str
    at: str
    times: int


class LabelReply(TypedDict):
    label: str


class TriggerReply(TypedDict):
    id: int
    name: str
    project_id: int
    project_name: str
    source: Literal["schedule", "issues", "command"]
    cron: str | None
    timezone: str | None
    every: str | None
    issues: LabelReply | None
    command: str | None
    catch_up: bool
    overlap: OverlapRule
    max_per_day: int
    enabled: bool
    paused_because: str | None
    failures: int
    made_today: int
    waiting: int
    next_at: str | None
    last_firing: FiringReply | None
    created_at: str
    updated_at: str


class TriggerDetail(TriggerReply):
    task: dict[str, Any]  # Without `env`, whose values may be secrets.
    env_names: list[str]
    next_times: list[str]
    firings: list[FiringReply]


class WrittenTrigger(TriggerDetail):
    warnings: list[str]


class Fired(TypedDict):
    trigger_id: int
    firings: list[FiringReply]
