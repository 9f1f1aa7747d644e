"""What is recorded on a task's way to its base: its place in the merge queue, and its pull request."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal

from vincent.model.evidence import Invocation
from vincent.model.rules import Positive
from vincent.model.workspace import Carried

OnFailure = Literal["block", "agent"]
ForgeMethod = Literal["squash", "merge", "rebase"]
Until = Literal["opened", "green", "merged"]
PullState = Literal["open", "closed", "merged"]
Checks = Literal["none", "pending", "passed", "failed"]
Review = Literal["none", "approved", "changes_requested"]


@dataclass(frozen=True, kw_only=True)
class MergeSettings:
    """The keys under `merge` in `.vincent/project.yaml`."""

    on_failure: OnFailure = "block"
    max_rounds: Positive = 2
    push: bool = False


class EntryState(StrEnum):
    WAITING = auto()
    CHECKING = auto()  # On top of the entries ahead of it.
    CHECKED = auto()
    FAILING = auto()  # On top of those ahead. That blames no one, and those behind are checked without it.
    MERGING = auto()
    FIXING = auto()  # Its agent is at work. It is out of the queue, and only its place is kept.
    HELD = auto()  # It conflicts too, or is stacked on one that does, and waits until none is being fixed.


@dataclass(frozen=True)
class QueuedChange:
    """What an entry would land: the difference from `start` to `tree`. `carries` are others' parts of it."""

    start: str
    tree: str
    carries: tuple[Carried, ...] = ()


@dataclass(frozen=True)
class PassedCheck:
    check: Invocation
    duration_s: float


@dataclass(frozen=True)
class CheckedAhead:
    """Checks that passed on the tree which an entry expects to land."""

    tree: str
    run_id: int
    passed: tuple[PassedCheck, ...]


@dataclass(frozen=True)
class QueueEntry:
    task_id: int
    project_id: int
    target: str
    position: float
    state: EntryState
    change: QueuedChange | None  # None if git could not read it.
    rests_on: str | None  # The tree that it expects its base to have by its turn.
    ahead: CheckedAhead | None

    def has_work(self, place: int, window: int) -> bool:
        """Whether it has anything to do, with `place` entries ahead of it."""
        return place == 0 or (place < window and self.state in (EntryState.WAITING, EntryState.CHECKING))

    @property
    def is_in_line(self) -> bool:
        return self.state not in (EntryState.FIXING, EntryState.HELD)


@dataclass(frozen=True)
class ShownComment:
    """A comment on a pull request that no agent was given."""

    author: str
    summary: str
    url: str


@dataclass(frozen=True)
class TextMark:
    """Enough of a text to find it again."""

    length: int
    digest: str


@dataclass(frozen=True, kw_only=True)
class AskedMerge:
    """The last request to merge a pull request."""

    head: str
    run_id: int
    at: float
    ticket: str = ""
    refusals: int = 0  # In a row. It is 0 once the forge has taken the request.


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    """A task's pull request. It is recorded before it is opened, and has the number 0 until then."""

    remote: str  # Of the repository that it is opened in.
    push_remote: str
    branch: str  # On the push remote.
    base: str
    target: str  # The branch that it is for in the end, which is its base unless it is stacked.
    number: int = 0
    url: str = ""
    state: PullState = "open"
    checks: Checks = "none"
    review: Review = "none"
    pushed: str = ""
    pushed_at: float = 0
    receipts: tuple[TextMark, ...] = ()  # The texts of ours that its body may have.
    described: str = ""  # The commit that the receipt in its body is about.
    decorated: bool = False  # It has its labels and its reviewers.
    seen: str = ""  # A digest of the forge's answers, as of when the task last acted on them.
    outages: int = 0  # In a row.
    had_ci: bool = False  # On any of its commits.
    merge: AskedMerge | None = None
    other_comments: tuple[ShownComment, ...] = ()


class NoteState(StrEnum):
    PASSED_OVER = auto()
    TAKEN = auto()  # It is with the agent.
    ACTED_ON = auto()  # Its reply is due.
    CLOSED = auto()


@dataclass(frozen=True)
class PullNote:
    """A comment or a CI failure, which is acted on once."""

    key: str
    state: NoteState
    text: str  # For the agent.
    thread: str | None  # Where its reply goes: "" for the pull request itself, and None for nowhere.
    after_run_id: int
    head: str  # The commit that it was about.
