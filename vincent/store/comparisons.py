"""How the lanes of each best-of fan-out were ranked."""

from dataclasses import dataclass

from vincent.model.review import Comparison
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table


@dataclass(frozen=True)
class _Row:
    origin: str
    ranked: Comparison


_TABLE = Table("comparisons", _Row)


def of_task(db: Reader, task_id: int) -> dict[str, Comparison]:
    """The latest of each fan-out step, by its lanes' origin."""
    return {row.origin: row.ranked for row in _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)}


def latest(db: Reader, task_id: int) -> Comparison | None:
    row = _TABLE.first(db, "WHERE task_id = ? ORDER BY id DESC", task_id)
    return row.ranked if row else None


def insert(tx: Transaction, task_id: int, origin: str, ranked: Comparison) -> None:
    _TABLE.insert(tx, {"task_id": task_id, "origin": origin, "ranked": ranked})
