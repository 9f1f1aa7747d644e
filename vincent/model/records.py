"""The rows of the store other than tasks, and the records that several rows share."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal

from vincent.model.delivery import MergeSettings
from vincent.model.proof import ProofSettings
from vincent.model.reasons import Reason
from vincent.model.states import RunState
from vincent.model.units import CLOCK_SLACK, timestamp


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    path: str
    default_branch: str
    default_workflow: str | None
    max_parallel_tasks: int | None
    branch_template: str | None
    created_at: str
    updated_at: str


AgentOption = Literal["model", "effort"]


@dataclass(frozen=True, kw_only=True)
class AgentChoice:
    """One level's say in which agent runs. None leaves it to the next level."""

    agent: str | None = None
    model: str | None = None
    effort: str | None = None


@dataclass(frozen=True)
class ProjectCommands:
    """The keys of `.vincent/project.yaml`. Each command is plain shell, and no template."""

    setup: str = ""
    teardown: str = ""
    check: str = ""
    proof: ProofSettings = field(default_factory=ProofSettings)
    merge: MergeSettings = field(default_factory=MergeSettings)
    push: bool = False
    fetch: bool = False
    remote: str = ""
    push_remote: str = ""


@dataclass(frozen=True, kw_only=True)
class Issue:
    """A forge's issue as it was when it was fetched."""

    repo: str
    number: int
    title: str
    body: str
    url: str
    state: str
    labels: tuple[str, ...]
    author: str
    assignee: str = ""
    milestone: str = ""
    created_at: str
    updated_at: str
    fetched_at: str


@dataclass(frozen=True)
class Usage:
    """What an agent used. `input_tokens` leaves out the cache, and a cost of None means unpriced."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return self._with_tokens(operator.add, other, round(sum(costs), 9) if costs else None)

    def beyond(self, earlier: "Usage", at_least: "Usage | None" = None) -> "Usage":
        """What a running total has gained since it was `earlier`.

        A CLI that was killed forgets what it had not saved, so its total can fall short of what earlier
        attempts recorded. `at_least` is what this attempt is known to have used.
        """
        floor = at_least or Usage()
        cost = floor.cost_usd
        if self.cost_usd is not None:
            cost = round(max(self.cost_usd - (earlier.cost_usd or 0), cost or 0), 9)
        return self._with_tokens(operator.sub, earlier, None)._with_tokens(max, floor, cost)

    def _with_tokens(self, combine: Callable[[int, int], int], other: "Usage", cost: float | None) -> "Usage":
        return Usage(
            combine(self.input_tokens, other.input_tokens),
            combine(self.output_tokens, other.output_tokens),
            combine(self.cache_read_tokens, other.cache_read_tokens),
            combine(self.cache_write_tokens, other.cache_write_tokens),
            cost,
        )


@dataclass(frozen=True)
class StepRun:
    """One attempt at one step."""

    id: int
    task_id: int
    step_index: int
    step_id: str
    step_name: str
    step_type: str
    attempt: int
    iteration: int
    loop_item: str | None
    visit: int  # To a machine's state, counted through the task. It is 0 outside a machine.
    state: RunState
    passed: bool  # The task moved on from this row, which an allowed failure does too.
    agent: str | None
    runner: str | None
    conversation_id: str | None
    pid: int | None
    pid_started: str | None
    exit_code: int | None
    check_exit_code: int | None
    failure_reason: Reason | None
    failure_message: str | None
    skip_reason: str | None  # Set if a guard skipped it, and not a person.
    result: str  # What `steps.<id>.result` gives.
    result_cut: bool
    output: str | None  # As JSON, what `steps.<id>.output` gives.
    failure_output: str  # What a retry is told.
    duration_ms: int | None
    input_wait_ms: int
    checkpoint_before: str | None
    checkpoint_after: str | None
    transcript: str | None  # A file name in the task's transcript directory.
    dialect: str | None  # The protocol whose parser reads that file.


class SteerKind(StrEnum):
    STEER = auto()  # For the next agent that runs, if one does.
    REVISION = auto()  # An agent runs for it before the task's next gate, merge or end.
    NOTICE = auto()  # Vincent's own words, such as which files a person changed.
    WITHDRAWN = auto()  # A revision that a person gave up. No agent gets it.


@dataclass(frozen=True)
class Steer:
    """A message that no agent has acted on yet."""

    id: int
    text: str
    kind: SteerKind
    after_run_id: int  # The task's newest run when it was given.


@dataclass(frozen=True)
class Attachment:
    name: str
    upload_id: int
    bytes: int


@dataclass(frozen=True)
class Event:
    id: int
    ts: str
    type: str
    task_id: int | None
    project_id: int | None
    payload: str  # JSON.


@dataclass(frozen=True)
class Quota:
    """A usage limit that an agent was seen to hit."""

    agent: str
    observed_at: str
    resets_at: float
    resets_at_reported: bool

    def is_spent(self, now: float) -> bool:
        """Whether the window is still closed.

        A sighting from the future was made on a clock that has since been set back, and says nothing.
        """
        return now < self.resets_at and self.observed_at <= timestamp(now + CLOCK_SLACK)
