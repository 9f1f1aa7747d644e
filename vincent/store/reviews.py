"""Review panels, their findings, and what people have done about those."""

from collections.abc import Iterable
from dataclasses import dataclass

from vincent.model.errors import NotFoundError
from vincent.model.review import Panel, ReviewFinding
from vincent.model.units import timestamp
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table


@dataclass(frozen=True)
class FindingAction:
    request_id: str
    digest: str
    finding_id: int
    status: str
    version: int


_PANELS = Table("panels", Panel)
_FINDINGS = Table("findings", ReviewFinding)
_ACTIONS = Table("finding_actions", FindingAction)


def panels(db: Reader, task_id: int) -> list[Panel]:
    return _PANELS.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def add_panel(tx: Transaction, **values: object) -> Panel:
    return _PANELS.all(tx, "WHERE id = ?", _PANELS.insert(tx, {**values, "created_at": timestamp()}))[0]


def findings(db: Reader, task_id: int) -> list[ReviewFinding]:
    return _FINDINGS.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def finding(db: Reader, task_id: int, finding_id: int) -> ReviewFinding:
    if found := _FINDINGS.first(db, "WHERE task_id = ? AND id = ?", task_id, finding_id):
        return found
    raise NotFoundError(
        f"task {task_id} has no finding {finding_id}; `vincent task findings {task_id}` lists them"
    )


def add_finding(tx: Transaction, **values: object) -> int:
    return _FINDINGS.insert(tx, {**values, "created_at": timestamp()})


def copy_findings(tx: Transaction, copied: Iterable[ReviewFinding], task_id: int) -> None:
    """Gives the task findings of its own, which are resolved apart from the originals."""
    for it in copied:
        _FINDINGS.insert(tx, vars(it) | {"id": None, "task_id": task_id, "steer_id": None})


def update_finding(tx: Transaction, finding_id: int, **changes: object) -> None:
    _FINDINGS.update(tx, finding_id, changes)


def version(db: Reader, task_id: int) -> int:
    """The version of a task's findings, which grows with everything that can change them."""
    counts = " + ".join(
        f"(SELECT count(*) FROM {it} WHERE task_id = ?1)" for it in ("panels", "finding_actions")
    )
    return int(db.execute(f"SELECT {counts}", (task_id,)).fetchone()[0])


def action(db: Reader, task_id: int, request_id: str) -> FindingAction | None:
    return _ACTIONS.first(db, "WHERE task_id = ? AND request_id = ?", task_id, request_id)


def add_action(tx: Transaction, task_id: int, done: FindingAction) -> None:
    _ACTIONS.insert(tx, {"task_id": task_id, **vars(done)})
