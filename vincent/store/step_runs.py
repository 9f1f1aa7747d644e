"""Attempts at steps. Opening and closing one writes its event too."""

from vincent.model.errors import NotFoundError
from vincent.model.records import AgentChoice, StepRun, Usage
from vincent.model.states import RunState
from vincent.model.task import Task
from vincent.model.units import timestamp
from vincent.store import events
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table
from vincent.store.tasks import DESCENDANTS

_TABLE = Table("step_runs", StepRun)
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
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def last_message(db: Reader, task_id: int) -> str:
    """What the task's agents last said. A reviewer is none of them."""
    query = """SELECT result FROM step_runs WHERE task_id = ? AND step_type = 'agent' AND result != ''
        ORDER BY id DESC LIMIT 1"""
    row = db.execute(query, (task_id,)).fetchone()
    return str(row[0]) if row else ""


def open_gate_text(db: Reader, task_id: int) -> str:
    row = db.execute(
        "SELECT result_summary FROM step_runs WHERE state = 'running' AND task_id = ?", (task_id,)
    ).fetchone()
    return str(row[0]) if row else ""


def choice_of(db: Reader, run_id: int) -> AgentChoice:
    return AgentChoice(
        **db.execute("SELECT agent, model, effort FROM step_runs WHERE id = ?", (run_id,)).fetchone()
    )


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
    query = "SELECT max(attempt) FROM step_runs WHERE task_id = ? AND step_index = ? AND step_id = ?"
    return (db.execute(query, (task_id, step_index, step_id)).fetchone()[0] or 0) + 1


def used_by_tree(db: Reader, task_id: int) -> Usage:
    """What a task and all its lanes have used."""
    query = f"{_USAGE} AND task_id IN (SELECT ?1 UNION ALL SELECT id FROM ({DESCENDANTS}))"
    return Usage(*db.execute(query, (task_id,)).fetchone())


def used_by_run(db: Reader, run_id: int) -> Usage:
    return Usage(*db.execute(f"{_USAGE} AND id = ?", (run_id,)).fetchone())


def used_by_conversation(db: Reader, task_id: int, conversation_id: str) -> Usage:
    query = f"{_USAGE} AND task_id = ? AND conversation_id = ?"
    return Usage(*db.execute(query, (task_id, conversation_id)).fetchone())


def start(tx: Transaction, task: Task, **values: object) -> StepRun:
    row = {**values, "task_id": task.id, "state": RunState.RUNNING, "started_at": timestamp()}
    run = get(tx, task.id, _TABLE.insert(tx, row))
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
    run_id = _TABLE.insert(tx, {**values, "task_id": task.id, "state": state, "started_at": timestamp()})
    return finish(tx, task, run_id, state, **values, duration_ms=0)


def copy_results(tx: Transaction, run_ids: list[int], task_id: int) -> None:
    """Gives a fork what earlier steps came to, without their spending, transcripts or conversations."""
    columns = """step_index, step_id, step_name, step_type, iteration, loop_item, state, passed, exit_code,
        check_exit_code, failure_reason, failure_message, skip_reason, duration_ms, started_at, finished_at,
        result_cut, result_summary, result"""
    rows = f"SELECT ?, 1, {columns} FROM step_runs WHERE id = ?"
    tx.executemany(
        f"INSERT INTO step_runs (task_id, attempt, {columns}) {rows}", [(task_id, it) for it in run_ids]
    )


def update(tx: Transaction, run_id: int, **changes: object) -> None:
    _TABLE.update(tx, run_id, changes)


def set_status(tx: Transaction, task: Task, run: StepRun, message: str) -> None:
    query = "UPDATE step_runs SET status_message = ?1 WHERE id = ?2 AND status_message IS NOT ?1"
    if tx.execute(query, (message or None, run.id)).rowcount:
        payload: dict[str, object] = {"task_id": task.id, "step_id": run.step_id, "message": message}
        events.append_for(tx, task, "task.status_changed", payload)


def _about(run: StepRun) -> dict[str, object]:
    return {"step_id": run.step_id, "step_index": run.step_index, "attempt": run.attempt, "run_id": run.id}
