"""Triggers, their firings, and the issues and lines that they have met."""

import time
from collections.abc import Mapping

from vincent.model.errors import NotFoundError
from vincent.model.replies.triggers import FiringOutcome
from vincent.model.task import Task
from vincent.model.triggers import MOST_FAILURES, Firing, Trigger
from vincent.model.units import timestamp
from vincent.store import events, tasks
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

KEPT_FIRINGS = 200
_TABLE = Table("triggers", Trigger)
_FIRINGS = Table("firings", Firing)


def get(db: Reader, trigger_id: int) -> Trigger:
    if trigger := find(db, trigger_id):
        return trigger
    raise NotFoundError(f"trigger {trigger_id} not found; `vincent trigger ls` lists them")


def find(db: Reader, trigger_id: int) -> Trigger | None:
    return _TABLE.first(db, "WHERE id = ?", trigger_id)


def named(db: Reader, project_id: int, name: str) -> Trigger | None:
    return _TABLE.first(db, "WHERE project_id = ? AND name = ?", project_id, name)


def every(db: Reader, project_id: int | None = None) -> list[Trigger]:
    return _TABLE.all(db, "WHERE project_id = coalesce(?, project_id) ORDER BY id", project_id)


def clocks(db: Reader) -> list[tuple[int, float, float, bool]]:
    """Each enabled trigger's id, when it is due, when that was set, and whether it polls. Soonest first."""
    polls = "coalesce(json_type(settings, '$.issues'), json_type(settings, '$.command')) IS NOT NULL"
    query = f"SELECT id, due_at, due_set_at, {polls} FROM triggers WHERE due_at IS NOT NULL ORDER BY due_at"
    return db.execute(query).fetchall()


def with_processes(db: Reader) -> list[Trigger]:
    return _TABLE.all(db, "WHERE marker IS NOT NULL")


def insert(tx: Transaction, values: Mapping[str, object]) -> Trigger:
    now = timestamp()
    row = {**values, "due_set_at": time.time(), "created_at": now, "updated_at": now}
    _announce(tx, trigger := get(tx, _TABLE.insert(tx, row)), "created")
    return trigger


def revise(tx: Transaction, trigger: Trigger, changes: Mapping[str, object]) -> Trigger:
    """Changes what a trigger does. A firing that is under way then makes no more tasks."""
    note(tx, trigger.id, **changes, revision=trigger.revision + 1, updated_at=timestamp())
    _announce(tx, revised := get(tx, trigger.id), "updated")
    return revised


def note(tx: Transaction, trigger_id: int, **changes: object) -> None:
    """Writes what the daemon keeps track of. There is no event."""
    _TABLE.update(tx, trigger_id, changes | ({"due_set_at": time.time()} if "due_at" in changes else {}))


def delete(tx: Transaction, trigger: Trigger) -> None:
    tx.execute("DELETE FROM triggers WHERE id = ?", (trigger.id,))
    _announce(tx, trigger, "deleted")


def pause_if_failing(tx: Transaction, trigger_id: int, last_failure: str) -> None:
    trigger = get(tx, trigger_id)
    if trigger.enabled and max(trigger.failed_firings, trigger.failed_tasks) >= MOST_FAILURES:
        because = f"it failed {MOST_FAILURES} times running. The last time, {last_failure}"
        revise(tx, trigger, {"due_at": None, "paused_because": because})
        _announce(tx, trigger, "paused", reason=because)


def add_firing(
    tx: Transaction,
    trigger: Trigger,
    outcome: FiringOutcome,
    due_at: float | None,
    *,
    reason: str | None = None,
    item: str | None = None,
    task_id: int | None = None,
) -> int:
    """Records a firing, and gives its id. One that only repeats the last is counted there, with no event."""
    row = {"outcome": outcome, "reason": reason, "item": item, "task_id": task_id}
    when = {"due_at": due_at and timestamp(due_at), "last_at": timestamp()}
    last = next(iter(firings(tx, trigger.id, 1)), None)
    if last and due_at and last.due_at and row.items() <= vars(last).items():
        _FIRINGS.update(tx, last.id, {**when, "times": last.times + 1})
        return last.id
    firing_id = _FIRINGS.insert(tx, {**row, **when, "trigger_id": trigger.id, "first_at": when["last_at"]})
    too_old = "SELECT id FROM firings WHERE trigger_id = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2"
    tx.execute(f"DELETE FROM firings WHERE trigger_id = ?1 AND id <= ({too_old})", (trigger.id, KEPT_FIRINGS))
    _announce(tx, trigger, "fired", firing_id=firing_id, **row)
    return firing_id


def firings(db: Reader, trigger_id: int, limit: int = KEPT_FIRINGS) -> list[Firing]:
    """The newest first."""
    return _FIRINGS.all(db, "WHERE trigger_id = ? ORDER BY id DESC LIMIT ?", trigger_id, limit)


def mark_task_failed(tx: Transaction, trigger_id: int, task_id: int) -> bool:
    """Gives whether this is the task's first failure."""
    query = "UPDATE firings SET task_failed = 1 WHERE trigger_id = ? AND task_id = ? AND NOT task_failed"
    return tx.execute(query, (trigger_id, task_id)).rowcount > 0


def unfinished_tasks(db: Reader, trigger_id: int) -> list[Task]:
    """Its tasks whose workflow has yet to end, the newest first. A person's follow-up does not count."""
    # Word for word the condition of the index tasks_of_triggers.
    clause = "WHERE trigger_id = ? AND state NOT IN ('aborted', 'archived', 'done') ORDER BY id DESC"
    return [task for task in tasks.TABLE.all(db, clause, trigger_id) if task.ended_as is None]


def has_met(db: Reader, trigger_id: int, key: str) -> bool:
    query = "SELECT 1 FROM trigger_items WHERE trigger_id = ? AND key = ?"
    return db.execute(query, (trigger_id, key)).fetchone() is not None


def add_lines(tx: Transaction, trigger_id: int, lines: Mapping[str, str]) -> None:
    """Has each line wait for its task, unless its key has been met before."""
    rows = [(trigger_id, key, line) for key, line in lines.items()]
    tx.executemany("INSERT OR IGNORE INTO trigger_items VALUES (?, ?, ?)", rows)


def waiting_lines(db: Reader, trigger_id: int) -> dict[str, str]:
    """By key, in the order in which they were printed."""
    query = "SELECT key, waiting_line FROM trigger_items WHERE trigger_id = ? AND waiting_line IS NOT NULL"
    return dict(db.execute(f"{query} ORDER BY rowid", (trigger_id,)).fetchall())


def count_waiting(db: Reader, trigger_id: int) -> int:
    query = "SELECT count(*) FROM trigger_items WHERE trigger_id = ? AND waiting_line IS NOT NULL"
    return int(db.execute(query, (trigger_id,)).fetchone()[0])


def finish_item(tx: Transaction, trigger_id: int, key: str) -> None:
    tx.execute("INSERT OR REPLACE INTO trigger_items VALUES (?, ?, NULL)", (trigger_id, key))


def _announce(tx: Transaction, trigger: Trigger, what: str, **more: object) -> None:
    payload = {"trigger_id": trigger.id, "name": trigger.name, **more}
    events.append(tx, f"trigger.{what}", payload, trigger.project_id)
