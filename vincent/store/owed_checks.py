"""The checks that a machine's states have left unmet. A merge requires them until they pass."""

from dataclasses import dataclass

from vincent.model.evidence import Invocation
from vincent.store import verifications
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table, encode


@dataclass(frozen=True)
class Owed:
    id: int
    invocation: Invocation
    may_fail: bool
    after_run_id: int  # Only a later run of it counts.


_TABLE = Table("owed_checks", Owed)


def of_task(db: Reader, task_id: int) -> list[Owed]:
    return [it for it in _unsettled(db, task_id) if not _has_passed(db, task_id, it)]


def add(tx: Transaction, task_id: int, check: Invocation, may_fail: bool, after_run_id: int) -> None:
    tx.execute(
        "REPLACE INTO owed_checks (task_id, invocation, may_fail, after_run_id) VALUES (?, ?, ?, ?)",
        (task_id, encode(check), may_fail, after_run_id),
    )


def settle(tx: Transaction, task_id: int) -> None:
    """Sets aside those that have passed, whose rows only a fork from before then needs."""
    for owed in _unsettled(tx, task_id):
        if _has_passed(tx, task_id, owed):
            _TABLE.update(tx, owed.id, {"settled": True})


def copy_before(tx: Transaction, source_id: int, run_id: int, task_id: int) -> None:
    """Gives a fork those that its source had left before this run."""
    tx.execute(
        """INSERT INTO owed_checks (task_id, invocation, may_fail, after_run_id)
        SELECT ?, invocation, may_fail, 0 FROM owed_checks WHERE task_id = ? AND after_run_id < ?""",
        (task_id, source_id, run_id),
    )


def _unsettled(db: Reader, task_id: int) -> list[Owed]:
    return _TABLE.all(
        db, "INDEXED BY owed_checks_unsettled WHERE task_id = ? AND NOT settled ORDER BY id", task_id
    )


def _has_passed(db: Reader, task_id: int, owed: Owed) -> bool:
    run = verifications.latest_of(db, task_id, owed.invocation)
    return run is not None and run.outcome == "passed" and run.run_id > owed.after_run_id
