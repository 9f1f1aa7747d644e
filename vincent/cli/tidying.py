"""`gc`, and archiving tasks by their age, their outcome or their project."""

from __future__ import annotations

import time

from vincent.cli.console import Console
from vincent.cli.performing import call_and_print, perform
from vincent.client import lookup
from vincent.client.api import Client, RefusedError
from vincent.client.table import Values, given
from vincent.client.views import action_replies
from vincent.client.views.figures import counted
from vincent.client.views.lines import WARN, Line, Span
from vincent.model.errors import InvalidError
from vincent.model.units import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import ActionReply
    from vincent.model.replies.gc import SweepReply


def gc(client: Client, console: Console, values: Values) -> int:
    sweep: SweepReply = call_and_print("gc", client, console, values)
    if failed := [it["path"] for it in sweep["orphans"] if "error" in it]:
        console.complain(f"could not remove {', '.join(failed)}; `vincent daemon logs` says why")
    return 1 if failed else 0


def archive(client: Client, console: Console, values: Values) -> int:
    chooses = values["older_than"] is not None or values["merged"] or values["project"]
    if bool(chooses) == bool(values["ids"]):
        raise InvalidError(
            "give either task ids or --older-than, --merged or --project; see `vincent task archive --help`"
        )
    if values["ids"] and not values["dry_run"]:
        return perform("task archive", client, console, values)
    if chooses and values["force"]:
        raise InvalidError(
            "--older-than, --merged and --project take only clean tasks; "
            "use `vincent task archive ID --force`"
        )
    return _archive_each(client, console, values["ids"] or _finished(client, values), values)


def archive_old(client: Client, console: Console, age: float) -> int:
    return _archive_each(client, console, _finished(client, {"older_than": age}), {})


def _finished(client: Client, values: Values) -> list[int]:
    """The finished tasks that the options choose, the oldest first."""
    project_id = lookup.project_filter(client, values)
    found = client.tasks(state="done,aborted", project_id=project_id)
    latest = None if values["older_than"] is None else timestamp(time.time() - values["older_than"])
    return [
        it["id"]
        for it in reversed(found)
        if (latest is None or (it["finished_at"] or it["updated_at"]) <= latest)
        and (not values.get("merged") or it.get("outcome") == "merged")
    ]


def _archive_each(client: Client, console: Console, ids: list[int], values: Values) -> int:
    """Archives the tasks, or says what that would do. One with unsaved work is kept, which is no failure."""
    archived, kept, failures, dry_run = [], [], 0, values.get("dry_run")
    for task_id in ids:
        try:
            reply: ActionReply = client.post(
                f"/tasks/{task_id}/archive", given(values, "force", "delete_branch", "dry_run")
            )
        except RefusedError as error:
            kept.append({"id": task_id, "message": str(error)})
            if "state" in error.details or error.details.get("reason") == "worktree_dirty":
                console.note(f"Kept: {error}")
            else:
                failures += 1
                console.complain(error)
            continue
        archived.append(reply)
        console.warn(reply.get("warnings", ()))
        if not console.as_json:
            console.show([_would_archive(reply)] if dry_run else action_replies.outcome(reply, console.width))
    did, keep = ("Would archive", "keep") if dry_run else ("Archived", "kept")
    said = f"{did} {counted(len(archived), 'task')}{f' and {keep} {len(kept)}' if kept else ''}."
    if never := ", ".join(str(it["id"]) for it in archived if it.get("outcome") == "unmerged"):
        said += f" Never merged: {never}."
    console.say({"archived": archived, "kept": kept, **given(values, "dry_run")}, said)
    return 1 if failures else 0


def _would_archive(task: ActionReply) -> Line:
    branch = ", and delete its branch" if task.get("would_delete_branch") else ""
    never = Span(" It was never merged." if task["outcome"] == "unmerged" else "", WARN)
    return [Span(f"Would archive task {task['id']} ({task['title']}){branch}."), never]
