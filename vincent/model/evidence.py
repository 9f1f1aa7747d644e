"""What was checked, on exactly which content, and what has landed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Method = Literal["squash", "merge", "ff_only"]


@dataclass(frozen=True)
class Checkpoint:
    """A commit of a whole worktree. Its parent is the HEAD of that moment."""

    id: int
    task_id: int
    sha: str
    tree: str
    head: str
    run_id: int | None
    reason: str
    kept: bool  # Whether its ref still exists.
    created_at: str


@dataclass(frozen=True)
class Invocation:
    """A command that is ready to run, and can be run again later."""

    shell: str
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)  # The step's own.
    values: Mapping[str, str] = field(default_factory=dict)  # What its script refers to.
    timeout: float | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return self.argv[-1]


@dataclass(frozen=True)
class Verification:
    id: int
    task_id: int
    run_id: int
    slot: str  # Which check of which step. A later run in the same slot takes this one's place.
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


@dataclass(frozen=True)
class Origin:
    """The attempt that a fork starts just before."""

    task_id: int
    run_id: int
    checkpoint: str
