"""Merging, which waits for its outcome, and the journal."""

from __future__ import annotations

import json

from vincent.cli.console import Console
from vincent.cli.main import FAILED
from vincent.cli.performing import perform, shared
from vincent.cli.viewing import follow
from vincent.cli.watching import exit_code
from vincent.client.api import Client, pieces
from vincent.client.views import evidence, tasks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values
    from vincent.model.replies.tasks import TaskDetail


def merge(client: Client, console: Console, values: Values) -> int:
    """Merges the tasks one after another, in the order given, and stops at the first that does not land."""
    command = shared("task merge")
    if values["detach"]:
        return perform(command, client, console, values)
    for task_id in values["ids"]:
        before = client.task(task_id)
        command.call(client, values | {"id": task_id})
        task = follow(client, console, task_id, seen=before["steps"])
        if merge_was_cancelled(before, task):
            return report_cancelled_merge(console, task)
        if code := exit_code(task):
            console.answer(task, [tasks.state_line(task), *tasks.need(task)])
            return code
        console.answer(task, [[], *evidence.receipt(client.get(f"/tasks/{task_id}/receipt"), console.width)])
    return 0


def merge_was_cancelled(before: TaskDetail, task: TaskDetail) -> bool:
    """Whether the merge that was asked of `before` left the task done, without having run to its end."""
    earlier = {run["id"] for run in before["steps"]}
    merges = (run for run in task["steps"] if run["id"] not in earlier and run["step_type"] == "merge")
    landed = task["merged"] != before["merged"] or any(run["state"] == "succeeded" for run in merges)
    return exit_code(task) == 0 and not landed


def report_cancelled_merge(console: Console, task: TaskDetail) -> int:
    console.answer(task, ())
    again = f"vincent task merge {task['id']}"
    console.complain(
        f"the merge of task {task['id']} was cancelled, and nothing landed; `{again}` tries again"
    )
    return FAILED


def journal(client: Client, console: Console, values: Values) -> int:
    with client.open("GET", f"/tasks/{values['id']}/journal") as reply:
        for piece in pieces(reply):
            # Written again in ASCII, since JSON lets some control characters through as they are.
            print("\n".join(json.dumps(json.loads(line)) for line in piece.split(b"\n")[:-1]), flush=True)
    return 0
