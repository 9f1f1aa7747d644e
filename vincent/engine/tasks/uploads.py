"""Takes in the files that people attach, and gives them to tasks."""

import re
from collections.abc import Iterable
from typing import Annotated

from vincent.model.errors import InvalidError
from vincent.model.replies.tasks import UploadReply
from vincent.model.rules import max_bytes, max_entries
from vincent.store import attachments
from vincent.store.database import Reader, Store, Transaction

Uploads = Annotated[tuple[Annotated[str, max_bytes(64)], ...], max_entries(20)]
_LONGEST_NAME = 240  # A file's name has 255 bytes, and a number may be added.


def receive(store: Store, name: str, content: bytes) -> UploadReply:
    if name in ("", ".", "..") or re.search(r"[/\x00-\x1f\x7f]", name) or len(name.encode()) > _LONGEST_NAME:
        raise InvalidError(
            f"name: must be a file's name of at most {_LONGEST_NAME} bytes, "
            "with no slash or control character"
        )
    with store.write() as tx:
        return {"id": attachments.upload(tx, name, content), "name": name, "bytes": len(content)}


def attach(tx: Transaction, task_id: int, uploads: Iterable[str]) -> list[str]:
    """Gives the task the uploaded files, and gives the names that they have there."""
    names = []
    for upload in uploads:
        if (name := attachments.attach(tx, task_id, upload)) is None:
            raise _unknown(upload)
        names.append(name)
    return names


def require_present(db: Reader, uploads: Iterable[str]) -> None:
    for upload in uploads:
        if not attachments.is_uploaded(db, upload):
            raise _unknown(upload)


def _unknown(upload: str) -> InvalidError:
    return InvalidError(f"attachments: there is no upload {upload!r}; POST /attachments gives their ids")
