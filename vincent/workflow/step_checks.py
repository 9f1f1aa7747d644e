"""Checks each step by itself, and names its templates."""

from collections.abc import Iterator
from dataclasses import dataclass

from vincent.model.report import KeyPath, Report
from vincent.workflow import fields
from vincent.workflow.context import Moment, Scene
from vincent.workflow.key_checks import disagreements
from vincent.workflow.schema import (
    AgentStep,
    BranchStep,
    CommandStep,
    CommitStep,
    EndStep,
    FanOutStep,
    Lane,
    LoopStep,
    ManualStep,
    MergeStep,
    NotifyStep,
    ProcessStep,
    ProveStep,
    PullRequestStep,
    ReviewStep,
    Step,
    WaitStep,
    Workflow,
    walk,
)
from vincent.workflow.shells import exit_status, posix
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.template import Template, guard, template

_TEMPLATE_KEYS = {
    AgentStep: "prompt",
    CommandStep: "run",
    CommitStep: "message",
    MergeStep: "message",
    ManualStep: "instructions",
    NotifyStep: "message",
    EndStep: "reason",
}


@dataclass(frozen=True)
class Source:
    """A template in a step."""

    at: KeyPath
    text: str

    @property
    def key(self) -> str:
        """For an entry of a list, the list's key."""
        return next(part for part in reversed(self.at) if isinstance(part, str))

    @property
    def is_script(self) -> bool:
        return self.key in ("run", "check", "poll")

    @property
    def template(self) -> Template:
        return guard(self.text) if self.key == "if" else template(self.text)


def guards(step: Step) -> list[str]:
    """A step's guards: those of the includes that brought it, outermost first, and then its own."""
    return [text for text in (*(inclusion.if_ for inclusion in step.included), step.if_) if text]


def sources(step: Step) -> Iterator[Source]:
    yield from (Source((*step.at, "if"), text) for text in guards(step))
    if key := _TEMPLATE_KEYS.get(type(step)):
        yield Source((*step.at, key), getattr(step, key))
    if isinstance(step, ProcessStep | MergeStep | ProveStep) and step.check:
        yield Source((*step.at, "check"), step.check)
    if isinstance(step, ReviewStep | ProveStep | PullRequestStep) and step.fix and step.fix.check:
        yield Source((*step.at, "fix", "check"), step.fix.check)
    if isinstance(step, PullRequestStep):
        yield from _written(step, "title", "body")
    if isinstance(step, FanOutStep) and step.merge.check:
        yield Source((*step.at, "merge", "check"), step.merge.check)
    if isinstance(step, LoopStep | FanOutStep) and isinstance(step.for_each, str):
        yield Source((*step.at, "for_each"), step.for_each)
    elif isinstance(step, LoopStep | FanOutStep):
        yield from (Source((*step.at, "for_each", n), entry) for n, entry in enumerate(step.for_each or ()))
    if isinstance(step, LoopStep) and step.metric:
        yield Source((*step.at, "metric", "run"), step.metric.run)
    if isinstance(step, WaitStep):
        yield from _written(step, "until", "poll")
    if isinstance(step, BranchStep):
        yield from (Source((*case.at, "if"), case.if_) for case in step.when)
    for lane in step.written_lanes if isinstance(step, FanOutStep) else ():
        yield from _written(lane, "if_", "project")


def _written(record: Step | Lane, *attributes: str) -> Iterator[Source]:
    """The templates in those of a record's attributes that are set."""
    for attribute in attributes:
        if text := getattr(record, attribute):
            yield Source((*record.at, attribute.removesuffix("_")), text)


def check_steps(workflow: Workflow, report: Report) -> None:
    scene = Scene(workflow)
    for step in walk(workflow.steps, lanes=True):
        for at, problem in disagreements(step, report.unread):
            report.error(at, problem)
        if isinstance(step, ProcessStep):
            fields.check_declarations(step.output, report)
        for source in sources(step):
            if report.full or not _check_template(source, scene, step, report):
                return
        for at, value in _plain_values(step):
            if "{{" in value:
                report.warn(at, f"{at[-2]} values are not templates; this is passed as written")


def _plain_values(step: Step) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(step, ProcessStep):
        yield from (((*step.at, "env", name), value) for name, value in step.env.items())
    elif isinstance(step, FanOutStep):
        for lane in step.written_lanes:
            yield from (((*lane.at, "fields", name), value) for name, value in lane.fields.items())


def _check_template(source: Source, scene: Scene, step: Step, report: Report) -> bool:
    """Checks one template.

    False if it is so costly that trying more like it would keep the caller waiting.
    """
    compiled = source.template
    for problem in compiled.problems:
        report.error(source.at, str(problem), problem.line)
    in_posix_shell = not isinstance(step, CommandStep) or step.shell in ("sh", "bash")
    if source.key == "check" and in_posix_shell and (hidden := exit_status.caution(compiled.first_branches)):
        report.warn(source.at, hidden)
    if compiled.problems or compiled.literal:
        return True
    if source.is_script:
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
