"""Makes a workflow self-contained, so that later edits to other files never reach a task."""

from dataclasses import dataclass, replace
from typing import TypeVar

from vincent.model.errors import InvalidError
from vincent.model.records import AgentChoice
from vincent.model.report import Report
from vincent.settings.config import Config
from vincent.workflow.agent_checks import check_agents
from vincent.workflow.context import HOST_OS, runs_here
from vincent.workflow.loading import Parsed, parse, to_text
from vincent.workflow.registry import Registry
from vincent.workflow.resolution import Catalog
from vincent.workflow.runner_checks import check_runners
from vincent.workflow.schema import (
    FanOutStep,
    IncludeStep,
    Inclusion,
    Lane,
    MachineStep,
    Step,
    Workflow,
    members,
    walk,
    with_members,
)
from vincent.workflow.structure import check_structure

L = TypeVar("L", bound=Lane)

_MOST_STEPS = 5000
_LONGEST_CYCLE = 100  # A longer one is refused for its depth.


@dataclass(frozen=True)
class Snapshot:
    workflow: Workflow
    text: str
    warnings: list[str]


@dataclass(frozen=True)
class Expander:
    """Expands includes and lanes. Raises InvalidError, naming the cause, for a workflow that cannot run."""

    registry: Registry
    config: Config
    catalog: Catalog

    def named(self, name: str) -> Parsed:
        if entry := self.registry.find(name):
            return entry.parsed
        raise InvalidError(self.registry.not_found(name))

    def snapshot(
        self, parsed: Parsed, choice: AgentChoice, depth: int = 0, earlier: tuple[str, ...] = ()
    ) -> Snapshot:
        """The workflow, expanded and checked.

        `depth` is how many fan-outs the task is already below, and `earlier` the steps that it has run.
        """
        root = _usable(parsed, parsed.name)
        self._refuse_cycles(root, (root.name,), set())
        workflow = _Expansion(self).workflow(root, depth)
        report = parsed.report.copy()
        if workflow != root:
            report.positions = {}
        check_structure(workflow, self.config, report, earlier)
        check_agents(workflow, choice, self.catalog, report)
        check_runners(workflow, self.config, report, defaults=False)
        report.raise_errors(f"workflow {root.name!r}")
        text = parsed.text if workflow == root else to_text(workflow)
        expanded = parse(text).report
        expanded.raise_errors(f"workflow {root.name!r}, once expanded")
        known = {problem.message for problem in report.warnings}
        included = [replace(it, line=None) for it in expanded.warnings if it.message not in known]
        return Snapshot(workflow, text, [str(problem) for problem in (*report.warnings, *included)])

    def _refuse_cycles(self, workflow: Workflow, path: tuple[str, ...], cleared: set[str]) -> None:
        """Refuses a workflow that includes itself.

        This comes first, so that a cycle is never reported as too much depth.
        """
        for name in referenced(workflow):
            if name in path:
                raise InvalidError(f"workflow cycle: {' -> '.join((*path, name))}")
            if name not in cleared and len(path) < _LONGEST_CYCLE:
                if not self.registry.find(name):
                    raise InvalidError(f"in workflow {workflow.name!r}: {self.registry.not_found(name)}")
                self._refuse_cycles(_usable(self.named(name), name), (*path, name), cleared)
                cleared.add(name)


def includes(workflow: Workflow) -> list[str]:
    steps = walk(workflow.steps, lanes=True)
    return list(dict.fromkeys(step.workflow for step in steps if isinstance(step, IncludeStep)))


def referenced(workflow: Workflow) -> list[str]:
    fan_outs = (step for step in walk(workflow.steps, lanes=True) if isinstance(step, FanOutStep))
    lanes = (lane for step in fan_outs for lane in step.written_lanes)
    return includes(workflow) + [lane.workflow for lane in lanes if lane.workflow and not lane.resolved]


def _usable(parsed: Parsed, name: str) -> Workflow:
    parsed.report.raise_errors(f"workflow {name!r} is invalid" if name else "the workflow is invalid")
    assert parsed.workflow
    if not runs_here(parsed.workflow):
        platforms = ", ".join(parsed.workflow.platforms)
        raise InvalidError(f"workflow {name!r} is for the platforms {platforms}, and this host is {HOST_OS}")
    return parsed.workflow


@dataclass(frozen=True)
class _Place:
    """How far inside fan-outs and includes some steps are."""

    fan_out_depth: int
    via: tuple[Inclusion, ...] = ()

    def for_members(self) -> "_Place":
        """The place of a step's members. It has no include's guard, since the step itself has those."""
        return replace(self, via=tuple(replace(inclusion, if_=None) for inclusion in self.via))


class _Expansion:
    def __init__(self, expander: Expander) -> None:
        self._expander = expander
        self._config = expander.config
        self._lanes = self._steps = 0

    def workflow(self, workflow: Workflow, fan_out_depth: int) -> Workflow:
        return replace(workflow, steps=self._expand(workflow.steps, _Place(fan_out_depth)))

    def _expand(self, steps: tuple[Step, ...], place: _Place) -> tuple[Step, ...]:
        expanded: list[Step] = []
        for step in steps:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                message = f"once expanded, the workflow has more steps than the limit of {_MOST_STEPS}"
                raise InvalidError(message)
            if isinstance(step, IncludeStep):
                expanded += self._include(step, place)
                continue
            if isinstance(step, MachineStep) and any(it.kind == "include" for it in step.states):
                raise InvalidError(f"an include step cannot be a state of the machine {step.id!r}")
            if members(step):
                step = with_members(step, self._expand(members(step), place.for_members()))
            elif isinstance(step, FanOutStep):
                step = self._fan_out(step, place.for_members())
            expanded.append(replace(step, included=place.via + step.included))
        return tuple(expanded)

    def _include(self, step: IncludeStep, place: _Place) -> tuple[Step, ...]:
        if len(place.via) >= (limit := self._config.include.max_depth):
            raise InvalidError(f"including {step.workflow!r} nests deeper than include.max_depth ({limit})")
        other = self._named(step.workflow)
        inclusion = Inclusion(workflow=other.name, defaults=other.defaults, if_=step.if_)
        return self._expand(other.steps, replace(place, via=(*place.via, inclusion)))

    def _fan_out(self, step: FanOutStep, place: _Place) -> FanOutStep:
        max_depth, max_tasks = self._config.fan_out.max_depth, self._config.fan_out.max_tasks
        if place.fan_out_depth >= max_depth:
            raise InvalidError(f"step {step.id!r} fans out deeper than fan_out.max_depth ({max_depth})")
        self._lanes += len(step.written_lanes)
        if self._lanes > max_tasks:
            raise InvalidError(f"step {step.id!r} makes more lanes than fan_out.max_tasks ({max_tasks})")
        below = replace(place, fan_out_depth=place.fan_out_depth + 1)
        lanes = tuple(self._lane(lane, below) for lane in step.lanes)
        if resolver := step.merge.agent:
            resolver = replace(resolver, included=place.via + resolver.included)
        each = step.lane and self._lane(step.lane, below)
        return replace(step, lanes=lanes, lane=each, merge=replace(step.merge, agent=resolver))

    def _lane(self, lane: L, place: _Place) -> L:
        if not lane.workflow:
            return replace(lane, steps=self._expand(lane.steps, place))
        resolved = self.workflow(lane.resolved or self._named(lane.workflow), place.fan_out_depth)
        report = Report()
        check_structure(resolved, self._config, report)
        report.raise_errors(f"workflow {lane.workflow!r}, in lane {lane.id!r}")
        return replace(lane, resolved=resolved)

    def _named(self, name: str) -> Workflow:
        return _usable(self._expander.named(name), name)
