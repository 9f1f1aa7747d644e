"""The durable event log."""

import json

from vincent.model.records import Event
from vincent.model.task import Task
from vincent.model.units import timestamp
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("events", Event)


def append(tx: Transaction, kind: str, payload: dict[str, object], project_id: int | None = None) -> None:
    _insert(tx, kind, payload, None, project_id)


def append_for(tx: Transaction, task: Task, kind: str, payload: dict[str, object]) -> None:
    _insert(tx, kind, payload, task.id, task.project_id)


def last_id(db: Reader) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])


def after(db: Reader, event_id: int, task_id: int | None, limit: int) -> list[Event]:
    if task_id is None:
        return _TABLE.all(db, "WHERE id > ? ORDER BY id LIMIT ?", event_id, limit)
    return _TABLE.all(db, "WHERE task_id = ? AND id > ? ORDER BY id LIMIT ?", task_id, event_id, limit)


def latest(db: Reader, task_id: int, kind: str | None = None) -> Event | None:
    return _TABLE.first(db, "WHERE task_id = ? AND type = coalesce(?, type) ORDER BY id DESC", task_id, kind)


def of_type(db: Reader, task_id: int, kind: str) -> list[Event]:
    return _TABLE.all(db, "WHERE task_id = ? AND type = ? ORDER BY id", task_id, kind)


def _insert(
    tx: Transaction, kind: str, payload: dict[str, object], task_id: int | None, project_id: int | None
) -> None:
    row = (timestamp(), kind, task_id, project_id, json.dumps(payload, separators=(",", ":")))
    cursor = tx.execute("INSERT INTO events (ts, type, task_id, project_id, payload) VALUES (?,?,?,?,?)", row)
    tx.events.append(Event(cursor.lastrowid or 0, *row))
