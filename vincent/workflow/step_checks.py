"""What can be said of each step by itself: its templates, and keys that must agree."""

from collections.abc import Iterator
from dataclasses import dataclass

from vincent.model.report import KeyPath, Report
from vincent.workflow.context import Moment, Scene
from vincent.workflow.schema import (
    AgentStep,
    BreakStep,
    CommandStep,
    CommitStep,
    ConditionStep,
    FanOutStep,
    Join,
    Lane,
    LoopStep,
    ManualStep,
    MergeStep,
    ProcessStep,
    ProveStep,
    PullRequestStep,
    ReviewStep,
    Step,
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
        return self.key in ("run", "check")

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
        yield from (
            Source((*step.at, key), text) for key in ("title", "body") if (text := getattr(step, key))
        )
    if isinstance(step, FanOutStep) and step.merge.check:
        yield Source((*step.at, "merge", "check"), step.merge.check)
    if isinstance(step, LoopStep) and isinstance(step.for_each, str):
        yield Source((*step.at, "for_each"), step.for_each)
    elif isinstance(step, LoopStep):
        yield from (Source((*step.at, "for_each", n), entry) for n, entry in enumerate(step.for_each or ()))
    if isinstance(step, FanOutStep):
        yield from (Source((*lane.at, "if"), lane.if_) for lane in step.lanes if lane.if_)


def check_steps(workflow: Workflow, report: Report) -> None:
    scene = Scene(workflow)
    for step in walk(workflow.steps, lanes=True):
        for at, problem in _disagreements(step, report.unread):
            report.error(at, problem)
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
        for lane in step.lanes:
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


def _disagreements(step: Step, unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(step, ConditionStep | BreakStep) and not _given(step.if_, (*step.at, "if"), unread):
        yield (*step.at, "if"), f"a {step.kind} step needs an if"
    if isinstance(step, LoopStep):
        counted = _given(step.count, (*step.at, "count"), unread)
        listed = step.for_each is not None or (*step.at, "for_each") in unread
        if counted == listed:
            yield step.at, "a loop takes exactly one of count and for_each"
    if isinstance(step, ReviewStep) and step.block_on == "model_quorum" and len(step.reviewers) < 2:
        yield (*step.at, "block_on"), "model_quorum needs two reviewers, or it could never block"
    if isinstance(step, PullRequestStep) and step.merge and step.goal != "merged":
        yield (*step.at, "until"), "merge goes with until: merged"
    if isinstance(step, FanOutStep):
        yield from _join_disagreements(step.merge, (*step.at, "merge"))
        yield from _lane_disagreements(step.lanes, unread)


def _join_disagreements(join: Join, at: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    for key in ("check", "prove", "judge"):
        if getattr(join, key) and join.strategy != "rank":
            yield (*at, key), f"{key} goes with strategy: rank"
    if (join.on_conflict == "agent") != (join.agent is not None):
        yield (*at, "agent"), "on_conflict: agent and an agent step go together"


def _lane_disagreements(lanes: tuple[Lane, ...], unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    seen = set()
    for lane in lanes:
        named = _given(lane.workflow, (*lane.at, "workflow"), unread)
        written_out = _given(lane.steps, (*lane.at, "steps"), unread)
        if named == written_out:
            yield lane.at, "a lane takes exactly one of workflow and steps"
        if lane.id and lane.id in seen:
            yield (*lane.at, "id"), f"the lane id {lane.id!r} is used twice"
        seen.add(lane.id)


def _given(value: object, at: KeyPath, unread: set[KeyPath]) -> bool:
    """Whether the file has the key, even if its value, or the first step in that, could not be read."""
    return value not in (None, ()) or not unread.isdisjoint((at, (*at, 0), (*at, 0, "type")))
