"""What needs a person, and what has been used."""

from typing import NotRequired, TypedDict

from vincent.model.replies.tasks import InboxKind, TaskReply


class InboxItem(TypedDict):
    task_id: int
    kind: InboxKind
    summary: str
    command: str
    title: str
    project_name: str
    since: str
    task: NotRequired[TaskReply]
    text: NotRequired[str]  # The summary, uncut.


class PausedTrigger(TypedDict):
    """A trigger that failures or a restore have paused."""

    id: int
    name: str
    reason: str


class InboxReply(TypedDict):
    items: list[InboxItem]
    paused_triggers: NotRequired[list[PausedTrigger]]
    total: NotRequired[int]


class UsageRow(TypedDict):
    key: str
    cost_usd: float | None
    cost_partial: bool
    input_tokens: int
    output_tokens: int
    worked_ms: int
    tasks: int
    passed_first_time: int
    merged: int


class UsageReply(TypedDict):
    since: str
    by: str
    rows: list[UsageRow]
    total: UsageRow


class QueueEntryReply(TypedDict):
    task_id: int
    into: str
    position: int
    state: str
    title: str


class MergeQueueReply(TypedDict):
    entries: list[QueueEntryReply]
