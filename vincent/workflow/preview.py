"""The prompts and commands that a task would get, with placeholders for what only a run can tell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from jinja2 import UndefinedError

from vincent.model.records import AgentChoice
from vincent.model.replies.workflows import RenderedStep
from vincent.model.shapes import present
from vincent.workflow import fields, shells
from vincent.workflow.context import Iteration, LaneFacts, Moment, Scene
from vincent.workflow.resolution import Catalog, lane_choice, lane_workflow, resolve
from vincent.workflow.schema import (
    AgentStep,
    CommandStep,
    FanOutStep,
    Lane,
    LoopStep,
    Step,
    members,
    reviewers_of,
    walk,
)
from vincent.workflow.shells.script import Bindings
from vincent.workflow.step_checks import Source, guards, sources
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import Context


def preview(scene: Scene, choice: AgentChoice, catalog: Catalog) -> list[RenderedStep]:
    """One entry for each step of an expanded workflow, as on its first attempt. Guards stay as written."""
    return list(_Task(scene, choice, catalog).entries(depth=0))


class _Placeholders(dict[str, str]):
    """A step's output, which has whichever key is asked for."""

    def __init__(self, step_id: str) -> None:
        self._step_id = step_id

    def __missing__(self, key: str) -> str:
        return f"<{key} of {self._step_id}>"


@dataclass(frozen=True)
class _Task:
    scene: Scene
    choice: AgentChoice
    catalog: Catalog
    lanes: tuple[str, ...] = ()  # The way down to this task, when it is a lane.
    lane_guards: tuple[str, ...] = ()

    def entries(self, depth: int) -> Iterator[RenderedStep]:
        steps = self.scene.workflow.steps
        results = {
            step.id: {key: f"<{key} of {step.id}>" for key in ("status", "result", "exit_code", "reason")}
            | {"output": _Placeholders(step.id)}
            for step in walk(steps)
        }
        for index, step in enumerate(steps):
            yield from self._with_members(step, Moment(index=index, results=results), depth)

    def _with_members(self, step: Step, moment: Moment, depth: int) -> Iterator[RenderedStep]:
        yield self._entry(step, moment, depth)
        yield from (self._entry(reviewer, moment, depth + 1) for reviewer in reviewers_of(step))
        if isinstance(step, LoopStep):
            item = "" if step.for_each is None else f"<item of {step.id}>"
            moment = replace(moment, loop=Iteration(index=1, item=item, first=True, last=step.count == 1))
            if step.metric:
                measured = {key: f"<{key} of {step.id}>" for key in ("baseline", "best")}
                moment = replace(moment, metric={**vars(step.metric), **measured, "history": []})
        for member in members(step):
            yield from self._with_members(member, moment, depth + 1)
        if isinstance(step, FanOutStep):
            for lane in step.written_lanes:
                yield from self._lane(lane, step).entries(depth + 1)
            if step.merge.agent:
                conflicted = replace(moment, conflicts=("<conflicted file>",))
                yield self._entry(step.merge.agent, conflicted, depth + 1)

    def _lane(self, lane: Lane, step: FanOutStep) -> "_Task":
        parent = self.scene.task
        workflow = lane_workflow(lane, step, self.scene.workflow)
        task = replace(
            parent,
            title=f"{parent.title} — {lane.id}",
            fields=fields.with_defaults(workflow.fields, {**parent.fields, **lane.fields}),
            base_branch=parent.branch_name,
            branch_name=f"<branch of {lane.id}>",
        )
        item = f"<item of {step.id}>" if lane is step.lane else ""
        facts = LaneFacts(lane.id, step.written_lanes.index(lane) + 1, item)
        worktree = f"<worktree of {lane.id}>"
        return _Task(
            replace(self.scene, workflow=workflow, task=task, worktree=worktree, lane=facts),
            lane_choice(lane, step, self.choice, self.scene.workflow, self.catalog),
            self.catalog,
            (*self.lanes, lane.id),
            (*self.lane_guards, lane.if_) if lane.if_ else self.lane_guards,
        )

    def _entry(self, step: Step, moment: Moment, depth: int) -> RenderedStep:
        details: dict[str, object] = {"lane": "/".join(self.lanes)}
        if isinstance(step, AgentStep):
            resolved = resolve(step, self.choice, self.scene.workflow, self.catalog)
            details |= {option: chosen.value for option, chosen in vars(resolved).items()}
        details["if"] = " and ".join(text.strip() for text in (*self.lane_guards, *guards(step)))
        details |= _rendered(step, self.scene.context(step, moment))
        entry = {"id": step.id, "name": step.label, "type": step.kind, "depth": depth, **present(**details)}
        return cast(RenderedStep, entry)  # Which templates it has, and so which keys, depends on the step.


def _rendered(step: Step, context: Context) -> dict[str, object]:
    texts: dict[str, object] = {}
    items: list[str] = []
    errors = []
    bindings = Bindings()
    for source in sources(step):
        if (key := source.key) in ("if", "project"):
            continue
        try:
            text = _render(source, step, context, bindings)
        except TemplateError as error:
            text = source.text
            # A placeholder is no JSON and no number, which is not the template's fault.
            if isinstance(error.__cause__, UndefinedError) or not _needs_a_run(source):
                errors.append(f"{key}: {error}")
        if key == "for_each":
            items += filter(None, map(str.strip, text.split("\n")))
        else:
            texts[key] = text
    return texts | {"for_each": items, "variables": bindings.variables, "error": "; ".join(errors)}


def _render(source: Source, step: Step, context: Context, bindings: Bindings) -> str:
    if source.is_script:
        shell = step.shell if isinstance(step, CommandStep) else "sh"
        return shells.assemble(shell, source.template.parts(context), bindings).text
    return source.template.render(context, lists_as_lines=source.key == "for_each")


def _needs_a_run(source: Source) -> bool:
    return bool(
        source.template.step_references
        or re.search(r"(?i)\b(?:(?:loop|lane)\.item|metric\.\w+)\b", source.text)
    )
