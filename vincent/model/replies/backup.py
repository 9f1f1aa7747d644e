"""A backup that was written, and the lines that tell of its progress."""

from typing import TypedDict, final

from vincent.model.replies.daemon import Refusal


@final
class BackupProgress(TypedDict):
    doing: str
    done_bytes: int
    total_bytes: int


@final
class BackupReply(TypedDict):
    path: str
    bytes: int
    database_bytes: int
    transcript_bytes: int
    schema_version: int
    created_at: str
    removed: list[str]


BackupLine = BackupProgress | BackupReply | Refusal


class RestoreReply(TypedDict):
    """What `daemon restore` prints. It works without a daemon, so no route gives this."""

    path: str
    created_at: str
    from_data_dir: str
    data_dir: str
    tasks: int
    resuming: int
    paused_triggers: int
    next_task_id: int
    moved_aside: list[str]
