"""Changes to files that have begun and not ended."""

from dataclasses import replace

from vincent.model.workspace import Intent, IntentKind
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("intents", Intent)


def of_task(db: Reader, task_id: int) -> list[Intent]:
    """The task's intents in the order to settle them: the innermost first, and a cancelled merge last."""
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY kind = ?, id DESC", task_id, IntentKind.UNMERGE)


def landings(db: Reader, project_id: int) -> list[Intent]:
    in_project = "(SELECT project_id FROM tasks WHERE tasks.id = task_id) = ?"
    return _TABLE.all(db, f"WHERE kind = ? AND {in_project} ORDER BY id", IntentKind.LAND, project_id)


def owners(db: Reader) -> list[int]:
    return [task_id for (task_id,) in db.execute("SELECT DISTINCT task_id FROM intents")]


def add(
    tx: Transaction,
    task_id: int,
    kind: IntentKind,
    marker: str,
    checkpoint: int | None = None,
    *,
    tree: str | None = None,
    checkout: str | None = None,
) -> Intent:
    intent = Intent(0, task_id, kind, marker, checkpoint, tree, checkout)
    return replace(intent, id=_TABLE.insert(tx, vars(intent) | {"id": None}))


def remove(tx: Transaction, intent: Intent) -> None:
    tx.execute("DELETE FROM intents WHERE id = ?", (intent.id,))


def remove_kind(tx: Transaction, task_id: int, kind: IntentKind) -> None:
    tx.execute("DELETE FROM intents WHERE task_id = ? AND kind = ?", (task_id, kind))


def clear(tx: Transaction, task_id: int) -> None:
    """Removes the task's intents, but for a landing's, which is about the user's checkout."""
    tx.execute("DELETE FROM intents WHERE task_id = ? AND kind != ?", (task_id, IntentKind.LAND))
