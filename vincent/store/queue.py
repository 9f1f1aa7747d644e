"""The scheduler's questions about tasks that wait."""

import json
from collections.abc import Collection, Iterable

from vincent.model.reasons import QueuedReason
from vincent.model.states import SETTLED
from vincent.model.task import Task
from vincent.store.database import Reader, Transaction
from vincent.store.table import words
from vincent.store.tasks import TABLE

_FIRST_PORT = 20000
_PORTS_PER_TASK = 10
_PORT_COUNT = 65536


def next_admissible(
    db: Reader, now: float, full_projects: Collection[int], busy: Collection[int]
) -> Task | None:
    return TABLE.first(
        db,
        """INDEXED BY tasks_queued
           WHERE state = 'queued' AND NOT awaits_dependencies AND coalesce(admit_not_before, 0) <= ?
           AND (coalesce(queued_reason, '') NOT IN ('pull_request', 'waiting') OR admit_not_before NOTNULL)
           AND project_id NOT IN (SELECT value FROM json_each(?))
           AND id NOT IN (SELECT value FROM json_each(?))
           ORDER BY priority DESC, id""",
        now,
        json.dumps(list(full_projects)),
        json.dumps(list(busy)),
    )


def next_due(db: Reader, now: float) -> float | None:
    query = "SELECT min(admit_not_before) FROM tasks WHERE admit_not_before > ?"
    due: float | None = db.execute(query, (now,)).fetchone()[0]
    return due


def waits(db: Reader, now: float) -> list[tuple[int, int, float]]:
    """Each task that waits for a time to come: its id, when its row was written, and that time."""
    written = "CAST(strftime('%s', updated_at) AS INTEGER)"
    query = f"SELECT id, {written}, admit_not_before FROM tasks WHERE admit_not_before > ?"
    return db.execute(query, (now,)).fetchall()


def held_by_the_daily_budget(db: Reader) -> list[Task]:
    return TABLE.all(db, "INDEXED BY tasks_over_the_daily_budget WHERE queued_reason = 'daily_budget'")


def ready_to_join(db: Reader) -> list[Task]:
    return TABLE.all(
        db,
        f"""WHERE state = 'awaiting_children' AND NOT EXISTS (
            SELECT 1 FROM tasks lane
            WHERE lane.parent_task_id = tasks.id AND +lane.state NOT IN {words(SETTLED)})""",
    )


def with_decided_dependencies(db: Reader) -> list[Task]:
    """Held tasks whose dependencies have all settled, or of which one is aborted or deleted."""
    of_task = "SELECT 1 FROM dependencies LEFT JOIN tasks dep ON dep.id = after_id WHERE task_id = tasks.id"
    return TABLE.all(
        db,
        f"""INDEXED BY tasks_held_back WHERE awaits_dependencies AND state = 'queued' AND (
            NOT EXISTS ({of_task} AND dep.state NOT IN {words(SETTLED)})
            OR EXISTS ({of_task} AND coalesce(dep.archived_from, dep.state, 'aborted') = 'aborted'))""",
    )


def dependencies(db: Reader, task_id: int) -> dict[int, Task | None]:
    """The tasks that it waits for, by id. None stands for one that was deleted with its project."""
    rows = db.execute("SELECT after_id FROM dependencies WHERE task_id = ?", (task_id,)).fetchall()
    return {after_id: TABLE.first(db, "WHERE id = ?", after_id) for (after_id,) in rows}


def stacked_on(db: Reader, task: Task) -> list[Task]:
    """The tasks whose work its branch starts from, the nearest first."""
    chain = [task]
    while chain[-1].stack and (below := next(iter(dependencies(db, chain[-1].id).values()), None)):
        chain.append(below)
    return chain[1:]


def failed_dependencies(db: Reader, task_id: int) -> list[int]:
    found = dependencies(db, task_id).items()
    return [other for other, task in found if not task or (task.state in SETTLED and not task.succeeded)]


def drop_dependencies(tx: Transaction, task_id: int) -> None:
    tx.execute("DELETE FROM dependencies WHERE task_id = ?", (task_id,))


def add_dependencies(tx: Transaction, task_id: int, after: Iterable[int]) -> None:
    tx.executemany("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", [(task_id, other) for other in after])


def drop_failed_dependencies(tx: Transaction, task_id: int) -> None:
    failed = [(task_id, other) for other in failed_dependencies(tx, task_id)]
    tx.executemany("DELETE FROM dependencies WHERE task_id = ? AND after_id = ?", failed)


def note_low_disk(tx: Transaction, low: bool) -> None:
    before, after = (None, QueuedReason.DISK_LOW) if low else (QueuedReason.DISK_LOW, None)
    tx.execute(
        "UPDATE tasks SET queued_reason = ? WHERE state = 'queued' AND queued_reason IS ?", (after, before)
    )


def free_port(db: Reader, reserved: Collection[int]) -> int | None:
    """The first of ten ports that no task has, and that are not `reserved`."""
    port, of_tasks = _FIRST_PORT, db.execute("SELECT port FROM tasks WHERE port IS NOT NULL").fetchall()
    for taken in sorted({*reserved, *(it for (it,) in of_tasks)}):
        if taken != port:
            break
        port += _PORTS_PER_TASK
    return port if port + _PORTS_PER_TASK <= _PORT_COUNT else None
