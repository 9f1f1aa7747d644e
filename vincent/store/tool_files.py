"""The untracked files that a task's setup or checks made, each with a stamp of how they left it."""

import json
import os
from collections.abc import Mapping

from vincent.store.database import Reader, Transaction


def of_task(db: Reader, task_id: int, *, ignored: bool) -> dict[str, str]:
    query = "SELECT path, stamp FROM tool_files WHERE task_id = ? AND ignored = ?"
    return {os.fsdecode(path): stamp for path, stamp in db.execute(query, (task_id, ignored))}


def add(tx: Transaction, task_id: int, stamps: Mapping[str, str], *, ignored: bool) -> None:
    rows = [(task_id, ignored, os.fsencode(path), stamp) for path, stamp in stamps.items()]
    tx.executemany("INSERT OR REPLACE INTO tool_files VALUES (?,?,?,?)", rows)


def clear(tx: Transaction, task_id: int) -> None:
    tx.execute("DELETE FROM tool_files WHERE task_id = ?", (task_id,))


def others_when_archived(db: Reader, task_id: int) -> list[str]:
    """The ignored files that an archived task's own steps had made."""
    (names,) = db.execute("SELECT ignored_files FROM tasks WHERE id = ?", (task_id,)).fetchone()
    return list(json.loads(names))


def keep_others(tx: Transaction, task_id: int, paths: list[str]) -> None:
    """As the task is archived, stores the names of the steps' own ignored files in place of the tools'."""
    tx.execute("DELETE FROM tool_files WHERE task_id = ? AND ignored", (task_id,))
    tx.execute("UPDATE tasks SET ignored_files = ? WHERE id = ?", (json.dumps(paths), task_id))
