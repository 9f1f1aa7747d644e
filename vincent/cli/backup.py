"""`daemon backup`, which the daemon writes, and `daemon restore`, which needs it stopped."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vincent.cli.console import Console
from vincent.cli.progress import ProgressLine
from vincent.client.api import Client, NoDaemonError, RefusedError, records
from vincent.client.table import Values, given, refuse_both
from vincent.client.views import backups as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.backup import BackupLine, BackupReply, RestoreReply


def back_up(client: Client, console: Console, values: Values) -> int:
    path, directory = values.get("path"), values["dir"]
    refuse_both(values, "PATH", "--dir")
    if values["keep"] and not directory:
        raise InvalidError("--keep goes with --dir: `vincent daemon backup --dir DIR --keep N`")
    order = {"path": absolute(path)} if path else {"dir": absolute(directory or ".")}
    with ProgressLine(console) as progress:
        written = _follow(client, order | given(values, "keep"), progress)
    console.answer(written, views.written(written))
    return 0


def restore(client: Client, console: Console, values: Values) -> int:
    from vincent.model.shapes import to_data
    from vincent.ops.restore import restore

    with ProgressLine(console) as progress:
        archive = Path(absolute(values["path"]))
        done = restore(client.paths, archive, values["force"], lambda it: progress.show(**vars(it)))
    restored: RestoreReply = to_data(done)
    console.answer(restored, views.restored(restored))
    return 0


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _follow(client: Client, order: Values, progress: ProgressLine) -> BackupReply:
    with (
        client.open("POST", "/daemon/backup", order, {"progress": True}) as response,
        suppress(NoDaemonError),
    ):
        steps: Iterator[BackupLine] = records(response)
        for step in steps:
            if "error" in step:
                raise RefusedError(response.status, step["error"])
            if "doing" not in step:
                return step
            progress.show(**step)
    raise NoDaemonError(
        "the daemon stopped before the backup was complete; run `vincent daemon start` and try again"
    )
