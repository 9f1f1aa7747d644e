"""Works out what is left of a task's budget, and which agents a cap cannot hold."""

from collections.abc import Iterator
from typing import TypeVar

from vincent.agents.adapter import Adapter
from vincent.agents.catalog import Catalog
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice
from vincent.model.task import Budget, Task
from vincent.settings.config import Config
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.resolution import lane_choice, lane_workflow, resolve
from vincent.workflow.schema import AgentStep, FanOutStep, Workflow, reviewers_of, walk

Amount = TypeVar("Amount", int, float)

NOTHING = 1e-9  # Dollars. Less than this is rounding.


def dollars_left(db: Reader, task_id: int, config: Config) -> float | None:
    """The dollars left under the tightest cap on the task or its ancestors. Raises once any cap is spent."""
    return min(remainders(db, task_id, config).values(), default=None)


def remainders(db: Reader, task_id: int, config: Config) -> dict[int, float]:
    """The dollars left under each cap on the task or its ancestors, by the task that has the cap."""
    task = tasks.get(db, task_id)
    left = {}
    for owner in (task, *tasks.ancestors(db, task)):
        used = step_runs.used_by_tree(db, owner.id)
        tokens, cost = used.input_tokens + used.output_tokens, used.cost_usd or 0
        if (most := _tightest(owner.budget.max_tokens, config.max_task_tokens)) and tokens >= most:
            raise _spent(owner, f"{tokens} tokens", str(most))
        if cap := _tightest(owner.budget.max_cost_usd, config.max_task_cost_usd):
            if cost >= cap - NOTHING:
                raise _spent(owner, f"${cost:g}", f"${cap:g}")
            left[owner.id] = cap - cost
    return left


def tokens_left(db: Reader, task_id: int, config: Config) -> int | None:
    """The tokens left under the tightest cap on the task or its ancestors."""
    task, left = tasks.get(db, task_id), []
    for owner in (task, *tasks.ancestors(db, task)):
        if most := _tightest(owner.budget.max_tokens, config.max_task_tokens):
            used = step_runs.used_by_tree(db, owner.id)
            left.append(max(most - used.input_tokens - used.output_tokens, 0))
    return min(left, default=None)


def caps_over(db: Reader, task: Task) -> Budget:
    """The tightest caps on a task or on those that it is a lane of."""
    budgets = [owner.budget for owner in (task, *tasks.ancestors(db, task))]
    return Budget(
        _tightest(*(it.max_cost_usd for it in budgets)), _tightest(*(it.max_tokens for it in budgets))
    )


def unpriced_warning(agent: str, adapter: Adapter) -> str:
    instead = "; see --max-tokens" if adapter.may_report_tokens else ""
    return f"{agent} reports no price, so its use does not count against --max-cost{instead}"


def cap_warnings(caps: Budget, workflow: Workflow, choice: AgentChoice, catalog: Catalog) -> list[str]:
    """A warning for each of the workflow's agents that these caps cannot hold."""
    agents = {it.name: it.adapter for it in catalog.agents()}
    warnings: list[str | None] = []
    for name, model in agents_of(workflow, choice, catalog):
        if not (adapter := agents.get(name)):
            continue
        if caps.max_cost_usd and adapter.may_report_a_price:
            warnings.append(adapter.unpriced_warning(catalog.config, model))
        elif caps.max_cost_usd:
            warnings.append(unpriced_warning(name, adapter))
        if caps.max_tokens and not adapter.may_report_tokens:
            warnings.append(f"{name} reports no tokens, so its use does not count against --max-tokens")
    return list(dict.fromkeys(filter(None, warnings)))


def agents_of(workflow: Workflow, choice: AgentChoice, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Each agent that the workflow runs, with its model."""
    for step in walk(workflow.steps):
        for asked in (step,) if isinstance(step, AgentStep) else reviewers_of(step):
            resolved = resolve(asked, choice, workflow, catalog)
            yield resolved.agent.value, resolved.model.value
        if isinstance(step, FanOutStep):
            for lane in step.written_lanes:
                chosen = lane_choice(lane, step, choice, workflow, catalog)
                yield from agents_of(lane_workflow(lane, step, workflow), chosen, catalog)


def _tightest(*caps: Amount | None) -> Amount | None:
    return min(filter(None, caps), default=None)


def _spent(owner: Task, used: str, cap: str) -> ReasonedError:
    return ReasonedError(Reason.COST_LIMIT, f"task {owner.id} has used {used}, and its cap is {cap}")
