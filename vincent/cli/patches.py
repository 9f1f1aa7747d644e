"""Prints a task's diff: byte for byte into a pipe, and made safe and coloured on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from http.client import HTTPResponse

from vincent.cli.console import Console
from vincent.client.api import Client, pieces
from vincent.client.table import Values
from vincent.client.views import diff as views


def diff(client: Client, console: Console, values: Values) -> int:
    task_id, part = values["id"], chosen_part(values)
    if values["stat"]:
        changes = views.files(lines(client, task_id, part))
        counts = [
            {"path": it.path, "added": it.added, "removed": it.removed, "binary": it.binary} for it in changes
        ]
        console.answer(counts, views.stat(changes, console.width))
    elif console.as_json:
        console.answer({"diff": b"".join(_patch(client, task_id, part)).decode(errors="replace")}, ())
    elif sys.stdout.isatty():
        console.show(line for _, line in views.walk(lines(client, task_id, part)))
    else:
        sys.stdout.buffer.writelines(_patch(client, task_id, part))
        sys.stdout.buffer.flush()
    return 0


def chosen_part(values: Values) -> Values:
    """The query for as much of a task's change as the user asked for."""
    return {"run_id": values["run"], "since_review": values.get("since_review")}


def tell(client: Client, console: Console, task_id: int) -> str | None:
    """Shows the task's diff beside a prompt. Gives the tree that it ends at."""
    with _open(client, task_id, None) as reply:
        console.tell(line for _, line in views.walk(_split(pieces(reply))))
        return reply.headers.get("X-Tree")


def lines(client: Client, task_id: int, part: Values | None = None) -> Iterator[str]:
    return _split(_patch(client, task_id, part))


def _split(patch: Iterable[bytes]) -> Iterator[str]:
    for piece in patch:
        yield from piece.decode(errors="replace").removesuffix("\n").split("\n")


def _patch(client: Client, task_id: int, part: Values | None = None) -> Iterator[bytes]:
    with _open(client, task_id, part) as reply:
        yield from pieces(reply)


def _open(client: Client, task_id: int, part: Values | None) -> AbstractContextManager[HTTPResponse]:
    return client.open(
        "GET", f"/tasks/{task_id}/diff", query={"untracked": True, "untested": True, **(part or {})}
    )
