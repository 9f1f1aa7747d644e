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
    landed: NotRequired[bool]  # It went because its work has landed.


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
    delivery: NotRequired[Literal["live", "next_attempt"]]  # Of a steer, or a revision that steers.
    finding_ids: NotRequired[list[str]]  # Those that a revision sent.
    changed_files: NotRequired[list[str]]  # By hand, which the agent is told.
    done_by_hand: NotRequired[list[str]]  # The steps that now only run their checks.
    poke: NotRequired[Literal["woke", "kept", "repeated"]]
    dry_run: NotRequired[bool]
    would_delete_branch: NotRequired[bool]
    branch: NotRequired[BranchFate]
    saved: NotRequired[list[Rescue]]


class ActionReply(TaskReply, Additions):
    pass


class TakenOver(TaskReply):
    """A task at rest, with what a client needs to start a program in its worktree."""

    was_paused: bool  # By this request.
    variables: dict[str, str | None]  # Changes to the client's own environment. None takes one away.
    argv: list[str] | None  # The agent's own CLI, if that was asked for.
    warnings: list[str]


class Deleted(TypedDict):
    id: int
    branch: str | None  # Its branch, if that is still there.


class UndoReply(TaskReply):
    undo: Undone
    warnings: list[str]
