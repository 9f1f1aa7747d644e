"""Adds up what was used since a moment, and what came of it, by project, agent, model or day."""

from collections.abc import Mapping, Sequence

from vincent.model.replies.overview import UsageReply, UsageRow
from vincent.store import spending
from vincent.store.database import Reader
from vincent.store.spending import Ending, Grouping, Spent


def usage(db: Reader, since: str, by: Grouping, project_id: int | None) -> UsageReply:
    spent = spending.since(db, since, by, project_id)
    endings = spending.endings(db, {it.task_id for it in spent})
    groups: dict[str, list[Spent]] = {}
    for it in spent:
        if it.key is not None:
            groups.setdefault(it.key, []).append(it)
    rows = [
        _row(key, group, endings, lanes_apart=by in ("agent", "model"))
        for key, group in sorted(groups.items())
    ]
    if by != "day":
        rows.sort(key=lambda row: (-(row["cost_usd"] or 0), -row["tasks"]))
    return {"since": since, "by": by, "rows": rows, "total": _row("total", spent, endings, lanes_apart=False)}


def _row(key: str, spent: Sequence[Spent], endings: Mapping[int, Ending], *, lanes_apart: bool) -> UsageRow:
    """One row. With `lanes_apart` each lane counts as a task, so that no agent gets another's credit."""
    costs = [it.cost_usd for it in spent if it.cost_usd is not None]
    chains = [
        _with_ancestors(it.task_id, endings)
        for it in spent
        if not (it.only_reviewed or endings[it.task_id].is_question)
    ]
    counted = {chain[0] if lanes_apart else chain[-1] for chain in chains}
    stumbled = {
        it for chain in chains if endings[chain[0]].stumbled and not endings[chain[0]].lost for it in chain
    }
    return {
        "key": key,
        "cost_usd": round(sum(costs), 9) if costs else None,
        "cost_partial": any(it.unpriced for it in spent),
        "input_tokens": sum(it.input_tokens for it in spent),
        "output_tokens": sum(it.output_tokens for it in spent),
        "worked_ms": sum(it.worked_ms for it in spent),
        "tasks": len(counted),
        "passed_first_time": sum(_passed_at_once(endings[it]) and it not in stumbled for it in counted),
        "merged": sum(
            _has_landed([endings[it] for it in _with_ancestors(task_id, endings)]) for task_id in counted
        ),
    }


def _with_ancestors(task_id: int, endings: Mapping[int, Ending]) -> list[int]:
    """The task, and then those that it is a lane of."""
    chain = [task_id]
    while parent := endings[chain[-1]].parent_task_id:
        chain.append(parent)
    return chain


def _passed_at_once(ending: Ending) -> bool:
    return bool(ending.done and ending.checks_passed and not ending.stumbled)


def _has_landed(chain: Sequence[Ending]) -> bool:
    return bool(chain[-1].merged) and all(it.done and not it.lost for it in chain[:-1])
