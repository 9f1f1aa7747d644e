"""Durable events, and the records of a task's journal."""

from typing import NotRequired, TypedDict


class EventReply(TypedDict):
    id: int
    ts: str
    type: str
    task_id: NotRequired[int]
    project_id: NotRequired[int]
    payload: dict[str, object]  # Its keys depend on `type`.


# The payload of `task.state_changed`.
StateChange = TypedDict(
    "StateChange",
    {
        "from": str,
        "to": str,
        "current_step": int,
        "block_reason": NotRequired[str],
        "kind": NotRequired[str],
        "summary": NotRequired[str],
        "queued_reason": NotRequired[str],
        "admit_not_before": NotRequired[str | None],
    },
)


class JournalRecord(TypedDict):
    """The keys that every record has. Each type of record adds its own."""

    ts: str
    type: str
    event_id: str
