"""Checks that span several steps: unique ids, legal nesting, and references to other steps."""

from collections.abc import Collection

from vincent.model.permissions import OnInput
from vincent.model.report import KeyPath, Report, spell
from vincent.model.text import suggestion
from vincent.settings.config import Config
from vincent.workflow.machines import check_edges
from vincent.workflow.resolution import lane_workflow, loop_ceiling, with_defaults
from vincent.workflow.schema import (
    AgentStep,
    BranchStep,
    BreakStep,
    EndStep,
    FanOutStep,
    GroupStep,
    IncludeStep,
    Lane,
    LoopStep,
    MachineStep,
    ProcessStep,
    Step,
    Workflow,
    members,
    walk,
)
from vincent.workflow.step_checks import sources
from vincent.workflow.templates.references import StepReference

_MEMBERS = {
    "parallel": ("agent", "command"),
    "loop": ("agent", "command", "commit", "wait", "notify", "condition", "break"),
}
_NO_STATES = ("fan_out", "include", "machine")
_Holder = GroupStep | MachineStep


def check_structure(
    workflow: Workflow, config: Config, report: Report, earlier: tuple[str, ...] = ()
) -> None:
    """Reports clashing ids, illegal nesting and bad references.

    `earlier` names steps that the task has already run, as before a follow-up.
    """
    _Task(workflow, config, report).check(earlier)


class _Task:
    """The steps of one task. Each lane is another, where ids start anew."""

    def __init__(
        self, workflow: Workflow, config: Config, report: Report, outside: Collection[str] = ()
    ) -> None:
        self._outside = outside  # The ids of its parent's steps.
        self.workflow = workflow
        self.config = config
        self.report = report
        self._steps: dict[str, Step] = {}
        includes = any(isinstance(step, IncludeStep) for step in walk(workflow.steps))
        self._knows_every_step = not includes and not any(map(_hides_a_step, report.unread))

    def check(self, earlier: tuple[str, ...]) -> None:
        for step in walk(self.workflow.steps):
            if step.id and self._steps.setdefault(step.id, step) is not step:
                origins = " and ".join(_origin(it) for it in (self._steps[step.id], step))
                self.report.error((*step.at, "id"), f"the step id {step.id!r} is used twice: {origins}")
        passed = set(earlier)
        for step in self.workflow.steps:
            self._check(step, None, passed)
            passed.update(member.id for member in walk((step,)))

    def _check(self, step: Step, group: _Holder | None, passed: set[str]) -> None:
        self._check_nesting(step, group)
        if self._knows_every_step and not self.report.full:
            self._check_references(step, group, passed)
        if isinstance(step, LoopStep):
            self._check_count(step)
        if isinstance(step, MachineStep) and not any(map(_hides_a_step, self.report.unread)):
            check_edges(step, self.report)
        if isinstance(step, LoopStep | MachineStep):  # An earlier pass, or visit, may have run any of them.
            passed = passed | {member.id for member in walk(members(step))}
        if isinstance(step, _Holder):
            beside = {it.id for it in members(step)} if step.kind == "parallel" else set()
            for member in members(step):
                self._check(member, step, passed - beside)
        if isinstance(step, FanOutStep):
            if step.merge.agent:
                self._check(step.merge.agent, None, passed)
            for lane in step.written_lanes:
                self._check_lane(lane, step)

    def _check_lane(self, lane: Lane, step: FanOutStep) -> None:
        own = lane_workflow(lane, step, self.workflow)
        if not lane.workflow:
            _Task(own, self.config, self.report, outside=self._steps.keys()).check(())
        kinds = {it.kind for it in walk(own.steps)}
        if lane.project and kinds and kinds.isdisjoint(("merge", "pull_request", "include")):
            problem = (
                "a lane in another project is not joined, and this one has no merge or pull_request step"
            )
            self.report.warn((*lane.at, "project"), f"{problem}; its work will wait for `vincent task merge`")

    def _check_count(self, step: LoopStep) -> None:
        ceiling = loop_ceiling(step, self.config)
        if step.count and step.count > ceiling:
            message = f"count {step.count} is over the ceiling of {ceiling}; raise this step's max_iterations"
            self.report.error((*step.at, "count"), message)

    def _check_nesting(self, step: Step, group: _Holder | None) -> None:
        expanded = _once_expanded(step)
        if not isinstance(group, MachineStep) and step.next is not None:
            self.report.error((*step.at, "next"), "next goes only with a state of a machine")
        if not isinstance(group, GroupStep):
            if isinstance(step, BreakStep):
                message = f"the break step {step.id!r} is outside a loop{expanded}"
                self.report.error((*step.at, "type"), message)
            elif isinstance(step, BranchStep | EndStep) and not group:
                self.report.error(
                    (*step.at, "type"), f"the {step.kind} step {step.id!r} is outside a machine"
                )
            elif group and step.kind in _NO_STATES:
                self.report.error((*step.at, "type"), f"a {step.kind} step cannot be a state of a machine")
            return
        allowed, refusal = _MEMBERS[group.kind], f"the {group.kind} step {group.id!r} cannot hold"
        if step.kind not in allowed and not isinstance(step, IncludeStep):
            message = f"{refusal} the {step.kind} step {step.id!r}{expanded}; it takes {', '.join(allowed)}"
            self.report.error((*step.at, "type"), message)
        elif isinstance(step, AgentStep) and with_defaults(step, self.workflow).on_input is OnInput.REQUIRE:
            self.report.error((*step.at, "on_input"), f"{refusal} a step with on_input: require{expanded}")
        elif isinstance(step, AgentStep) and step.read_only and group.kind == "parallel":
            message = f"{refusal} a step with read_only, which would put back its siblings' work{expanded}"
            self.report.error((*step.at, "read_only"), message)

    def _check_references(self, step: Step, group: _Holder | None, passed: set[str]) -> None:
        for source in sources(step):
            for reference in source.template.step_references:
                if reference.step_id not in passed:
                    problem = self._unreachable(reference.step_id, group, passed) + _once_expanded(step)
                    if reference.optional:
                        self.report.warn(source.at, problem)
                    else:
                        self.report.error(source.at, problem, reference.line)
                elif missing := self._undeclared_output(reference):
                    self.report.error(source.at, missing, reference.line)
        if isinstance(step, AgentStep) and (other := step.continue_from):
            if other not in passed:
                self.report.error((*step.at, "continue_from"), self._unreachable(other, group, passed))
            elif other in self._steps and not isinstance(self._steps[other], AgentStep):
                self.report.error((*step.at, "continue_from"), f"step {other!r} is not an agent step")

    def _undeclared_output(self, reference: StepReference) -> str | None:
        step, key = self._steps.get(reference.step_id), reference.output_key
        if key is None or not isinstance(step, ProcessStep):
            return None
        names, at = [it.name for it in step.output], (*step.at, "output")
        if key in names or any(unread[: len(at)] == at for unread in self.report.unread):
            return None
        return f"step {step.id!r} declares no {key!r} in its output{suggestion(key, names)}"

    def _unreachable(self, step_id: str, group: _Holder | None, passed: set[str]) -> str:
        if step_id not in self._steps and step_id in self._outside:
            way = "hand its result over in a file, or as `lane.item`"
            return f"there is no step {step_id!r} in this lane, which cannot see its parent's; {way}"
        if step_id not in self._steps:
            return f"there is no step {step_id!r}{suggestion(step_id, passed)}"
        if group and any(member.id == step_id for member in members(group)):
            return f"step {step_id!r} runs at the same time, in the parallel step {group.id!r}"
        return f"step {step_id!r} has not run yet at this point"


def _hides_a_step(unread: KeyPath) -> bool:
    """Whether a step's id may be missing because this value could not be read."""
    match unread:
        case (
            [*_, "steps" | "states"]
            | [*_, "steps" | "states", _]
            | [*_, "steps" | "states", _, "id" | "type"]
        ):
            return True
    return False


def _once_expanded(step: Step) -> str:
    return f" once expanded ({_origin(step)})" if step.included else ""


def _origin(step: Step) -> str:
    if step.included:
        return f"in the workflow {step.included[-1].workflow!r}"
    return f"at {spell(step.at)}"
