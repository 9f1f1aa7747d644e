"""The `wait` steps that have begun, and the pokes that end them."""

import json
from collections.abc import Collection

from vincent.model.automation import Poke, Wait
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_WAITS = Table("waits", Wait)
_POKES = Table("pokes", Poke)
_POLLING = """INDEXED BY waits_that_poll WHERE next_poll IS NOT NULL
    AND id NOT IN (SELECT value FROM json_each(?1))
    AND (SELECT queued_reason FROM tasks WHERE id = waits.id) = 'waiting' ORDER BY next_poll"""


def get(db: Reader, task_id: int) -> Wait | None:
    return _WAITS.first(db, "WHERE id = ?", task_id)


def next_to_poll(db: Reader, busy: Collection[int]) -> Wait | None:
    """Of the tasks that wait now, the one whose poll is due first."""
    return _WAITS.first(db, _POLLING, json.dumps(list(busy)))


def with_processes(db: Reader) -> list[Wait]:
    return _WAITS.all(db, "WHERE marker IS NOT NULL")


def begin(tx: Transaction, wait: Wait) -> None:
    end(tx, wait.id)
    _WAITS.insert(tx, vars(wait))


def update(tx: Transaction, task_id: int, **changes: object) -> None:
    _WAITS.update(tx, task_id, changes)


def shift(tx: Transaction, task_id: int, seconds: float) -> None:
    """Moves a wait along with a wall clock that has been set, unless it ends at a time of day."""
    moved = "began = began + ?2, gives_up = gives_up + ?2, ends = ends + ?2 * (NOT by_the_clock)"
    tx.execute(f"UPDATE waits SET {moved} WHERE id = ?1", (task_id, seconds))


def end(tx: Transaction, task_id: int) -> None:
    tx.execute("DELETE FROM waits WHERE id = ?", (task_id,))


def next_poke(db: Reader, task_id: int) -> Poke | None:
    return _POKES.first(db, "INDEXED BY pokes_kept WHERE task_id = ? AND NOT consumed ORDER BY id", task_id)


def kept_pokes(db: Reader, task_id: int) -> int:
    query = "SELECT count(*) FROM pokes INDEXED BY pokes_kept WHERE task_id = ? AND NOT consumed"
    return int(db.execute(query, (task_id,)).fetchone()[0])


def poke_with(db: Reader, task_id: int, request_id: str) -> Poke | None:
    return _POKES.first(db, "WHERE task_id = ? AND request_id = ?", task_id, request_id)


def add_poke(tx: Transaction, task_id: int, message: str, data: str | None, request_id: str | None) -> None:
    _POKES.insert(tx, {"task_id": task_id, "message": message, "data": data, "request_id": request_id})


def consume(tx: Transaction, poke: Poke) -> None:
    _POKES.update(tx, poke.id, {"consumed": True})
