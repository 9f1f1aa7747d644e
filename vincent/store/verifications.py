"""Each run of a check, with the trees that it saw."""

import time
from collections.abc import Iterable
from dataclasses import replace

from vincent.model.evidence import Checkpoint, Invocation, Verification
from vincent.model.units import timestamp
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table, encode

_TABLE = Table("verifications", Verification, {Verification: {"key": "slot"}})


def of_task(db: Reader, task_id: int) -> list[Verification]:
    """The runs of the task's checks. Of those that a machine repeats, only the latest are among them."""
    clause = "INDEXED BY verifications_current WHERE task_id = ? AND NOT superseded ORDER BY id"
    return _TABLE.all(db, clause, task_id)


def ever_of_task(db: Reader, task_id: int) -> list[Verification]:
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def latest_of(db: Reader, task_id: int, check: Invocation) -> Verification | None:
    """The last run of one command that ended by itself."""
    clause = """WHERE task_id = ?1 AND json_remove(invocation, '$.timeout') = json_remove(?2, '$.timeout')
        AND outcome != 'interrupted' AND NOT withdrawn ORDER BY id DESC"""
    return _TABLE.first(db, clause, task_id, encode(check))


def withdraw(tx: Transaction, task_id: int, after: Checkpoint) -> None:
    """Sets aside the runs since a checkpoint that the task has gone back to, unless they saw its content."""
    since = "task_id = ? AND run_id >= ? AND tree_before != ?"
    tx.execute(f"UPDATE verifications SET withdrawn = 1 WHERE {since}", (task_id, after.run_id, after.tree))


def withdraw_run(tx: Transaction, task_id: int, run_id: int) -> None:
    tx.execute("UPDATE verifications SET withdrawn = 1 WHERE task_id = ? AND run_id = ?", (task_id, run_id))


def adopt(tx: Transaction, runs: Iterable[Verification], task_id: int, run_id: int) -> None:
    """Gives a task the checks of another whose work it now has. Each names its tree, so it stays true."""
    for run in runs:
        adopted = replace(run, task_id=task_id, run_id=run_id, key=f"task {run.task_id}/{run.key}")
        _TABLE.insert(tx, _TABLE.columns_of(adopted) | {"id": None})


def insert(tx: Transaction, key: str, duration_s: float, **values: object) -> None:
    """Records a run that has just finished."""
    times = {"started_at": timestamp(time.time() - duration_s), "finished_at": timestamp()}
    _TABLE.insert(tx, {**values, **times, "slot": key, "duration_s": duration_s})
