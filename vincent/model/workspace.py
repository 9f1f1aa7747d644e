"""What is recorded about a task's files: the base that its change is counted from, and changes under way."""

from dataclasses import dataclass
from enum import StrEnum, auto


@dataclass(frozen=True)
class Carried:
    """The unmerged change of a task that this one is stacked on: the difference from `start` to `tip`."""

    task_id: int
    start: str
    tip: str
    earlier_landing: str | None = None  # A landing of that task which holds none of this change.


@dataclass(frozen=True)
class Intake:
    """One base that a task started from or took in."""

    commit: str  # The task's change is counted from it.
    via: str  # The commit of the task's branch that brought it in. The intake counts while HEAD has that.
    history: tuple[str, ...]  # The base branch's own commits that the task's branch holds, the newest last.
    carries: tuple[Carried, ...] = ()  # The lowest first.


@dataclass(frozen=True)
class TakenBase:
    """Every base that a task has taken in, the oldest first, and which of them counts at `head`."""

    head: str
    intakes: tuple[Intake, ...]
    index: int = 0
    incoming: Intake | None = None  # Its merge has begun, so it has no `via` yet.

    @property
    def current(self) -> Intake:
        return self.intakes[self.index]


class IntentKind(StrEnum):
    """What has begun, which decides what is done if it is cut off."""

    REWRITE = auto()  # The files and the branch go back to the checkpoint.
    COMMIT = auto()  # Git's locks are cleared. The commit is made or not, and no file has changed.
    CHECK = auto()  # The files that appeared since the checkpoint are dropped.
    SETUP = auto()  # The files that appeared since the checkpoint are recorded as the setup's.
    UNMERGE = auto()  # As REWRITE, for a cancelled merge, unless it has landed after all.
    BUILD = auto()  # The half-made worktree is removed.
    REMOVE = auto()  # The archived task's worktree is removed.
    FOLLOW = auto()  # What git left of moving a local branch to a pushed landing is cleared.
    LAND = auto()  # The landing is recorded, or the user's checkout is put back.


@dataclass(frozen=True)
class Intent:
    id: int
    task_id: int
    kind: IntentKind
    marker: str  # In the environment of every process that the change starts.
    checkpoint: int | None
    tree: str | None  # The tree that a REWRITE writes, if it is known, or the commit that a FOLLOW moves to.
    checkout: str | None  # The user's checkout that a LAND writes.
