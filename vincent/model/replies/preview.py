"""The preview of a merge."""

from typing import NotRequired, TypedDict

from vincent.model.replies.receipt import LeftBehind
from vincent.model.replies.tasks import LandingReply


class CarriedTask(TypedDict):
    """A task that this one is stacked on, and that lands with it."""

    task_id: int
    title: str
    has_moved_on: NotRequired[bool]


class Overlap(TypedDict):
    """Another unmerged task, and the paths that both change."""

    task_id: int
    title: str
    paths: list[str]


class MergePreview(LeftBehind):
    task_id: int
    into: str
    behind: int | None
    tree: str | None
    paths: list[str]
    with_tasks: list[CarriedTask]
    checks: list[str]
    verification: str
    proof: str | None
    proof_accepted: bool  # By a person.
    accept: list[str] | None  # The verdicts that the project lets merge.
    blocking_findings: int
    warnings: list[str]
    merged: LandingReply | None
    same_paths: list[Overlap]
