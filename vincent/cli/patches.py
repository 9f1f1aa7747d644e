"""Prints a task's diff: byte for byte into a pipe, and made safe and coloured on a terminal."""

import sys
from contextlib import AbstractContextManager
from http.client import HTTPResponse

from vincent.cli.console import Console
from vincent.client.api import Client, pieces, text_lines
from vincent.client.table import Values
from vincent.client.views import diff as views


def diff(client: Client, console: Console, values: Values) -> int:
    with open_patch(client, values) as reply:
        if values["stat"]:
            changes = views.files(text_lines(reply))
            console.answer([it.as_json() for it in changes], views.stat(changes, console.width))
        elif console.as_json:
            console.answer({"diff": b"".join(pieces(reply)).decode(errors="replace")}, ())
        elif sys.stdout.isatty():
            console.show(line for _, line in views.walk(text_lines(reply)))
        else:
            sys.stdout.buffer.writelines(pieces(reply))
            sys.stdout.buffer.flush()
    return 0


def tell(client: Client, console: Console, task_id: int) -> str | None:
    """Shows the task's diff beside a prompt. Gives the tree that it ends at."""
    with open_patch(client, {"id": task_id}) as reply:
        console.tell(line for _, line in views.walk(text_lines(reply)))
        return reply.headers.get("X-Tree")


def changed_files(client: Client, task_id: int) -> list[views.FileChange]:
    with open_patch(client, {"id": task_id}) as reply:
        return views.files(text_lines(reply))


def open_patch(client: Client, values: Values) -> AbstractContextManager[HTTPResponse]:
    """Opens as much of a task's change as the user asked for."""
    part = {"run_id": values.get("run"), "since_review": values.get("since_review")}
    return client.open(
        "GET", f"/tasks/{values['id']}/diff", query={"untracked": True, "untested": True, **part}
    )
