"""Messages for a task's agents. One stays until a step that was given it has succeeded."""

from collections.abc import Iterable

from vincent.model.records import Steer, SteerKind
from vincent.store import step_runs
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table, words

_TABLE = Table("steers", Steer)


def add(tx: Transaction, task_id: int, text: str, kind: SteerKind = SteerKind.STEER) -> int:
    after = step_runs.newest_id(tx, task_id)
    return _TABLE.insert(tx, {"task_id": task_id, "text": text, "kind": kind, "after_run_id": after})


def of_task(db: Reader, task_id: int, *kinds: SteerKind) -> list[Steer]:
    return _TABLE.all(db, f"WHERE task_id = ? AND kind IN {words(kinds or SteerKind)} ORDER BY id", task_id)


def pending(db: Reader, task_id: int) -> dict[int, str]:
    """What the next agent is to be told, by id: a person's words, and then what vincent adds."""
    found = of_task(db, task_id, SteerKind.STEER, SteerKind.REVISION) + of_task(db, task_id, SteerKind.NOTICE)
    return {it.id: it.text for it in found}


def revisions(db: Reader, task_id: int) -> list[Steer]:
    return of_task(db, task_id, SteerKind.REVISION)


def relabel(tx: Transaction, task_id: int, old: SteerKind, new: SteerKind) -> None:
    query = "UPDATE steers SET kind = ?, after_run_id = ? WHERE task_id = ? AND kind = ?"
    tx.execute(query, (new, step_runs.newest_id(tx, task_id), task_id, old))


def remove(tx: Transaction, ids: Iterable[int]) -> None:
    tx.executemany("DELETE FROM steers WHERE id = ?", [(steer_id,) for steer_id in ids])
