"""What was checked, on exactly which content, and what has landed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from vincent.model.workspace import TakenBase

Method = Literal["squash", "merge", "ff_only"]


@dataclass(frozen=True)
class Checkpoint:
    """A commit of a whole worktree. Its parent is the HEAD of that moment."""

    UNLISTED: ClassVar[str] = "unlisted"  # The reason of one that is only there for vincent to go back to.

    id: int
    task_id: int
    sha: str
    tree: str
    head: str
    run_id: int | None
    reason: str
    kept: bool  # Whether its ref still exists.
    created_at: str
    base: TakenBase | None  # None in those from before bases were recorded.
    merging: str | None  # The other side of a merge that was open.
    off_branch: bool  # HEAD had left the task's branch.

    @property
    def listed(self) -> bool:
        return self.reason != self.UNLISTED


@dataclass(frozen=True)
class Invocation:
    """A command that is ready to run, and can be run again later."""

    shell: str
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)  # The step's own.
    values: Mapping[str, str] = field(default_factory=dict)  # What its script refers to.
    timeout: float | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        return hash((self.argv, frozenset(self.env.items()), frozenset(self.values.items())))

    @property
    def text(self) -> str:
        return self.argv[-1]


@dataclass(frozen=True)
class Verification:
    id: int
    task_id: int
    run_id: int
    key: str  # Which check of which step. A later run with the same key takes this one's place.
    invocation: Invocation
    tree_before: str
    tree_after: str
    only_added: bool  # The command left every file as it was, though it may have added some, such as a cache.
    outcome: str
    exit_code: int | None
    duration_s: float
    test_only_paths: str  # If changes to tests alone turned it green, those, a line each.
    started_at: str
    finished_at: str
    withdrawn: bool  # It was run for a merge that was then cancelled, and judges nothing.

    def saw(self, tree: str | None) -> bool:
        return self.only_added and tree in (self.tree_before, self.tree_after)


@dataclass(frozen=True)
class Landing:
    """A merge into a base: `sha` is the base's new tip, `target_before` its old one, `tip` the task's."""

    into: str
    sha: str
    method: Method
    at: str
    tip: str
    target_before: str
    checked: bool
    carried_by: int | None = None  # The task that was stacked on this one, and whose merge this was.
    carried_from: str | None = None  # The base that its change was counted from, if not `target_before`.
    remote: str | None = None  # The remote-tracking branch, if it landed there. The local one may lack it.

    @property
    def ref(self) -> str:
        """Where to look for it."""
        return f"refs/remotes/{self.remote}" if self.remote else f"refs/heads/{self.into}"


@dataclass(frozen=True)
class ForkedFrom:
    """The attempt that a fork starts just before, and what its templates read as `lane`."""

    task_id: int
    run_id: int
    checkpoint: str
    lane_id: str = ""
    lane_index: int = 0
    lane_item: str = ""
