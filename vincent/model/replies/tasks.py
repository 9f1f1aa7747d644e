"""Tasks and their step runs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict, final

from vincent.model.replies.github import IssueReply
from vincent.model.replies.review import ComparisonReply
from vincent.model.states import SETTLED, State

Outcome = Literal["no_changes", "unmerged", "merged"]
InboxKind = Literal["question", "gate", "blocked", "no_changes", "ready"]


class QuestionReply(TypedDict):
    text: str
    header: NotRequired[str]
    options: NotRequired[list[str]]
    multi_select: NotRequired[bool]


class PermissionReply(TypedDict):
    tool: str
    summary: str


class PendingInputReply(TypedDict):
    """What an agent asks: it has `questions` or a `permission`, as `kind` says."""

    kind: Literal["question", "permission"]
    questions: NotRequired[list[QuestionReply]]
    permission: NotRequired[PermissionReply]
    id: NotRequired[str]


class LandingReply(TypedDict):
    into: str
    sha: str
    method: str
    at: str
    tip: str
    target_before: str
    checked: bool
    carried_by: NotRequired[int]
    carried_from: NotRequired[str]
    remote: NotRequired[str]


class ShownCommentReply(TypedDict):
    author: str
    summary: str
    url: str


class PullRequestReply(TypedDict):
    number: int
    url: str
    state: str
    checks: str
    review: str
    other_comments: list[ShownCommentReply]


class ForkOrigin(TypedDict):
    task_id: int
    run_id: int
    checkpoint: str
    lane_id: NotRequired[str]
    lane_index: NotRequired[int]
    lane_item: NotRequired[str]


class TriggerOrigin(TypedDict):
    id: int
    name: str  # As it was when it made the task.


class LoopProgress(TypedDict):
    driver: str
    iteration: int
    max_iterations: int
    item: NotRequired[str]


class Children(TypedDict):
    """How the whole tree of a task's lanes stands. The lists hold the ids of those that need a person."""

    total: int
    settled: int
    by_state: dict[str, int]
    awaiting_gate: list[int]
    awaiting_input: list[int]
    blocked: list[int]
    cost_usd: float | None
    cost_partial: bool


class TaskSummary(TypedDict):
    """A task without its long texts, which is all that a row of a table needs."""

    id: int
    project_id: int
    project_name: str
    title: str
    workflow: str
    base_branch: str
    branch_name: str
    merge_into: str | None
    worktree_path: str | None
    priority: int
    agent_override: str | None
    model_override: str | None
    effort_override: str | None
    runner_override: str | None
    confined_by: str | None
    restricted: bool
    max_task_cost_usd: float | None
    max_task_tokens: int | None
    state: str
    available_actions: list[str]
    current_step: int
    step_total: int
    step_name: str
    status_message: str | None
    block_reason: str | None
    block_message: str | None
    queued_reason: str | None
    admit_not_before: str | None
    pause_requested: bool
    parent_task_id: int | None
    lane_id: str | None
    lane_order: int | None
    created_at: str
    updated_at: str
    started_at: str | None
    finished_at: str | None
    archived_at: str | None
    archived_from: str | None
    verification: str | None
    proof: str | None  # The verdict on its present change.
    merged: LandingReply | None
    has_unmerged_work: bool
    pull_request: PullRequestReply | None
    unpushed: NotRequired[bool]  # Its open pull request lacks some of its work.
    conflicts: NotRequired[bool]  # It is done, and no longer merges cleanly.
    waits_for: NotRequired[str]  # More about its `queued_reason`.
    waits_for_time: NotRequired[bool]  # It is at a `wait` step that `admit_not_before` ends, with no poll.
    outcome: Outcome | None
    inbox: InboxKind | None
    worked_ms: int
    working_since: str | None
    cost_usd: float | None
    cost_partial: bool
    input_tokens: int
    output_tokens: int
    fields: NotRequired[dict[str, str]]
    pending_input: NotRequired[PendingInputReply]
    forked_from: NotRequired[ForkOrigin]
    trigger: NotRequired[TriggerOrigin]
    merging: NotRequired[bool]
    checking: NotRequired[bool]
    proving: NotRequired[bool]
    proof_outdated: NotRequired[bool]
    revising: NotRequired[bool]
    archiving: NotRequired[bool]
    ask: NotRequired[bool]
    lane_item: NotRequired[str]
    joins_parent: NotRequired[bool]  # It is a lane whose work lands with its parent's.
    lands_alone: NotRequired[bool]  # It is a lane in another project, which its parent does not merge.
    loop: NotRequired[LoopProgress]
    after: NotRequired[list[int]]
    run_id: NotRequired[int]  # The gate or the block that it waits at.
    children: NotRequired[Children]  # The daemon sends it only in a task's detail.


class TaskReply(TaskSummary):
    description: str
    github_issue: NotRequired[IssueReply]


@final
class StepRunReply(TypedDict):
    id: int
    step_index: int
    step_id: str
    step_name: str
    step_type: str
    attempt: int
    iteration: int
    loop_item: str | None
    visit: int  # To a machine's state, counted through the task. It is 0 outside a machine.
    output: object  # Its typed result, or None.
    state: str
    agent: str | None
    model: str | None
    effort: str | None
    runner: str | None
    conversation_id: str | None
    pid: int | None
    exit_code: int | None
    check_exit_code: int | None
    failure_reason: str | None
    failure_message: str | None
    skip_reason: str | None
    status_message: str | None
    result_summary: str
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cost_usd: float | None
    input_wait_ms: int
    duration_ms: int | None
    started_at: str
    finished_at: str | None
    checkpoint_before: str | None
    checkpoint_after: str | None
    transcript_path: str | None
    prompt_override: bool
    run_override: bool


class StepOutline(TypedDict):
    """A step of the task's workflow, with its templates as they are written."""

    index: int
    id: str
    type: str
    prompt: NotRequired[str]
    run: NotRequired[str]
    instructions: NotRequired[str]
    resolved_from: NotRequired[list[str]]


class AttachmentReply(TypedDict):
    name: str
    bytes: int


class UploadReply(AttachmentReply):
    id: str


class Tidied(TypedDict):
    """What came of archiving a task after its merge."""

    archived: bool
    notes: list[str]


class OtherTask(TypedDict):
    id: int
    state: str


class Details(TypedDict):
    """What a task's detail adds to the task."""

    workflow_snapshot: str
    steps: list[StepRunReply]
    proof_steps: list[StepRunReply]  # Trials, and the proofs that no step made.
    workflow_steps: list[StepOutline]
    children: NotRequired[Children]
    comparison: NotRequired[ComparisonReply]
    pending_steers: NotRequired[list[str]]
    blocked_step: NotRequired[StepOutline]
    last_message: NotRequired[str]
    attachments: NotRequired[list[AttachmentReply]]
    tidied: NotRequired[Tidied]
    visits_left_out: NotRequired[int]  # `steps` lacks this many of its machines' first visits.
    has_machine: NotRequired[bool]  # It has entered one.
    lanes_alone: NotRequired[list[str]]  # What has become of each lane in another project.
    kept_pokes: NotRequired[int]
    dependencies: NotRequired[list[OtherTask]]  # Those in `after` that have not been deleted.
    held_up_by: NotRequired[OtherTask]  # That one needs a person before this one can start.


class TaskDetail(TaskReply, Details):
    pass


class StatusReply(TypedDict):
    """What the daemon kept of a step's status."""

    message: str


class LaneStanding(NamedTuple):
    id: int
    state: str
    cost_usd: float | None
    cost_partial: bool


def summed(lanes: Sequence[LaneStanding]) -> Children:
    """Adds up the lanes of one task."""
    by_state: dict[str, list[int]] = {}
    for lane in lanes:
        by_state.setdefault(lane.state, []).append(lane.id)
    costs = [lane.cost_usd for lane in lanes if lane.cost_usd is not None]
    return {
        "total": len(lanes),
        "settled": sum(lane.state in SETTLED for lane in lanes),
        "by_state": {state: len(ids) for state, ids in by_state.items()},
        "awaiting_gate": by_state.get(State.AWAITING_GATE, []),
        "awaiting_input": by_state.get(State.AWAITING_INPUT, []),
        "blocked": by_state.get(State.BLOCKED, []),
        "cost_usd": round(sum(costs), 9) if costs else None,
        "cost_partial": any(lane.cost_partial for lane in lanes),
    }
