"""Checkpoints, undo, fork, the receipt, the proof, the journal and requests to the model."""

from __future__ import annotations

from vincent.client.api import Client, records
from vincent.client.table import AGENT_CHOICE, ID, Argument, Command, Values, task_report, whole_number
from vincent.client.views import action_replies, proof, requests
from vincent.client.views import evidence as views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.events import JournalRecord

_RUN = Argument(
    "--run N",
    "the attempt, by default the last agent's; `vincent task show` gives N as RUN",
    key="run_id",
    convert=whole_number,
)


def _filled(values: Values, *keys: str) -> Values:
    """The values that are given. A form's field that has been emptied counts as not given."""
    return {key: values[key] for key in keys if values.get(key) not in (None, "")}


def _journal(client: Client, values: Values) -> list[JournalRecord]:
    with client.open("GET", f"/tasks/{values['id']}/journal") as reply:
        return list(records(reply))


COMMANDS = (
    task_report("receipt", "show what was checked, on which content, and where it landed", views.receipt),
    task_report(
        "proof",
        "show whether a task's checks pass because of its change, with the evidence",
        proof.in_full,
        key="Y",
    ),
    task_report(
        "preview",
        "preview a merge: its checks, and other tasks that touch the same files",
        views.merge_preview,
        route="merge",
    ),
    task_report("checkpoints", "list the saved states of a task's worktree", views.checkpoints, key="C"),
    Command("task journal", "tell a task's whole story", (ID,), _journal, views.journal, key="J"),
    Command(
        "task requests",
        "list the built-in agent's requests to its model, or show one in full",
        (ID, Argument("[N]", "the request to show", key="seq", convert=whole_number)),
        lambda client, values: client.get(
            f"/tasks/{values['id']}/requests" + "".join(f"/{it}" for it in _filled(values, "seq").values())
        ),
        requests.shown,
    ),
    Command(
        "task undo",
        "put the files and the branch back to before an attempt",
        (ID, _RUN, Argument("--checkpoint SHA", "or to this checkpoint")),
        lambda client, values: client.post(
            f"/tasks/{values['id']}/undo", _filled(values, "run_id", "checkpoint")
        ),
        views.undone,
        key="u",
        confirm="Undo",
    ),
    Command(
        "task fork",
        "try an attempt again as a new task, perhaps with another agent",
        (ID, _RUN, Argument("--title TITLE", "instead of the task's own"), *AGENT_CHOICE),
        lambda client, values: client.post(
            f"/tasks/{values['id']}/fork", _filled(values, "run_id", "title", "agent", "model", "effort")
        ),
        action_replies.created,
        key="F",
    ),
)
