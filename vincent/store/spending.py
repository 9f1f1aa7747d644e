"""What attempts have used since a moment, and how their tasks have ended."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from vincent.store.database import Reader

Grouping = Literal["project", "agent", "model", "day"]
_KEYS: dict[Grouping, str] = {
    "project": "(SELECT name FROM projects WHERE id = project_id)",
    "agent": "agent",
    "model": "coalesce(nullif(model, ''), agent || ' (default)')",
    "day": "date(step_runs.started_at, 'localtime')",
}


@dataclass(frozen=True)
class Spent:
    """What one task's attempts used, under one key. The key is None for those that ran no agent."""

    key: str | None
    task_id: int
    cost_usd: float | None
    unpriced: bool
    input_tokens: int
    output_tokens: int
    worked_ms: int
    only_reviewed: bool


@dataclass(frozen=True)
class Ending:
    parent_task_id: int | None
    is_question: bool
    done: bool
    checks_passed: bool
    stumbled: bool  # An attempt failed, or a person had to ask for changes or for a repair.
    merged: bool
    lost: bool  # It is one of several tries, and has not won.


def since(db: Reader, moment: str, by: Grouping, project_id: int | None) -> list[Spent]:
    """A review's or a proof's own row waits for other rows, and one without a transcript ran nothing."""
    query = f"""
        SELECT {_KEYS[by]}, task_id, sum(cost_usd),
            max(agent IS NOT NULL AND cost_usd IS NULL AND pid IS NOT NULL AND step_runs.state != 'running'),
            coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0),
            coalesce(sum(max(duration_ms - input_wait_ms, 0)), 0), min(step_type = 'reviewer')
        FROM step_runs INDEXED BY step_runs_by_time CROSS JOIN tasks ON tasks.id = task_id
        WHERE step_runs.started_at >= ?1 AND transcript IS NOT NULL
            AND step_type NOT IN ('review', 'prove', 'pull_request') AND project_id = coalesce(?2, project_id)
        GROUP BY 1, 2"""
    return [Spent(*row) for row in db.execute(query, (moment, project_id))]


def cost_since(db: Reader, moment: str) -> float:
    query = "SELECT total(cost_usd) FROM step_runs INDEXED BY step_runs_by_time WHERE started_at >= ?"
    return float(db.execute(query, (moment,)).fetchone()[0])


def endings(db: Reader, task_ids: Collection[int]) -> dict[int, Ending]:
    """How these tasks, and those that they are lanes of, have ended so far."""
    query = """
        WITH RECURSIVE wanted(id) AS (
            SELECT value FROM json_each(?)
            UNION SELECT parent_task_id FROM wanted CROSS JOIN tasks USING (id) WHERE parent_task_id
        )
        SELECT id, parent_task_id, ask IS NOT NULL, coalesce(archived_from, state) = 'done',
            verification IS 'passed',
            EXISTS (SELECT 1 FROM step_runs WHERE task_id = tasks.id
                AND step_type NOT IN ('reviewer', 'trial') AND (
                state = 'failed' AND NOT passed AND failure_reason != 'merge_conflict'
                OR step_type = 'agent' AND (step_id GLOB '__*' OR step_index >= step_total))),
            merged IS NOT NULL,
            expendable AND NOT EXISTS (SELECT 1 FROM comparisons WHERE task_id = tasks.parent_task_id
                AND json_extract(ranked, '$.winner') = tasks.id)
        FROM wanted CROSS JOIN tasks USING (id)"""
    return {row[0]: Ending(*row[1:]) for row in db.execute(query, (json.dumps(list(task_ids)),))}
