"""The saved states of a task's worktree."""

from typing import TypedDict


class CheckpointReply(TypedDict):
    sha: str
    tree: str
    run_id: int | None
    reason: str
    created_at: str
