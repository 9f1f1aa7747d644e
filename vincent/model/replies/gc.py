"""What gc did, or would do."""

from typing import NotRequired, TypedDict


class OrphanReply(TypedDict):
    path: str
    kind: str
    task_id: int | None
    bytes: int
    removed: bool
    skip_reason: NotRequired[str]
    detail: NotRequired[str]
    error: NotRequired[str]


class MismatchReply(TypedDict):
    """A task whose worktree is gone."""

    task_id: int
    path: str
    state: str


class SweepReply(TypedDict):
    orphans: list[OrphanReply]
    mismatches: list[MismatchReply]
    bytes: int
    reclaimed: int
    reclaimed_bytes: int
    dry_run: bool
    force: bool
