"""Prints a task's diff: byte for byte into a pipe, and made safe and coloured on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from vincent.cli.console import Console
from vincent.client.api import Client, pieces
from vincent.client.views import diff as views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values


def diff(client: Client, console: Console, values: Values) -> int:
    task_id, run_id = values["id"], values["run"]
    if values["stat"]:
        changes = views.files(lines(client, task_id, run_id))
        counts = [
            {"path": it.path, "added": it.added, "removed": it.removed, "binary": it.binary} for it in changes
        ]
        console.answer(counts, views.stat(changes, console.width))
    elif console.as_json:
        console.answer({"diff": b"".join(_patch(client, task_id, run_id)).decode(errors="replace")}, ())
    elif sys.stdout.isatty():
        console.show(line for _, line in views.walk(lines(client, task_id, run_id)))
    else:
        sys.stdout.buffer.writelines(_patch(client, task_id, run_id))
        sys.stdout.buffer.flush()
    return 0


def lines(client: Client, task_id: int, run_id: int | None = None) -> Iterator[str]:
    for piece in _patch(client, task_id, run_id):
        yield from piece.decode(errors="replace").removesuffix("\n").split("\n")


def _patch(client: Client, task_id: int, run_id: int | None = None) -> Iterator[bytes]:
    with client.open("GET", f"/tasks/{task_id}/diff", query={"untracked": True, "run_id": run_id}) as reply:
        yield from pieces(reply)
