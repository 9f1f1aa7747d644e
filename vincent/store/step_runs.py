"""Attempts at steps. Opening and closing one writes its event too."""

from collections.abc import Mapping
from typing import Any

from vincent.model.errors import NotFoundError
from vincent.model.records import AgentChoice, StepRun, Usage
from vincent.model.states import RunState
from vincent.model.task import Task
from vincent.model.units import timestamp
from vincent.store import events, visits
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table
from vincent.store.tasks import DESCENDANTS

_TABLE = Table("step_runs", StepRun)
_OF_THE_WORKTREE = ("__setup", "__rebuild", "__restore", "__needs")
_USAGE = """SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0),
    coalesce(sum(cache_read_tokens), 0), coalesce(sum(cache_write_tokens), 0), sum(cost_usd)
    FROM step_runs WHERE agent IS NOT NULL"""
# For a row of `tasks`: the run of its open gate, or the run that blocks it. Where no run caused the block
# it is the newest, or 0, which tells a repeated skip apart.
WAITING_ID = """CASE state
    WHEN 'awaiting_gate' THEN (SELECT min(id) FROM step_runs WHERE task_id = tasks.id AND state = 'running')
    WHEN 'blocked' THEN coalesce(blocked_run_id, (SELECT max(id) FROM step_runs WHERE task_id = tasks.id), 0)
    END"""


def get(db: Reader, task_id: int, run_id: int) -> StepRun:
    if run := _TABLE.first(db, "WHERE id = ? AND task_id = ?", run_id, task_id):
        return run
    raise NotFoundError(f"task {task_id} has no step run {run_id}; `vincent task show {task_id}` lists them")


def of_task(db: Reader, task_id: int) -> list[StepRun]:
    """The task's runs, without those that a machine's later visits have superseded."""
    clause = "INDEXED BY step_runs_current WHERE task_id = ? AND NOT superseded ORDER BY id"
    return _TABLE.all(db, clause, task_id)


def ever_of_task(db: Reader, task_id: int) -> list[StepRun]:
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def notifications(db: Reader, task_id: int, limit: int) -> list[tuple[str, str, str, str]]:
    """The time, the step, the message and the level of the latest `notify` steps, the oldest first."""
    query = """SELECT finished_at, step_id, result, json_extract(output, '$.level')
        FROM step_runs INDEXED BY step_runs_that_notify
        WHERE task_id = ? AND step_type = 'notify' AND state = 'succeeded' ORDER BY id DESC LIMIT ?"""
    return db.execute(query, (task_id, limit)).fetchall()[::-1]


def last_message(db: Reader, task_id: int) -> str:
    """What the task's agents last said. A reviewer is none of them."""
    query = """SELECT result FROM step_runs INDEXED BY step_runs_that_answer
        WHERE task_id = ? AND step_type = 'agent' AND result != '' ORDER BY id DESC LIMIT 1"""
    row = db.execute(query, (task_id,)).fetchone()
    return str(row[0]) if row else ""


def open_gate_text(db: Reader, task_id: int) -> str:
    query = "SELECT result_summary FROM step_runs WHERE state = 'running' AND task_id = ?"
    row = db.execute(query, (task_id,)).fetchone()
    return str(row[0]) if row else ""


def choice_of(db: Reader, run_id: int) -> AgentChoice:
    row = db.execute("SELECT agent, model, effort FROM step_runs WHERE id = ?", (run_id,)).fetchone()
    return AgentChoice(**row)


def still_open(db: Reader, task_id: int) -> list[StepRun]:
    return _TABLE.all(db, "WHERE state = 'running' AND task_id = ? ORDER BY id", task_id)


def waiting_id(db: Reader, task_id: int) -> int | None:
    """The run of the gate or the block that the task waits at."""
    run_id: int | None = db.execute(f"SELECT {WAITING_ID} FROM tasks WHERE id = ?", (task_id,)).fetchone()[0]
    return run_id


def tasks_with_open_runs(db: Reader) -> list[int]:
    return [row[0] for row in db.execute("SELECT DISTINCT task_id FROM step_runs WHERE state = 'running'")]


def newest_id(db: Reader, task_id: int) -> int:
    return db.execute("SELECT max(id) FROM step_runs WHERE task_id = ?", (task_id,)).fetchone()[0] or 0


def next_attempt(db: Reader, task_id: int, step_index: int, step_id: str) -> int:
    visit = visits.open_at(db, task_id, step_index)
    query = """SELECT max(attempt) FROM step_runs
        WHERE task_id = ? AND step_index = ? AND step_id = ? AND visit IN (0, ?)"""
    return (db.execute(query, (task_id, step_index, step_id, visit and visit.number)).fetchone()[0] or 0) + 1


def used_by_tree(db: Reader, task_id: int) -> Usage:
    """What a task and all its lanes have used."""
    query = f"{_USAGE} AND task_id IN (SELECT ?1 UNION ALL SELECT id FROM ({DESCENDANTS}))"
    return Usage(*db.execute(query, (task_id,)).fetchone())


def used_in_visits(db: Reader, task_id: int, step_index: int) -> tuple[Usage, bool]:
    """What the states of the machine at this step have used, and whether any of that has no price."""
    where = "AND task_id = ? AND step_index = ? AND +visit > 0"
    unpriced = f"""SELECT 1 FROM step_runs WHERE agent IS NOT NULL {where}
        AND cost_usd IS NULL AND pid IS NOT NULL AND state != 'running'"""
    used = Usage(*db.execute(f"{_USAGE} {where}", (task_id, step_index)).fetchone())
    return used, db.execute(unpriced, (task_id, step_index)).fetchone() is not None


def used_by_run(db: Reader, run_id: int) -> Usage:
    return Usage(*db.execute(f"{_USAGE} AND id = ?", (run_id,)).fetchone())


def used_by_conversation(db: Reader, task_id: int, conversation_id: str) -> Usage:
    query = f"{_USAGE} AND task_id = ? AND conversation_id = ?"
    return Usage(*db.execute(query, (task_id, conversation_id)).fetchone())


def start(tx: Transaction, task: Task, **values: object) -> StepRun:
    run = get(tx, task.id, _insert(tx, task, RunState.RUNNING, values))
    events.append_for(tx, task, "step.started", _about(run) | {"step_type": run.step_type})
    return run


def finish(tx: Transaction, task: Task, run_id: int, state: RunState, **values: object) -> StepRun:
    _TABLE.update(tx, run_id, {**values, "state": state, "finished_at": timestamp()})
    if "duration_ms" not in values:
        elapsed = "max(0, strftime('%s', finished_at) - strftime('%s', started_at)) * 1000"
        tx.execute(f"UPDATE step_runs SET duration_ms = {elapsed} WHERE id = ?", (run_id,))
    run = get(tx, task.id, run_id)
    payload = _about(run) | {"state": state, "failure_reason": run.failure_reason}
    if skip_reason := values.get("skip_reason"):
        payload["skip_reason"] = skip_reason
    events.append_for(tx, task, "step.finished", payload)
    return run


def record(tx: Transaction, task: Task, state: RunState, **values: object) -> StepRun:
    """A row for something that took no time, such as a skip."""
    return finish(tx, task, _insert(tx, task, state, values), state, **{"duration_ms": 0, **values})


def copy_results(tx: Transaction, run_ids: list[int], task_id: int) -> None:
    """Gives a fork what earlier steps came to, without their spending, transcripts or conversations."""
    columns = """step_index, step_id, step_name, step_type, iteration, loop_item, state, passed, exit_code,
        check_exit_code, failure_reason, failure_message, skip_reason, duration_ms, started_at, finished_at,
        result_cut, result_summary, result, output, visit"""
    rows = f"SELECT ?, 1, {columns} FROM step_runs WHERE id = ?"
    tx.executemany(
        f"INSERT INTO step_runs (task_id, attempt, {columns}) {rows}", [(task_id, it) for it in run_ids]
    )


def record_recovery(tx: Transaction, task: Task, name: str, summary: str) -> None:
    """A row that tells of something which vincent has put right by itself."""
    row = {"step_index": 0, "step_id": f"__{name}", "step_name": name, "step_type": "command"}
    attempt = next_attempt(tx, task.id, 0, f"__{name}")
    record(tx, task, RunState.SUCCEEDED, **row, attempt=attempt, passed=True, result_summary=summary)


def update(tx: Transaction, run_id: int, **changes: object) -> None:
    _TABLE.update(tx, run_id, changes)


def set_status(tx: Transaction, task: Task, run: StepRun, message: str) -> None:
    query = "UPDATE step_runs SET status_message = ?1 WHERE id = ?2 AND status_message IS NOT ?1"
    if tx.execute(query, (message or None, run.id)).rowcount:
        payload: dict[str, object] = {"task_id": task.id, "step_id": run.step_id, "message": message}
        events.append_for(tx, task, "task.status_changed", payload)


def _insert(tx: Transaction, task: Task, state: RunState, values: Mapping[str, Any]) -> int:
    """Writes a row, in the visit that is under way. A machine's own rows and a worktree's are in none."""
    lasting = values["step_type"] == "machine" or values["step_id"] in _OF_THE_WORKTREE
    visit = None if lasting else visits.open_at(tx, task.id, values["step_index"])
    row = {"started_at": timestamp(), **values, "task_id": task.id, "state": state}
    return _TABLE.insert(tx, row | {"visit": visit.number if visit else 0})


def _about(run: StepRun) -> dict[str, object]:
    return {"step_id": run.step_id, "step_index": run.step_index, "attempt": run.attempt, "run_id": run.id}
