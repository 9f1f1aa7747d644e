"""`daemon backup`, which the daemon writes, and `daemon restore`, which needs it stopped."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vincent.cli.console import Console, QuietConsole
from vincent.client.api import Client, NoDaemonError, RefusedError, records
from vincent.client.table import Values, given, refuse_both
from vincent.client.views import backups as views
from vincent.client.views.figures import size
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.backup import BackupLine, BackupReply, RestoreReply


_PACE = 0.1
_CLEAR = "\r\x1b[K"


class ProgressLine:
    """One line on a terminal that says how far long work has come, and leaves no trace."""

    def __init__(self, console: Console) -> None:
        self._wanted = sys.stderr.isatty() and not isinstance(console, QuietConsole)
        self._due = 0.0

    def __enter__(self) -> ProgressLine:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._due:
            print(end=_CLEAR, file=sys.stderr, flush=True)

    def show(self, doing: str, done_bytes: int, total_bytes: int) -> None:
        if self._wanted and time.monotonic() >= self._due:
            self._due = time.monotonic() + _PACE
            share = done_bytes / max(total_bytes, 1)
            print(end=f"{_CLEAR}{doing}: {share:.0%} of {size(total_bytes)}", file=sys.stderr, flush=True)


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
