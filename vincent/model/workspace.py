"""What is recorded about a task's files: the base that its change is counted from, and changes under way."""

from dataclasses import dataclass
from enum import StrEnum, auto


@dataclass(frozen=True)
class Carried:
    """The unmerged change of a task that this one is stacked on: the difference from `start` to `tip`."""

    task_id: int
    start: str
    tip: str
    earlier_landing: str | None = None  # That task's, from before. Any other has landed this change.


@dataclass(frozen=True)
class Incoming:
    """A base whose merge into the task has begun. `landed` are the carried tasks that it has seen land."""

    commit: str
    landed: tuple[int, ...] = ()


@dataclass(frozen=True)
class TakenBase:
    """The base that a task last took in."""

    commit: str
    head: str  # The task's HEAD when this was last known to be true.
    history: tuple[str, ...]  # The base's own commits that the task's branch holds, the newest last.
    carries: tuple[Carried, ...] = ()  # The lowest first.
    incoming: Incoming | None = None


class IntentKind(StrEnum):
    """What has begun, which decides what is done if it is cut off."""

    REWRITE = auto()  # The files and the branch go back to the checkpoint.
    CHECK = auto()  # The files that appeared since the checkpoint are dropped.
    SETUP = auto()  # The files that appeared since the checkpoint are recorded as the setup's.
    UNMERGE = auto()  # As REWRITE, for a cancelled merge, unless it has landed after all.
    BUILD = auto()  # The half-made worktree is removed.
    REMOVE = auto()  # The archived task's worktree is removed.
    LAND = auto()  # The landing is recorded, or the user's checkout is put back.


@dataclass(frozen=True)
class Intent:
    id: int
    task_id: int
    kind: IntentKind
    marker: str  # In the environment of every process that the change starts.
    checkpoint: int | None
    target: str | None  # The tree that a REWRITE writes, if it is known, or the checkout that a LAND writes.
