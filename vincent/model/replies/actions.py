"""What an action, or the making of a task, adds to the task in its reply."""

from typing import Literal, NotRequired, TypedDict

from vincent.model.replies.tasks import TaskReply


class RemoteBranchFate(TypedDict):
    result: Literal["deleted", "no_upstream", "error"]
    remote: NotRequired[str]
    ref: NotRequired[str]
    error: NotRequired[str]


class BranchFate(TypedDict):
    """What archiving did with the task's branch."""

    name: str
    result: Literal["deleted", "has_commits", "unknown", "error"]
    error: NotRequired[str]
    remote: NotRequired[RemoteBranchFate]


class Rescue(TypedDict):
    """Unsaved work that archiving kept in a commit, and the command that gets it back."""

    task_id: int
    sha: str
    command: str


class Undone(TypedDict):
    """The checkpoint that was restored, and the one that holds what was there before."""

    restored: str
    checkpoint: str


class Additions(TypedDict):
    warnings: NotRequired[list[str]]
    delivery: NotRequired[Literal["live", "next_attempt"]]  # Of a steer.
    branch: NotRequired[BranchFate]
    saved: NotRequired[list[Rescue]]


class ActionReply(TaskReply, Additions):
    pass


class UndoReply(TaskReply):
    undo: Undone
