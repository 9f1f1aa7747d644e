"""What can be said of each step by itself: its templates, and keys that must agree."""

from collections.abc import Iterator
from dataclasses import dataclass

from vincent.model.findings import KeyPath, Report
from vincent.workflow.context import Moment, Scene
from vincent.workflow.schema import (
    AgentStep,
    BreakStep,
    CommandStep,
    CommitStep,
    ConditionStep,
    FanOutStep,
    LoopStep,
    ManualStep,
    ProcessStep,
    Step,
    Workflow,
    walk,
)
from vincent.workflow.shells import posix
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.template import Template, guard, template

_TEMPLATE_KEYS = {AgentStep: "prompt", CommandStep: "run", CommitStep: "message", ManualStep: "instructions"}


@dataclass(frozen=True)
class Source:
    """A template in a step."""

    at: KeyPath
    text: str

    @property
    def template(self) -> Template:
        return guard(self.text) if self.at[-1] == "if" else template(self.text)


def sources(step: Step) -> Iterator[Source]:
    if step.if_:
        yield Source((*step.at, "if"), step.if_)
    if key := _TEMPLATE_KEYS.get(type(step)):
        yield Source((*step.at, key), getattr(step, key))
    if isinstance(step, ProcessStep) and step.check:
        yield Source((*step.at, "check"), step.check)
    if isinstance(step, LoopStep) and isinstance(step.for_each, str):
        yield Source((*step.at, "for_each"), step.for_each)
    elif isinstance(step, LoopStep):
        yield from (Source((*step.at, "for_each", n), entry) for n, entry in enumerate(step.for_each or ()))
    if isinstance(step, FanOutStep):
        yield from (Source((*lane.at, "if"), lane.if_) for lane in step.lanes if lane.if_)


def check_steps(workflow: Workflow, report: Report) -> None:
    scene = Scene(workflow)
    for step in walk(workflow.steps, lanes=True):
        for at, problem in _disagreements(step):
            report.error(at, problem)
        for source in sources(step):
            if not _check_template(source, scene, step, report):
                return
        for name, value in step.env.items() if isinstance(step, ProcessStep) else ():
            if "{{" in value:
                report.warn(
                    (*step.at, "env", name), "env values are not templates; this is passed as written"
                )


def _check_template(source: Source, scene: Scene, step: Step, report: Report) -> bool:
    """False for a template so costly that trying more like it would keep the caller waiting."""
    compiled = source.template
    for problem in compiled.problems:
        report.error(source.at, str(problem), problem.line)
    if compiled.problems or compiled.literal:
        return True
    if source.at[-1] in ("run", "check"):
        for caution in posix.cautions(compiled.outline):
            report.warn(source.at, caution)
    try:
        compiled.render(scene.context(step, Moment()))
    except TooCostlyError as error:
        report.error(source.at, str(error))
        return False
    except TemplateError:
        pass  # The values here are blank, and a real task's may well do.
    return True


def _disagreements(step: Step) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(step, ConditionStep | BreakStep) and step.if_ is None:
        yield (*step.at, "if"), f"a {step.kind} step needs an if"
    if isinstance(step, LoopStep) and (step.count is None) == (step.for_each is None):
        yield step.at, "a loop takes exactly one of count and for_each"
    if isinstance(step, FanOutStep):
        if (step.merge.on_conflict == "agent") != (step.merge.agent is not None):
            yield (*step.at, "merge", "agent"), "on_conflict: agent and an agent step go together"
        seen = set()
        for lane in step.lanes:
            if bool(lane.workflow) == bool(lane.steps):
                yield lane.at, "a lane takes exactly one of workflow and steps"
            if lane.id and lane.id in seen:
                yield (*lane.at, "id"), f"the lane id {lane.id!r} is used twice"
            seen.add(lane.id)
