"""Every key of a workflow file. The validator and the JSON Schema are both made from these declarations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Generic, Literal, TypeVar

from typing_extensions import Doc

from vincent.model.automation import Goal, Level
from vincent.model.delivery import ForgeMethod, OnFailure, Until
from vincent.model.evidence import Method
from vincent.model.permissions import OnInput, PermissionMode
from vincent.model.proof import Verdicts
from vincent.model.records import AgentChoice
from vincent.model.report import KeyPath
from vincent.model.review import BlockOn
from vincent.model.rules import (
    NOT_EMPTY,
    Amount,
    Count,
    Environment,
    Positive,
    Text,
    Timeout,
    at_most,
    matching,
    max_bytes,
    max_entries,
)
from vincent.model.units import Duration

MOST_REVIEWERS = 8
MOST_STATES = 200

Id = Annotated[
    str,
    matching(
        r"(?!__)[a-z0-9_.-]{1,128}",
        "must be lower-case letters, digits, '-', '_' or '.', and not start with __",
    ),
]
Name = Annotated[Text, max_bytes(512)]
Guard = Annotated[Text, Doc("A template or a bare expression that gives true or false.")]
SNAPSHOT_ONLY = Doc("Written by vincent in a task's snapshot.")
Steps = Annotated[tuple["Step", ...], NOT_EMPTY]
FieldType = Literal["string", "integer", "number", "boolean", "enum"]
OutputType = Literal[FieldType, "list"]
TypeName = TypeVar("TypeName", bound=str, covariant=True)
Items = str | tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Declared(Generic[TypeName]):
    """A named value of some type, as an input or a result declares it."""

    name: Annotated[Text, max_bytes(256)]
    label: str = ""
    description: str = ""
    type: TypeName
    required: bool = False
    default: str | None = None
    pattern: Annotated[str, Doc("A regular expression that is searched for in the value.")] = ""
    values: Annotated[tuple[str, ...], Doc("The choices of an enum.")] = ()
    at: KeyPath = field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Field(Declared[FieldType]):
    type: FieldType = "string"


@dataclass(frozen=True, kw_only=True)
class OutputKey(Declared[OutputType]):
    type: OutputType = "string"


@dataclass(frozen=True, kw_only=True)
class Execution:
    timeout: Annotated[Timeout, Doc("For one attempt, such as 45m.")] | None = None
    max_retries: Annotated[Count, Doc("Attempts after the first. The default is 1.")] | None = None
    retry_backoff: Annotated[Duration, Doc("How long to wait before a retry.")] | None = None
    runner: Annotated[Name, Doc("Where its processes run: one of config.yaml's runners.")] | None = None


@dataclass(frozen=True, kw_only=True)
class AgentOptions(AgentChoice):
    permission_mode: PermissionMode | None = None
    on_input: Annotated[OnInput, Doc("What happens when the agent asks something.")] | None = None
    input_timeout: Timeout | None = None


@dataclass(frozen=True, kw_only=True)
class Defaults(Execution, AgentOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class Inclusion:
    """What a step keeps of an include that it came through."""

    workflow: str
    defaults: Defaults = field(default_factory=Defaults)
    if_: Guard | None = None


@dataclass(frozen=True, kw_only=True)
class BaseStep:
    kind: ClassVar[str]
    id: Id
    name: Annotated[str, max_bytes(512)] = ""
    if_: Guard | None = None
    next: (
        Annotated[Id | Mapping[str, Id], Doc("In a machine: the next state, or one for each ending.")] | None
    ) = None
    included: Annotated[tuple[Inclusion, ...], SNAPSHOT_ONLY] = ()
    at: KeyPath = field(default=(), compare=False)

    @property
    def label(self) -> str:
        return self.name or self.id


@dataclass(frozen=True, kw_only=True)
class ProcessStep(Execution, BaseStep):
    check: Annotated[Text, Doc("A shell command that must exit 0 after the step.")] | None = None
    check_timeout: Timeout | None = None
    env: Environment = field(default_factory=dict)
    allow_failure: Annotated[bool, Doc("Move on when the retries are used up.")] = False
    output: Annotated[tuple[OutputKey, ...], max_entries(100), Doc("The JSON object that it ends with.")] = ()


@dataclass(frozen=True, kw_only=True)
class _Prompted:
    prompt: Text


@dataclass(frozen=True, kw_only=True)
class AgentStep(AgentOptions, ProcessStep, _Prompted):
    """Gives a prompt to a coding agent."""

    kind = "agent"
    allowed_tools: Annotated[tuple[Text, ...], Doc("What restricted mode allows besides edits.")] = ()
    continue_from: Annotated[Id, Doc("An earlier agent step whose conversation goes on.")] | None = None
    read_only: Annotated[bool, Doc("Only its answer counts: whatever it changes is put back.")] = False


@dataclass(frozen=True, kw_only=True)
class CommandStep(ProcessStep):
    """Runs a shell command."""

    kind = "command"
    run: Text
    shell: Literal["sh", "bash", "pwsh", "cmd"] = "sh"
    verify: Annotated[bool, Doc("Record the command as a check of the work, as a `check` is.")] = False


@dataclass(frozen=True, kw_only=True)
class CommitStep(BaseStep):
    """Commits everything in the worktree to the task's branch."""

    kind = "commit"
    message: Text = "{{ task.title }}"


@dataclass(frozen=True, kw_only=True)
class _BringsBaseIn(BaseStep):
    on_failure: Annotated[OnFailure, Doc("Who deals with a conflict or a red check.")] | None = None
    max_rounds: Annotated[Positive, Doc("How often the agent may try, for one state of the base.")] | None = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class SyncStep(_BringsBaseIn):
    """Brings the base into the task's branch, and runs the task's checks again."""

    kind = "sync"
    method: Literal["merge", "rebase"] = "merge"
    fetch: Annotated[bool, Doc("Take the base's upstream, as it is now.")] | None = None


@dataclass(frozen=True, kw_only=True)
class MergeStep(_BringsBaseIn):
    """Brings the base in, checks the result, and moves the base to exactly that content."""

    kind = "merge"
    method: Method = "squash"
    message: Text = "{{ task.title }}"
    check: Annotated[Text, Doc("By default the project's, or else each that the task has.")] | None = None
    check_timeout: Timeout | None = None
    force: Annotated[bool, Doc("Merge even with blocking findings open. The checks still run.")] = False
    push: Annotated[bool, Doc("Land on the base's upstream, and then move the local branch.")] | None = None


@dataclass(frozen=True, kw_only=True)
class Reviewer(AgentChoice):
    focus: Annotated[str, max_bytes(4096), Doc("What it should look at most.")] = ""
    at: KeyPath = field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class ReviewerStep(AgentStep):
    """How a reviewer or a judge runs. No file holds one."""

    kind = "reviewer"
    focus: str = ""


@dataclass(frozen=True, kw_only=True)
class Fix:
    max_rounds: Positive = 1
    check: Annotated[Text, Doc("A shell command that must exit 0 after each fix.")] | None = None


@dataclass(frozen=True, kw_only=True)
class ReviewStep(BaseStep):
    """Has agents review the task's change."""

    kind = "review"
    reviewers: Annotated[tuple[Reviewer, ...], NOT_EMPTY, max_entries(MOST_REVIEWERS)] = (Reviewer(),)
    block_on: BlockOn = "any"
    fix: Annotated[Fix, Doc("Send blocking findings to the working agent, and review again.")] | None = None


@dataclass(frozen=True, kw_only=True)
class ProveStep(BaseStep):
    """Finds out whether the task's checks pass because of its change."""

    kind = "prove"
    check: Annotated[Text, Doc("By default, the task's checks.")] | None = None
    check_timeout: Timeout | None = None
    accept: Annotated[Verdicts, Doc("The verdicts that pass. Any other blocks.")] | None = None
    hunks: Annotated[bool, Doc("Also put back each hunk of code alone, to find the untested.")] | None = None
    max_time: Annotated[Timeout, Doc("For all of the hunks together. The default is 10m.")] | None = None
    fix: Annotated[Fix, Doc("Send any other verdict to the working agent, and prove again.")] | None = None


@dataclass(frozen=True, kw_only=True)
class TrialStep(CommandStep):
    """How checks run on a tree other than the task's, in a proof or the merge queue. No file holds one."""

    kind = "trial"


@dataclass(frozen=True, kw_only=True)
class PullRequestStep(BaseStep):
    """Pushes the task's branch, opens a pull request, and tends it."""

    kind = "pull_request"
    title: Annotated[Text, Doc("By default the task's.")] | None = None
    body: Annotated[str, Doc("By default the task's description. The receipt follows it.")] | None = None
    draft: bool = False
    labels: tuple[Name, ...] = ()
    reviewers: tuple[Name, ...] = ()
    until: Annotated[Until, Doc("When the step ends: by default green, or merged with `merge`.")] | None = (
        None
    )
    fix: Annotated[Fix, Doc("Send red CI, comments and conflicts to the working agent.")] | None = None
    merge: Annotated[ForgeMethod, Doc("Merge it once it is green and may be merged.")] | None = None
    trust: Annotated[tuple[Name, ...], Doc("Bots whose comments count as a writer's do.")] = ()
    ci_grace: Annotated[Duration, Doc("How long CI may take to appear. The default is 2m.")] | None = None

    @property
    def goal(self) -> Until:
        return self.until or ("merged" if self.merge else "green")


@dataclass(frozen=True, kw_only=True)
class ManualStep(BaseStep):
    """Waits for a person to approve or reject."""

    kind = "manual"
    instructions: str = ""


@dataclass(frozen=True, kw_only=True)
class WaitStep(BaseStep):
    """Holds the task, without a slot, for a time, until a command passes, or until it is poked."""

    kind = "wait"
    for_: Timeout | None = None
    until: Annotated[Text, Doc("A cron expression, a time of day, or a date and a time.")] | None = None
    timezone: Annotated[Name, Doc("For `until`, such as Europe/Paris. By default the machine's.")] | None = (
        None
    )
    poll: Annotated[Text, Doc("A shell command. The wait ends when it exits 0.")] | None = None
    every: Annotated[Timeout, Doc("The pause between polls. The default is 5m.")] | None = None
    poke: Annotated[bool, Doc("Wait for `vincent task poke`.")] = False
    timeout: Annotated[Timeout, Doc("The step fails after this long.")] | None = None


@dataclass(frozen=True, kw_only=True)
class NotifyStep(BaseStep):
    """Sends a message through the configured notifiers."""

    kind = "notify"
    message: Text
    level: Level = "info"


@dataclass(frozen=True, kw_only=True)
class ConditionStep(BaseStep):
    """Ends the run, or the iteration, when its `if` is false."""

    kind = "condition"


@dataclass(frozen=True, kw_only=True)
class BreakStep(BaseStep):
    """Ends the loop when its `if` is true."""

    kind = "break"


@dataclass(frozen=True, kw_only=True)
class GroupStep(BaseStep):
    steps: Steps
    timeout: Annotated[Timeout, Doc("For all of the steps together.")] | None = None


@dataclass(frozen=True, kw_only=True)
class ParallelStep(GroupStep):
    """Runs agent and command steps at once, in the one worktree."""

    kind = "parallel"
    max_parallel: Positive | None = None


@dataclass(frozen=True, kw_only=True)
class Metric:
    run: Annotated[Text, Doc("A shell command that prints a number last.")]
    goal: Goal
    target: Annotated[float, Doc("The loop ends once the number is this good.")] | None = None
    patience: Annotated[Positive, Doc("The loop ends after this many passes in a row without gain.")] = 3
    min_gain: Annotated[Amount, Doc("By how much a pass must beat the best.")] = 0.0
    samples: Annotated[Positive, at_most(100), Doc("How often to run it. The median counts.")] = 1
    timeout: Annotated[Timeout, Doc("For one run of the command.")] | None = None


@dataclass(frozen=True, kw_only=True)
class LoopStep(GroupStep):
    """Repeats its steps `count` times, once for each line of `for_each`, or while a `metric` improves."""

    kind = "loop"
    count: Positive | None = None
    for_each: Items | None = None
    metric: Annotated[Metric, Doc("A number to improve. A pass that does not is undone.")] | None = None
    max_iterations: Positive | None = None
    on_exhausted: Literal["succeed", "block"] = "succeed"


@dataclass(frozen=True, kw_only=True)
class MeasureStep(CommandStep):
    """How a loop's metric is measured. No file holds one."""

    kind = "measure"


@dataclass(frozen=True, kw_only=True)
class MachineStep(BaseStep):
    """Goes from state to state, by how each one ends, until it reaches an `end`."""

    kind = "machine"
    initial: Id
    max_transitions: Positive = 100
    states: Annotated[Steps, max_entries(MOST_STATES)]


@dataclass(frozen=True, kw_only=True)
class Case:
    if_: Guard
    goto: Id
    at: KeyPath = field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class BranchStep(BaseStep):
    """In a machine: goes to the state of the first case that holds."""

    kind = "branch"
    when: Annotated[tuple[Case, ...], NOT_EMPTY]
    else_: Id


@dataclass(frozen=True, kw_only=True)
class EndStep(BaseStep):
    """Ends a machine. One that has failed blocks the task."""

    kind = "end"
    status: Literal["succeeded", "failed"] = "succeeded"
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Lane(AgentChoice):
    id: Id
    workflow: Name | None = None
    steps: tuple[Step, ...] = ()
    if_: Guard | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    priority: int | None = None
    project: Annotated[Name, Doc("Another project to work in. The lane then lands by itself.")] | None = None
    needs: Annotated[tuple[Id, ...], Doc("Lanes that it waits for, and whose work it starts from.")] = ()
    resolved: Annotated[Workflow | None, SNAPSHOT_ONLY] = None
    at: KeyPath = field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class EachLane(Lane):
    """What a fan-out runs for each item. Those lanes have its id, with their number after it."""

    id: Id = "lane"


@dataclass(frozen=True, kw_only=True)
class Join:
    strategy: Annotated[Literal["all", "rank"], Doc("Merge every lane, or only the best.")] = "all"
    on_conflict: Literal["block", "agent"] = "block"
    agent: Annotated[AgentStep, Doc("The step that resolves a conflict.")] | None = None
    check: Annotated[Text, Doc("With rank: runs in each lane, which must pass it to win.")] | None = None
    prove: Annotated[bool, Doc("With rank: proves each lane, and ranks by the verdict.")] = False
    judge: Annotated[Reviewer, Doc("With rank: chooses among equally sound lanes.")] | None = None


@dataclass(frozen=True, kw_only=True)
class FanOutStep(BaseStep):
    """Runs each lane as a task of its own, then merges their branches."""

    kind = "fan_out"
    lanes: Annotated[tuple[Lane, ...], NOT_EMPTY] = ()
    for_each: Items | None = None
    lane: Annotated[EachLane, Doc("Runs once for each item of `for_each`.")] | None = None
    merge: Join = field(default_factory=Join)
    max_retries: Count = 0

    @property
    def written_lanes(self) -> tuple[Lane, ...]:
        return (*self.lanes, self.lane) if self.lane else self.lanes


@dataclass(frozen=True, kw_only=True)
class IncludeStep(BaseStep):
    """Is replaced by another workflow's steps when a task is created."""

    kind = "include"
    workflow: Name


Step = (
    AgentStep
    | CommandStep
    | CommitStep
    | MergeStep
    | SyncStep
    | PullRequestStep
    | ReviewStep
    | ProveStep
    | ManualStep
    | WaitStep
    | NotifyStep
    | ConditionStep
    | BreakStep
    | ParallelStep
    | LoopStep
    | MachineStep
    | BranchStep
    | EndStep
    | FanOutStep
    | IncludeStep
)


@dataclass(frozen=True, kw_only=True)
class Workflow:
    name: Name
    description: str = ""
    platforms: tuple[Literal["linux", "darwin", "windows", "posix"], ...] = ()
    fields: Annotated[tuple[Field, ...], max_entries(100)] = ()
    defaults: Defaults = field(default_factory=Defaults)
    steps: Steps


def members(step: BaseStep) -> tuple[Step, ...]:
    """A group's steps, or a machine's states."""
    return step.steps if isinstance(step, GroupStep) else step.states if isinstance(step, MachineStep) else ()


def with_members(step: Step, new: tuple[Step, ...]) -> Step:
    if isinstance(step, MachineStep):
        return replace(step, states=new)
    return replace(step, steps=new) if isinstance(step, GroupStep) else step


def walk(steps: tuple[Step, ...], *, lanes: bool = False) -> Iterator[Step]:
    """Every step of one task, in file order; with `lanes`, the steps written in its lanes too."""
    for step in steps:
        yield step
        yield from walk(members(step), lanes=lanes)
        if isinstance(step, FanOutStep):
            if lanes:
                for lane in step.written_lanes:
                    yield from walk(lane.steps, lanes=True)
            if step.merge.agent:
                yield step.merge.agent


def reviewers_of(step: Step) -> list[ReviewerStep]:
    """A review's reviewers, or a fan-out's judge, as the steps that run them."""
    panel: dict[str, Reviewer] = {}
    if isinstance(step, ReviewStep):
        panel = {str(number): reviewer for number, reviewer in enumerate(step.reviewers, 1)}
    elif isinstance(step, FanOutStep) and step.merge.judge:
        panel = {"judge": step.merge.judge}
    return [
        ReviewerStep(
            id=f"__{step.id}.{key}",
            name=f"{step.label}: {key}",
            prompt="",
            max_retries=0,
            on_input=OnInput.DENY,
            included=tuple(replace(inclusion, if_=None) for inclusion in step.included),
            **vars(member),
        )
        for key, member in panel.items()
    ]
