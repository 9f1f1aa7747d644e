"""The checkpoints of each task."""

import json
from collections.abc import Collection, Iterable

from vincent.model.evidence import Checkpoint
from vincent.model.units import timestamp
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("checkpoints", Checkpoint)


def of_task(db: Reader, task_id: int) -> list[Checkpoint]:
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def get(db: Reader, checkpoint_id: int) -> Checkpoint:
    return _TABLE.all(db, "WHERE id = ?", checkpoint_id)[0]


def latest(db: Reader, task_id: int) -> Checkpoint | None:
    return _TABLE.first(db, "WHERE task_id = ? ORDER BY id DESC", task_id)


def kept_by_project(db: Reader, task_ids: Collection[int]) -> dict[str, list[Checkpoint]]:
    """These tasks' kept checkpoints, by the path of the repository that holds their refs."""
    owners = "SELECT tasks.id, path FROM tasks JOIN projects ON projects.id = project_id"
    paths = {task_id: path for task_id, path in db.execute(owners) if task_id in task_ids}
    found: dict[str, list[Checkpoint]] = {}
    clause = "WHERE kept AND task_id IN (SELECT value FROM json_each(?))"
    for checkpoint in _TABLE.all(db, clause, json.dumps(list(paths))):
        found.setdefault(paths[checkpoint.task_id], []).append(checkpoint)
    return found


def insert(tx: Transaction, **values: object) -> Checkpoint:
    return get(tx, _TABLE.insert(tx, {**values, "created_at": timestamp()}))


def repeat(tx: Transaction, earlier: Checkpoint, run_id: int | None = None) -> Checkpoint:
    """Makes its content the task's latest again, in a row that is not listed."""
    return insert(tx, **vars(earlier) | {"id": None, "reason": Checkpoint.UNLISTED, "run_id": run_id})


def mark_gone(tx: Transaction, gone: Iterable[Checkpoint]) -> None:
    """Marks checkpoints whose refs are deleted. The rows stay, since a receipt names their trees."""
    tx.executemany("UPDATE checkpoints SET kept = 0 WHERE id = ?", [(it.id,) for it in gone])
