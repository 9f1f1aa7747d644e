"""Opens the user's shell, or the agent's own CLI, in a task's worktree."""

from __future__ import annotations

import os
import signal
import subprocess

from vincent.client.api import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import TakenOver
    from vincent.model.replies.tasks import TaskDetail


def take_over(client: Client, task_id: int, *, agent: bool) -> TakenOver:
    taken: TakenOver = client.post(f"/tasks/{task_id}/take_over", {"agent": agent})
    return taken


def greeting(taken: TakenOver) -> str:
    paused = f"Task {taken['id']} is {taken['state']}. " if taken["was_paused"] else ""
    way_out = "Leave the agent's CLI" if taken["argv"] else "Type `exit`"
    return (
        f"{paused}You are in the worktree of task {taken['id']}, on {taken['branch_name']}. "
        f"{way_out} when you have finished."
    )


def work_in(client: Client, taken: TakenOver) -> tuple[TaskDetail, int]:
    """Runs the program until the user leaves it. Gives the task as it then is, and the exit code."""
    env = {name: value for name, value in {**os.environ, **taken["variables"]}.items() if value is not None}
    argv = taken["argv"] or [os.environ.get("SHELL") or "/bin/sh"]
    # A handler, and not SIG_IGN, which the program would inherit.
    before = {it: signal.signal(it, lambda *_: None) for it in (signal.SIGINT, signal.SIGQUIT)}
    try:
        code = subprocess.call(argv, cwd=taken["worktree_path"], env=env)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    client.post(f"/tasks/{taken['id']}/refresh")
    return client.task(taken["id"]), code


def way_back(task: TaskDetail) -> str | None:
    """The action that gives the task back, if it has steps still to run."""
    return {"paused": "resume", "blocked": "retry"}.get(task["state"])
