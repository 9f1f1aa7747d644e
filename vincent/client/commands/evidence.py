"""Checkpoints, undo, fork and the receipt."""

from __future__ import annotations

from vincent.client.table import AGENT_CHOICE, ID, Argument, Command, given, whole_number
from vincent.client.views import evidence as views
from vincent.client.views import tasks

_RUN = Argument(
    "--run",
    "the attempt, as `vincent task show` numbers it; by default the last agent's",
    key="run_id",
    shown="N",
    convert=whole_number,
)

COMMANDS = (
    Command(
        "task receipt",
        "show what was checked, on which content, and where it landed",
        (ID,),
        lambda client, values: client.get(f"/tasks/{values['id']}/receipt"),
        views.receipt,
    ),
    Command(
        "task preview",
        "preview a merge: its checks, and other tasks that touch the same files",
        (ID,),
        lambda client, values: client.get(f"/tasks/{values['id']}/merge"),
        views.merge_preview,
    ),
    Command(
        "task checkpoints",
        "list the saved states of a task's worktree",
        (ID,),
        lambda client, values: client.get(f"/tasks/{values['id']}/checkpoints"),
        views.checkpoints,
    ),
    Command(
        "task undo",
        "put the files and the branch back to before an attempt",
        (ID, _RUN, Argument("--checkpoint", "or to this checkpoint", shown="SHA")),
        lambda client, values: client.post(
            f"/tasks/{values['id']}/undo", given(values, "run_id", "checkpoint")
        ),
        views.undone,
        confirm="Undo the last attempt of",
    ),
    Command(
        "task fork",
        "try an attempt again as a new task, perhaps with another agent",
        (ID, _RUN, Argument("--title", "instead of the task's own"), *AGENT_CHOICE),
        lambda client, values: client.post(
            f"/tasks/{values['id']}/fork", given(values, "run_id", "title", "agent", "model", "effort")
        ),
        tasks.created,
    ),
)
