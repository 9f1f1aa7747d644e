"""Files that people attach to tasks. They are in the database, so every backup has them."""

import hashlib
import sqlite3
from pathlib import PurePosixPath

from vincent.model.records import Attachment
from vincent.model.units import timestamp
from vincent.store.database import Reader, Transaction

_UNUSED = """id NOT IN (SELECT upload_id FROM attachments)
    AND digest NOT IN (SELECT value FROM triggers, json_each(triggers.task, '$.attachments'))"""


def upload(tx: Transaction, name: str, content: bytes) -> str:
    """Stores a file that a task is about to be given. The same file always gets the same digest."""
    hashed = hashlib.sha256(f"{name}\0".encode())
    hashed.update(content)
    query = """INSERT INTO uploads (digest, name, created_at, content) VALUES (?, ?, ?, ?)
        ON CONFLICT (digest) DO UPDATE SET created_at = excluded.created_at"""
    tx.execute(query, (hashed.hexdigest(), name, timestamp(), content))
    return hashed.hexdigest()


def is_uploaded(db: Reader, digest: str) -> bool:
    return db.execute("SELECT 1 FROM uploads WHERE digest = ?", (digest,)).fetchone() is not None


def attach(tx: Transaction, task_id: int, digest: str) -> str | None:
    """Attaches an upload under a name of its own, and gives that. None if there is no such upload."""
    if (row := tx.execute("SELECT id, name FROM uploads WHERE digest = ?", (digest,)).fetchone()) is None:
        return None
    taken, path = {it.name: it.upload_id for it in of_task(tx, task_id)}, PurePosixPath(row["name"])
    names = (path.name if n == 1 else f"{path.stem}-{n}{path.suffix}" for n in range(1, len(taken) + 2))
    name = next(it for it in names if taken.get(it, row["id"]) == row["id"])
    tx.execute("INSERT OR IGNORE INTO attachments VALUES (?, ?, ?)", (task_id, name, row["id"]))
    return name


def share(tx: Transaction, source_id: int, task_id: int) -> None:
    query = "INSERT INTO attachments SELECT ?, name, upload_id FROM attachments WHERE task_id = ?"
    tx.execute(query, (task_id, source_id))


def of_task(db: Reader, task_id: int) -> list[Attachment]:
    query = """SELECT attachments.name, upload_id, length(content) FROM attachments
        JOIN uploads ON uploads.id = upload_id WHERE task_id = ? ORDER BY attachments.rowid"""
    return [Attachment(*row) for row in db.execute(query, (task_id,))]


def content(db: Reader, attachment: Attachment) -> sqlite3.Blob:
    return db.blobopen("uploads", "content", attachment.upload_id, readonly=True)


def drop_if_unused(tx: Transaction, attachments: list[Attachment]) -> None:
    tx.executemany(f"DELETE FROM uploads WHERE id = ? AND {_UNUSED}", [(it.upload_id,) for it in attachments])


def drop_unused(tx: Transaction, before: str) -> None:
    """Deletes the files that were uploaded before this moment, and that no task or trigger has."""
    tx.execute(f"DELETE FROM uploads WHERE created_at < ? AND {_UNUSED}", (before,))
