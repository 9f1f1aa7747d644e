"""Which agent, model and effort a step runs with, and which level of settings decided each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from vincent.model.permissions import OnInput
from vincent.model.records import AgentChoice, AgentOption
from vincent.model.report import KeyPath
from vincent.settings.config import Config
from vincent.workflow.schema import (
    AgentStep,
    BaseStep,
    CommandStep,
    Defaults,
    FanOutStep,
    Lane,
    LoopStep,
    ProcessStep,
    Workflow,
    walk,
)

S = TypeVar("S", bound=BaseStep)

_MEASURED_PASSES = 100


class Catalog(Protocol):
    """What resolving needs to know about the configured agents."""

    def names(self) -> Sequence[str]: ...
    def default_agent(self) -> str: ...
    def default(self, agent: str, option: AgentOption) -> str: ...
    def knows(self, agent: str, option: AgentOption, value: str) -> bool: ...
    def takes_any(self, agent: str, option: AgentOption) -> bool: ...
    def can_ask(self, agent: str) -> bool: ...


@dataclass(frozen=True)
class Chosen:
    value: str
    source: str
    at: KeyPath = ()  # The key that gave the value.


@dataclass(frozen=True)
class Resolved:
    agent: Chosen
    model: Chosen
    effort: Chosen


def defaults_of(step: BaseStep, workflow: Workflow) -> list[Defaults]:
    """The defaults that apply to a step, the nearest first."""
    return [*(inclusion.defaults for inclusion in reversed(step.included)), workflow.defaults]


def with_defaults(step: S, workflow: Workflow) -> S:
    """The step with the defaults that it takes filled in, other than those that `resolve` decides."""
    if not isinstance(step, ProcessStep):  # A group's timeout is for all of it, and no default means that.
        return step
    unset = {key for key, value in vars(step).items() if value is None and not hasattr(AgentChoice, key)}
    inherited = {
        key: value
        for defaults in reversed(defaults_of(step, workflow))
        for key, value in vars(defaults).items()
        if key in unset and value is not None
    }
    return replace(step, **inherited) if inherited else step


def resolve(step: AgentStep, task: AgentChoice, workflow: Workflow, catalog: Catalog) -> Resolved:
    levels: list[tuple[AgentChoice, str, KeyPath]] = [(step, "step", step.at), (task, "task", ())]
    levels += [(defaults, "workflow", ("defaults",)) for defaults in defaults_of(step, workflow)]

    def agent_from(start: int) -> Chosen:
        for level, source, at in levels[start:]:
            if level.agent:
                return Chosen(level.agent, source, (*at, "agent"))
        return Chosen(catalog.default_agent(), "adapter", (*step.at, "agent"))

    agent = agent_from(0)

    def option(name: AgentOption) -> Chosen:
        for index, (level, source, at) in enumerate(levels):
            if (value := getattr(level, name)) and agent_from(index).value == agent.value:
                return Chosen(value, source, (*at, name))
        return Chosen(catalog.default(agent.value, name), "adapter")

    return Resolved(agent, option("model"), option("effort"))


def overlay(choice: AgentChoice, beneath: AgentChoice) -> AgentChoice:
    """`choice` over `beneath`, whose model and effort mean nothing to another agent."""
    if choice.agent and choice.agent != beneath.agent and beneath.agent:
        beneath = AgentChoice()
    return AgentChoice(
        agent=choice.agent or beneath.agent,
        model=choice.model or beneath.model,
        effort=choice.effort or beneath.effort,
    )


def lane_choice(
    lane: Lane, step: FanOutStep, task: AgentChoice, parent: Workflow, catalog: Catalog
) -> AgentChoice:
    """The overrides of a lane's task. The parent's model and effort stay with the parent's agent."""
    levels = (task, *defaults_of(step, parent))
    inherited = next((level.agent for level in levels if level.agent), None) or catalog.default_agent()
    return overlay(lane, task if lane.agent in (None, "", inherited) else AgentChoice())


def lane_workflow(lane: Lane, step: FanOutStep, parent: Workflow) -> Workflow:
    """What a lane's task runs. Steps written in the lane keep the defaults of the file around them."""
    workflow = lane.resolved or replace(parent, fields=(), steps=lane.steps)
    if not step.merge.check:
        return workflow
    # The check that lanes are ranked by runs as the last step of each, in its own worktree.
    check = CommandStep(
        id=f"{step.id}.check",
        run=step.merge.check,
        verify=True,
        max_retries=0,
        allow_failure=True,
        at=(*step.at, "merge"),
    )
    return replace(workflow, steps=(*workflow.steps, check))


def loop_ceiling(step: LoopStep, config: Config) -> int:
    """The most passes that a loop may make. One with a metric is also held by its patience."""
    return step.max_iterations or max(config.loop.max_iterations, _MEASURED_PASSES if step.metric else 0)


def requires_input(workflow: Workflow) -> bool:
    """Whether a step needs an agent that can ask, and leaves the choice of agent to the task."""
    steps = (with_defaults(step, workflow) for step in walk(workflow.steps, lanes=True))
    return any(isinstance(it, AgentStep) and it.on_input is OnInput.REQUIRE and not it.agent for it in steps)
