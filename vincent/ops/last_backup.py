"""A note of the newest backup. It is a file, so that it can be read without a daemon."""

import json
from dataclasses import dataclass

from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.settings.paths import Paths, write_private


@dataclass(frozen=True)
class LastBackup:
    path: str
    bytes: int
    created_at: str


def remember(paths: Paths, backup: LastBackup) -> None:
    write_private(paths.last_backup, json.dumps(vars(backup)))


def recall(paths: Paths) -> LastBackup | None:
    try:
        return shapes.require(LastBackup, json.loads(paths.last_backup.read_bytes()))
    except (OSError, ValueError, InvalidError):
        return None
