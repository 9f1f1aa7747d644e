"""Each run of a check, with the trees that it saw."""

import time

from vincent.model.evidence import Verification
from vincent.model.units import timestamp
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("verifications", Verification)


def of_task(db: Reader, task_id: int) -> list[Verification]:
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def insert(tx: Transaction, duration_s: float, **values: object) -> None:
    """For one that has just finished."""
    times = {"started_at": timestamp(time.time() - duration_s), "finished_at": timestamp()}
    _TABLE.insert(tx, {**values, **times, "duration_s": duration_s})
