"""A note of the newest backup. It is a file, so that it can be read without a daemon."""

import json
import os
import time
from datetime import datetime

from vincent.model.replies.doctor import LastBackup
from vincent.settings.paths import Paths, write_private


def remember(paths: Paths, archive: str, size: int, created_at: str) -> None:
    write_private(paths.last_backup, json.dumps({"path": archive, "bytes": size, "created_at": created_at}))


def describe(paths: Paths) -> LastBackup | None:
    try:
        note = json.loads(paths.last_backup.read_bytes())
    except (OSError, ValueError):
        return None
    age = time.time() - datetime.fromisoformat(note["created_at"]).timestamp()
    return {
        "path": note["path"],
        "bytes": note["bytes"],
        "created_at": note["created_at"],
        "age_seconds": max(int(age), 0),
        "exists": os.path.exists(note["path"]),
    }
