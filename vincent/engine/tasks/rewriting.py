"""Rewrites one step of a task's workflow, or changes the agent that runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from vincent.agents.catalog import Catalog
from vincent.engine.tasks import samples
from vincent.model.records import AgentChoice
from vincent.model.report import Report
from vincent.workflow.agent_checks import check_agents
from vincent.workflow.loading import parse, to_text
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import (
    AgentStep,
    FanOutStep,
    LoopStep,
    MeasureStep,
    Step,
    Workflow,
    members,
    with_members,
)
from vincent.workflow.structure import check_structure


@dataclass(frozen=True)
class Rewritten:
    choice: AgentChoice  # The task's say from now on.
    text: str | None  # The workflow, if it has changed.
    warnings: list[str]


def rewrite(
    workflow: Workflow,
    step: Step | None,
    *,
    wanted: AgentChoice,
    before: AgentChoice,
    ran: str | None,
    catalog: Catalog,
    earlier: tuple[str, ...] = (),
    also: Sequence[Step] = (),
) -> Rewritten:
    """Puts `step` and `also` in place of the steps with their ids, and applies the `wanted` agent.

    `ran` is the agent that last ran `step`.
    """
    choice = _over(wanted, before, ran)
    if isinstance(step, AgentStep) and (step.agent or step.model or step.effort):
        step = replace(step, **vars(_over(wanted, step, ran)))  # Or the step's own would still win.
    revised = with_steps(workflow, [*also, step] if step else also)
    text = None if revised == workflow else to_text(revised)
    report = parse(text).report.copy() if text else Report()
    if text:
        check_structure(revised, catalog.config, report, earlier)
    check_agents(revised, choice, catalog, report)
    # The lines are those of a text that the user has never seen.
    report.errors = [replace(finding, line=None) for finding in report.errors]
    report.raise_errors()
    return Rewritten(choice, text, [str(replace(finding, line=None)) for finding in report.warnings])


def with_steps(workflow: Workflow, new: Sequence[Step]) -> Workflow:
    """The workflow with these steps in place of those that have their ids."""
    return replace(workflow, steps=reduce(_with_step, new, workflow.steps))


def _over(wanted: AgentChoice, beneath: AgentChoice, ran: str | None) -> AgentChoice:
    """Lays `wanted` over `beneath`. A model that was chosen for the agent that ran goes with that agent."""
    agent = beneath.agent or (ran if wanted.agent else None)
    return overlay(wanted, AgentChoice(agent=agent, model=beneath.model, effort=beneath.effort))


def _with_step(steps: tuple[Step, ...], new: Step) -> tuple[Step, ...]:
    def swap(step: Step) -> Step:
        if step.id == new.id:
            return new
        if isinstance(step, LoopStep) and step.metric and isinstance(new, MeasureStep):
            is_its_own = new.id == samples.measure_step(step, step.metric).id
            return replace(step, metric=replace(step.metric, run=new.run)) if is_its_own else step
        if members(step):
            return with_members(step, _with_step(members(step), new))
        if isinstance(step, FanOutStep) and step.merge.agent and isinstance(new, AgentStep):
            is_its_own = new.id == step.merge.agent.id
            return replace(step, merge=replace(step.merge, agent=new)) if is_its_own else step
        return step

    return tuple(map(swap, steps))
