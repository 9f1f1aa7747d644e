"""Messages for a task's agents. One stays until a step that was given it has succeeded."""

from collections.abc import Iterable

from vincent.store.database import Reader, Transaction


def add(tx: Transaction, task_id: int, text: str) -> None:
    tx.execute("INSERT INTO steers (task_id, text) VALUES (?, ?)", (task_id, text))


def pending(db: Reader, task_id: int) -> dict[int, str]:
    return dict(
        db.execute("SELECT id, text FROM steers WHERE task_id = ? ORDER BY id", (task_id,)).fetchall()
    )


def remove(tx: Transaction, ids: Iterable[int]) -> None:
    tx.executemany("DELETE FROM steers WHERE id = ?", [(steer_id,) for steer_id in ids])
