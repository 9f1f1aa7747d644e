"""Whether the agents that a workflow's steps resolve to exist, and take what the steps ask of them."""

from dataclasses import dataclass

from vincent.model.permissions import OnInput
from vincent.model.records import AgentChoice, AgentOption
from vincent.model.report import KeyPath, Report
from vincent.model.text import suggestion
from vincent.workflow.resolution import Catalog, Chosen, lane_choice, lane_workflow, resolve, with_defaults
from vincent.workflow.schema import AgentStep, FanOutStep, Workflow, reviewers_of, walk


def check_agents(workflow: Workflow, task: AgentChoice | None, catalog: Catalog, report: Report) -> None:
    """Reports agents that do not exist or cannot do as asked.

    Without a task, only what the file itself decides is judged.
    """
    checker = _Checker(catalog, report, judges_default_agent=task is not None)
    if task and task.agent and not checker.exists(task.agent, ("agent",)):
        return
    if workflow.defaults.agent:
        checker.exists(workflow.defaults.agent, ("defaults", "agent"))
    checker.check_task(workflow, task or AgentChoice())


@dataclass(frozen=True)
class _Checker:
    catalog: Catalog
    report: Report
    judges_default_agent: bool

    def exists(self, agent: str, at: KeyPath) -> bool:
        if agent in (names := self.catalog.names()):
            return True
        hint = suggestion(agent, names) or f"; the agents are {', '.join(names)}"
        self.report.error(at, f"unknown agent {agent!r}{hint}")
        return False

    def check_task(self, workflow: Workflow, task: AgentChoice) -> None:
        for step in walk(workflow.steps):
            if isinstance(step, AgentStep):
                self._check_step(step, workflow, task)
            elif isinstance(step, FanOutStep):
                self._check_lanes(step, workflow, task)
            for reviewer in reviewers_of(step):
                self._check_step(reviewer, workflow, task)

    def _check_lanes(self, step: FanOutStep, workflow: Workflow, task: AgentChoice) -> None:
        for lane in step.written_lanes:
            if not lane.agent or self.exists(lane.agent, (*lane.at, "agent")):
                choice = lane_choice(lane, step, task, workflow, self.catalog)
                self.check_task(lane_workflow(lane, step, workflow), choice)

    def _check_step(self, step: AgentStep, workflow: Workflow, task: AgentChoice) -> None:
        resolved = resolve(step, task, workflow, self.catalog)
        agent, at = resolved.agent.value, resolved.agent.at
        if resolved.agent.source == "adapter" and not self.judges_default_agent:
            return
        if not self.exists(agent, at):
            return
        self._check_option(agent, "model", resolved.model)
        self._check_option(agent, "effort", resolved.effort)
        if with_defaults(step, workflow).on_input is OnInput.REQUIRE and not self.catalog.can_ask(agent):
            self.report.error(at, f"step {step.id!r} has on_input: require, and {agent} cannot ask")

    def _check_option(self, agent: str, option: AgentOption, chosen: Chosen) -> None:
        catalog, value = self.catalog, chosen.value
        is_default = chosen.source == "adapter"
        if is_default or catalog.knows(agent, option, value) or catalog.takes_any(agent, option):
            return
        if owners := [name for name in catalog.names() if catalog.knows(name, option, value)]:
            message = f"the {option} {value!r} belongs to {owners[0]}, and the agent is {agent}"
            self.report.error(chosen.at, message)
        else:
            message = f"{agent} is not known to have the {option} {value!r}; it is passed as given"
            self.report.warn(chosen.at, message)
