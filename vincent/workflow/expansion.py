"""Makes a workflow self-contained, so that later edits to other files never reach a task."""

from dataclasses import dataclass, replace

from vincent.model.errors import InvalidError
from vincent.model.records import AgentChoice
from vincent.model.report import Report
from vincent.settings.config import Config
from vincent.workflow.context import HOST_OS, runs_here
from vincent.workflow.loading import Parsed, parse, to_text
from vincent.workflow.registry import Registry
from vincent.workflow.resolution import Catalog, check_agents
from vincent.workflow.schema import FanOutStep, GroupStep, IncludeStep, Inclusion, Lane, Step, Workflow, walk
from vincent.workflow.structure import check_structure

_MOST_STEPS = 5000


@dataclass(frozen=True)
class Snapshot:
    workflow: Workflow
    text: str
    warnings: list[str]


@dataclass(frozen=True)
class Expander:
    """Raises InvalidError, naming the culprit, for a workflow that a task cannot run."""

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
        """`depth` is how many fan-outs the task is already below, and `earlier` the steps that it has run."""
        root = _usable(parsed)
        self._refuse_cycles(root, (root.name,), set())
        workflow = _Expansion(self).workflow(root, depth, included=0)
        report = parsed.report.copy()
        if workflow != root:
            report.positions = {}
        check_structure(workflow, self.config, report, earlier)
        check_agents(workflow, choice, self.catalog, report)
        report.raise_errors(f"workflow {root.name!r}")
        text = parsed.text if workflow == root else to_text(workflow)
        parse(text).report.raise_errors(f"workflow {root.name!r}, once expanded")
        return Snapshot(workflow, text, [str(problem) for problem in report.warnings])

    def _refuse_cycles(self, workflow: Workflow, path: tuple[str, ...], cleared: set[str]) -> None:
        """Comes first, so that a cycle is never reported as too much depth."""
        for name in referenced(workflow):
            if name in path:
                raise InvalidError(f"workflow cycle: {' -> '.join((*path, name))}")
            if name not in cleared and len(path) < 100:
                if not self.registry.find(name):
                    raise InvalidError(f"in workflow {workflow.name!r}: {self.registry.not_found(name)}")
                self._refuse_cycles(_usable(self.named(name), name), (*path, name), cleared)
                cleared.add(name)


def includes(workflow: Workflow) -> list[str]:
    steps = walk(workflow.steps, lanes=True)
    return list(dict.fromkeys(step.workflow for step in steps if isinstance(step, IncludeStep)))


def referenced(workflow: Workflow) -> list[str]:
    fan_outs = (step for step in walk(workflow.steps, lanes=True) if isinstance(step, FanOutStep))
    lanes = (lane for step in fan_outs for lane in step.lanes)
    return includes(workflow) + [lane.workflow for lane in lanes if lane.workflow and not lane.resolved]


def _usable(parsed: Parsed, name: str = "") -> Workflow:
    name = name or (parsed.workflow.name if parsed.workflow else "")
    parsed.report.raise_errors(f"workflow {name!r} is invalid" if name else "the workflow is invalid")
    assert parsed.workflow
    if not runs_here(parsed.workflow):
        platforms = ", ".join(parsed.workflow.platforms)
        raise InvalidError(f"workflow {name!r} is for the platforms {platforms}, and this host is {HOST_OS}")
    return parsed.workflow


class _Expansion:
    def __init__(self, expander: Expander) -> None:
        self._expander = expander
        self._config = expander.config
        self._lanes = self._steps = 0

    def workflow(self, workflow: Workflow, depth: int, included: int) -> Workflow:
        return replace(workflow, steps=self._expand(workflow.steps, depth, included, ()))

    def _expand(
        self, steps: tuple[Step, ...], depth: int, included: int, via: tuple[Inclusion, ...]
    ) -> tuple[Step, ...]:
        expanded: list[Step] = []
        for step in steps:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise InvalidError(
                    f"once expanded, the workflow has more steps than the limit of {_MOST_STEPS}"
                )
            if isinstance(step, IncludeStep):
                expanded += self._include(step, depth, included, via)
                continue
            # A guard on an include decides the steps that it brings, and so their members too.
            inner = tuple(replace(inclusion, if_=None) for inclusion in via)
            if isinstance(step, GroupStep):
                step = replace(step, steps=self._expand(step.steps, depth, included, inner))
            elif isinstance(step, FanOutStep):
                lanes = tuple(self._lane(lane, step, depth + 1, included, inner) for lane in step.lanes)
                resolver = step.merge.agent and replace(
                    step.merge.agent, included=inner + step.merge.agent.included
                )
                step = replace(step, lanes=lanes, merge=replace(step.merge, agent=resolver))
            expanded.append(replace(step, included=via + step.included))
        return tuple(expanded)

    def _include(
        self, step: IncludeStep, depth: int, included: int, via: tuple[Inclusion, ...]
    ) -> tuple[Step, ...]:
        if included >= (limit := self._config.include.max_depth):
            raise InvalidError(f"including {step.workflow!r} nests deeper than include.max_depth ({limit})")
        other = _usable(self._expander.named(step.workflow), step.workflow)
        inclusion = Inclusion(workflow=other.name, defaults=other.defaults, if_=step.if_)
        return self._expand(other.steps, depth, included + 1, (*via, inclusion))

    def _lane(
        self, lane: Lane, step: FanOutStep, depth: int, included: int, via: tuple[Inclusion, ...]
    ) -> Lane:
        limits = self._config.fan_out
        self._lanes += 1
        if depth > limits.max_depth:
            raise InvalidError(
                f"step {step.id!r} fans out deeper than fan_out.max_depth ({limits.max_depth})"
            )
        if self._lanes > limits.max_tasks:
            raise InvalidError(
                f"step {step.id!r} makes more lanes than fan_out.max_tasks ({limits.max_tasks})"
            )
        if not lane.workflow:
            return replace(lane, steps=self._expand(lane.steps, depth, included, via))
        resolved = self.workflow(
            lane.resolved or _usable(self._expander.named(lane.workflow), lane.workflow), depth, 0
        )
        report = Report()
        check_structure(resolved, self._config, report)
        report.raise_errors(f"workflow {lane.workflow!r}, in lane {lane.id!r}")
        return replace(lane, resolved=resolved)
