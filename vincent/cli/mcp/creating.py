"""Creates a task for an agent. The daemon is told who asks, and applies the limits."""

import os
from pathlib import Path

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands import tasks
from vincent.client.table import Values
from vincent.model.errors import InvalidError


def create(client: Client, values: Values) -> object:
    project_id = lookup.project(client, values["project"])["id"]
    return tasks.create(client, values | {"project": project_id, "caller": {"task_id": _own_task(client)}})


def _own_task(client: Client) -> int | None:
    """The task that this server runs in. Some agents hide their variables, so the directory counts too."""
    number = os.environ.get("VINCENT_TASK_ID")
    homes, here = (client.paths.worktrees.resolve(), client.paths.reviews.resolve()), Path.cwd()
    if not number and (checkout := next((it for it in (here, *here.parents) if it.parent in homes), None)):
        number = checkout.name.partition("-")[0]
    if number and not (number.isascii() and number.isdigit()):
        raise InvalidError(f"VINCENT_TASK_ID: must be a task's number, not {number!r}")
    return int(number) if number else None
