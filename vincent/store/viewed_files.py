"""The files of a task that a person has marked as viewed."""

from vincent.model.task import Task
from vincent.store import events
from vincent.store.database import Reader, Transaction


def of_task(db: Reader, task_id: int) -> dict[str, str]:
    """The digest that each had when it was marked, by path."""
    return dict(db.execute("SELECT path, digest FROM viewed_files WHERE task_id = ?", (task_id,)))


def mark(tx: Transaction, task: Task, path: str, digest: str | None) -> None:
    """Marks a file, or with no digest takes its mark away."""
    if digest is None:
        tx.execute("DELETE FROM viewed_files WHERE task_id = ? AND path = ?", (task.id, path))
    else:
        tx.execute("INSERT OR REPLACE INTO viewed_files VALUES (?, ?, ?)", (task.id, path, digest))
    events.append_for(tx, task, "review.viewed", {"path": path, "digest": digest})
