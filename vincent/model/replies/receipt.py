"""A task's receipt."""

from typing import TypedDict

from vincent.model.replies.automation import MetricReply
from vincent.model.replies.proof import ProofReply
from vincent.model.replies.review import ComparisonReply, ReviewReply
from vincent.model.replies.tasks import LandingReply


class StashReply(TypedDict):
    sha: str
    message: str
    command: str


class Leftovers(TypedDict):
    """What one task's steps made that is no part of its content."""

    ignored_files: list[str]
    stashes: list[StashReply]


class LaneLeftovers(Leftovers):
    task_id: int
    lane_id: str


class LeftBehind(Leftovers):
    """A task's leftovers, with those of the lanes that land with it."""

    left_in_lanes: list[LaneLeftovers]


class VerificationReply(TypedDict):
    verify_id: str
    command: str
    run_id: int
    tree_before: str
    tree_after: str
    outcome: str
    exit_code: int | None
    duration_s: float
    saw_final_tree: bool
    latest: bool


class Cost(TypedDict):
    usd: float | None
    usd_partial: bool
    input_tokens: int
    output_tokens: int


class ReceiptLane(TypedDict):
    task_id: int
    lane_id: str | None
    parent_task_id: int | None
    state: str
    verification: str | None
    cost_usd: float | None


class Revert(TypedDict):
    kind: str
    commits: list[str]
    mainline: int | None
    command: str | None
    explanation: str


class ReceiptFacts(LeftBehind):
    task_id: int
    base_sha: str | None
    end_tree: str | None
    verification: str
    verifications: list[VerificationReply]
    final_verify_id: str | None
    added_during_check: list[str]
    changed_since_check: list[str]
    test_only: bool
    test_only_paths: list[str]
    proof: ProofReply | None
    review: ReviewReply | None
    comparison: ComparisonReply | None
    metrics: list[MetricReply]
    cost: Cost
    children: list[ReceiptLane]
    merged: LandingReply | None
    revert: Revert
    uncommitted: bool
    merged_with_more: bool


class ReceiptReply(ReceiptFacts):
    text: str  # The facts as Markdown.
