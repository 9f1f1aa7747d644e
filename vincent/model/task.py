"""A task as the engine sees it: a few facts, and a small record for each part of its life."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from vincent.model.delivery import PullRequest
from vincent.model.evidence import ForkedFrom, Landing
from vincent.model.proof import ProofRequest, Verdict
from vincent.model.questions import PendingInput
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.records import AgentChoice, Issue, ProjectCommands
from vincent.model.states import State
from vincent.model.workspace import TakenBase


@dataclass(frozen=True)
class Tidying:
    """How the daemon archives a task by itself, once that has finished."""

    delete_branch: bool = False  # Whatever the config says, provided that all of its work has landed.
    unasked: bool = False  # It is a trigger's, and stays if its worktree has anything that would go.


@dataclass(frozen=True, kw_only=True)
class FollowUp(AgentChoice):
    """One more round of work on a finished task."""

    workflow_yaml: str  # Empty for a round that only makes the changes that were asked for.
    continues: bool = False  # A bare prompt carries on the task's last conversation.
    returns_to: State
    returns_to_step: int
    merges: bool = False  # It is `task merge` or `task sync`, which a cancel takes back.
    tends: bool = False  # It is `task pr --watch`, which a cancel only ends.
    expected_tree: str | None = None  # The content that the merge was asked for.
    checkpoint: int | None = None  # What a cancel of the merge goes back to, once the merge has begun.
    was_into: str | None = None  # The target that the merge replaced, or "" if the task had none.
    archives: Tidying | None = None
    accepts: tuple[Verdict, ...] = ()  # The verdicts that the person accepts for this merge.
    accepted_change: str = ""  # The digest of the change that they accept them for.


@dataclass(frozen=True, kw_only=True)
class Repair(AgentChoice):
    """One agent run on a blocked task, and the block that the task goes back to."""

    prompt: str
    after_run_id: int
    block_reason: Reason
    block_message: str


@dataclass(frozen=True, kw_only=True)
class Revising(AgentChoice):
    """The changes that a person asked for come first. The choice is theirs, of who makes them."""

    step_id: str  # Of its attempts, which count as a repair's or a follow-up's where the state calls for one.


@dataclass(frozen=True, kw_only=True)
class Checking:
    """One run of a task's checks that a person asked for, and where the task goes back to."""

    after_run_id: int
    returns_to: State
    block_reason: Reason | None = None
    block_message: str = ""
    finished_at: str | None = None
    proof: ProofRequest | None = None  # The checks are to be proved too.
    then_revises: bool = False  # Changes were asked for meanwhile.


@dataclass(frozen=True)
class ByHand:
    """The steps that a person has finished, whose first attempt after this run is only their check."""

    after_run_id: int
    step_ids: tuple[str, ...]
    steer_ids: tuple[int, ...] = ()  # The messages that were waiting then.


@dataclass(frozen=True)
class Reviewed:
    """What a person had read when they last asked for changes: the difference from `base` to `commit`."""

    base: str
    commit: str


@dataclass(frozen=True, kw_only=True)
class Ask:
    """A person's question. Its task reads `commit` in a throwaway checkout, and has no branch or worktree."""

    question: str
    commit: str
    about: int | None = None  # The task whose change it is about. The commit's parent is where that starts.
    earlier: str = ""  # The questions and answers before it, for an agent that cannot resume.
    after_run_id: int = 0
    for_a_workflow: bool = False  # The question says what a workflow should do, and the answer is one.


@dataclass(frozen=True)
class StartFrom:
    """The existing work that a task starts with: the difference from `base` to `commit`."""

    commit: str
    base: str
    only_proved: bool = (
        False  # The task is `vincent prove`. It is archived, without its branch, when it stops.
    )


@dataclass(frozen=True)
class TaskSettings:
    """How a task's steps run. Its lanes and its forks take these over."""

    priority: int
    agent: str | None
    model: str | None
    effort: str | None
    runner: str | None
    restricted: bool
    env: Mapping[str, str | None]  # Changes to the daemon's environment.
    commands: ProjectCommands
    commit_message: str | None  # A person's, for the commits that would otherwise get one of vincent's.

    @property
    def choice(self) -> AgentChoice:
        return AgentChoice(agent=self.agent, model=self.model, effort=self.effort)

    def with_choice(self, choice: AgentChoice) -> Self:
        return replace(
            self, agent=choice.agent or None, model=choice.model or None, effort=choice.effort or None
        )


@dataclass(frozen=True)
class Budget:
    """The caps on what a task and its lanes may use. None is no cap."""

    max_cost_usd: float | None
    max_tokens: int | None


@dataclass(frozen=True)
class Branch:
    """The task's branch, where it comes from and where it lands."""

    name: str
    base_branch: str
    base_sha: str | None  # Where the branch starts. Setting it claims the branch, before it is created.
    base: TakenBase | None  # None while it is what the task started with.
    merge_into: str | None


@dataclass(frozen=True)
class Worktree:
    """What is recorded about the directory in which the task's steps run."""

    made: bool  # It has been made, and the task is not archived. Someone may have deleted it since.
    since: int | None  # The newest run id when it was made. None until it is complete.
    confined_by: str | None  # The sandbox that could write its files, and so runs all that runs them.
    port: int | None
    left_as: str | None  # The files when its steps last stopped. What differs since is a person's.
    edited_after: int  # The newest run id when a person last changed its files, or 0.


@dataclass(frozen=True)
class Progress:
    """Where the task is in its workflow. Its place inside a step is read from its step runs."""

    current_step: int
    step_total: int
    rounds: int  # How many follow-ups it has been given.
    retry_floor: int  # Failures up to this run id predate a person's retry, and no longer count.
    edits: Mapping[str, str]  # For each step that a retry rewrote, the key: "prompt" or "run".
    blocked_run_id: int | None  # The attempt that last blocked it. It stays through a repair.
    pause_requested: bool
    revising: Revising | None
    by_hand: ByHand | None


@dataclass(frozen=True)
class Worked:
    """How long the task and its lanes have run, without waits for a slot or a person."""

    ms: int
    since: float | None  # When it began the running that `ms` does not count yet.


@dataclass(frozen=True)
class Waiting:
    """What keeps a queued task from starting."""

    reason: QueuedReason | None
    until: float | None
    for_dependencies: bool
    quota_waived: bool  # A person has said to try its agent in spite of a usage limit.


@dataclass(frozen=True)
class Block:
    """Why a blocked task cannot go on. The message names the command that mends it."""

    reason: Reason
    message: str


@dataclass(frozen=True)
class LaneOf:
    """The place of a task that is a lane, in its parent's fan-out."""

    parent_task_id: int
    id: str
    order: int
    origin: str  # Which of the parent's fan-out steps made it.
    expendable: bool  # It is one of several tries, and is cancelled rather than left blocked.
    joins: bool = True  # Its parent merges it. One in another project lands by itself.
    item: str = ""  # What it is for, in a fan-out with `for_each`.


@dataclass(frozen=True)
class TriggeredBy:
    """The trigger that made a task, as it was called then."""

    id: int
    name: str


@dataclass(frozen=True)
class Merge:
    """How far the task's work has landed."""

    intended: Landing | None  # Stored before the base is moved, so that a crash never merges twice.
    landed: Landing | None
    has_unmerged_work: bool  # It has changed since it landed, as of when it last stopped.
    has_changes: bool | None  # It differs from its base, as of then too. None while that is not known.


@dataclass(frozen=True)
class Task:
    id: int
    project_id: int
    title: str
    description: str
    fields: Mapping[str, str]
    workflow: str
    github_issue: Issue | None
    forked_from: ForkedFrom | None
    start_from: StartFrom | None
    stack: bool  # It starts from the branch of the task that it waits for.
    lane: LaneOf | None
    triggered_by: TriggeredBy | None
    settings: TaskSettings
    budget: Budget
    branch: Branch
    worktree: Worktree
    state: State
    archived_from: State | None
    progress: Progress
    waiting: Waiting
    block: Block | None
    pending_input: PendingInput | None
    follow_up: FollowUp | None
    repair: Repair | None
    checking: Checking | None
    reviewed: Reviewed | None
    to_archive: Tidying | None  # Set from when it finishes until that has been tried.
    ask: Ask | None
    pull_request: PullRequest | None
    merge: Merge
    worked: Worked
    marker: str | None  # Set while processes of this task may be alive.
    created_at: str
    started_at: str | None
    finished_at: str | None

    @property
    def succeeded(self) -> bool:
        return State.DONE in (self.state, self.archived_from)

    @property
    def ended_as(self) -> State | None:
        """How its workflow ended, also while a follow-up or a check runs, and once it is archived."""
        back = self.follow_up or self.checking
        state = back.returns_to if back else self.archived_from or self.state
        return state if state in (State.DONE, State.ABORTED) else None

    @property
    def has_nothing_to_land(self) -> bool:
        """Whether all of its work has landed or there is none, as of when it last stopped."""
        if self.merge.landed:
            return not self.merge.has_unmerged_work
        return self.merge.has_changes is False or self.branch.base_sha is None

    @property
    def only_proves(self) -> bool:
        return self.start_from is not None and self.start_from.only_proved

    @property
    def parent_task_id(self) -> int | None:
        return self.lane.parent_task_id if self.lane else None

    @property
    def lands_with_parent(self) -> bool:
        return self.lane is not None and self.lane.joins

    @property
    def lane_id(self) -> str:
        """Its name among its parent's lanes. Empty if it is no lane."""
        return self.lane.id if self.lane else ""

    @property
    def lane_origin(self) -> str:
        return self.lane.origin if self.lane else ""

    @property
    def block_reason(self) -> Reason | None:
        return self.block.reason if self.block else None

    def with_landed(self, landed: Landing | None) -> Self:
        return replace(self, merge=replace(self.merge, landed=landed))
