"""Checks each step by itself, and names its templates."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from vincent.model.report import KeyPath, Report
from vincent.workflow import fields, schema
from vincent.workflow.context import Moment, Scene
from vincent.workflow.key_checks import disagreements
from vincent.workflow.schema import BranchStep, CommandStep, FanOutStep, ProcessStep, Step, Workflow, walk
from vincent.workflow.shells import exit_status, posix
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.template import Template, guard, template

# The templates of each type of step, besides its guards, its cases and its lanes.
_TEMPLATE_KEYS: dict[type[Step], tuple[str, ...]] = {
    schema.AgentStep: ("prompt", "check"),
    schema.CommandStep: ("run", "check"),
    schema.CommitStep: ("message",),
    schema.MergeStep: ("message", "check"),
    schema.PullRequestStep: ("fix.check", "title", "body"),
    schema.ReviewStep: ("fix.check",),
    schema.ProveStep: ("check", "fix.check"),
    schema.ManualStep: ("instructions",),
    schema.WaitStep: ("until", "poll"),
    schema.NotifyStep: ("message",),
    schema.LoopStep: ("for_each", "metric.run"),
    schema.EndStep: ("reason",),
    schema.FanOutStep: ("merge.check", "for_each"),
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
    for key in _TEMPLATE_KEYS.get(type(step), ()):
        path = key.split(".")
        value: Any = reduce(lambda record, name: record and getattr(record, name), path, step)
        yield from _written((*step.at, *path), value)
    for case in step.when if isinstance(step, BranchStep) else ():
        yield Source((*case.at, "if"), case.if_)
    for lane in step.written_lanes if isinstance(step, FanOutStep) else ():
        yield from _written((*lane.at, "if"), lane.if_)
        yield from _written((*lane.at, "project"), lane.project)


def _written(at: KeyPath, value: str | tuple[str, ...] | None) -> list[Source]:
    """The template in a key that is set, or those in its list."""
    if isinstance(value, tuple):
        return [Source((*at, index), text) for index, text in enumerate(value)]
    return [Source(at, value)] if value else []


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
