"""`gc`, and archiving tasks by their age."""

from __future__ import annotations

import time

from vincent.cli.console import Console
from vincent.cli.performing import perform, shared
from vincent.client.api import Client, RefusedError
from vincent.client.views.figures import counted
from vincent.client.views.lines import Span
from vincent.model.errors import InvalidError
from vincent.model.units import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values
    from vincent.model.replies.gc import SweepReply


def gc(client: Client, console: Console, values: Values) -> int:
    command = shared("gc")
    sweep: SweepReply = command.call(client, values)
    console.answer(sweep, command.view(sweep, console.width))
    if failed := [it["path"] for it in sweep["orphans"] if "error" in it]:
        console.complain(f"could not remove {', '.join(failed)}; `vincent daemon logs` says why")
    return 1 if failed else 0


def archive(client: Client, console: Console, values: Values) -> int:
    if (values["older_than"] is None) == (not values["ids"]):
        raise InvalidError("give either task ids or --older-than; see `vincent task archive --help`")
    if values["ids"]:
        return perform(shared("task archive"), client, console, values)
    if values["force"]:
        raise InvalidError("--older-than takes only clean tasks; use `vincent task archive ID --force`")
    return archive_old(client, console, values["older_than"])


def archive_old(client: Client, console: Console, age: float) -> int:
    """Archives the tasks that finished long enough ago.

    One with unsaved work is kept, which is no failure.
    """
    command, latest = shared("task archive"), timestamp(time.time() - age)
    archived, kept, failures = [], [], 0
    for task in reversed(client.tasks(state="done,aborted")):
        if (task["finished_at"] or task["updated_at"]) > latest:
            continue
        try:
            archived.append(reply := command.call(client, {"id": task["id"]}))
        except RefusedError as error:
            kept.append({"id": task["id"], "message": str(error)})
            if "state" in error.details or error.details.get("reason") == "worktree_dirty":
                console.note(f"Kept: {error}")
            else:
                failures += 1
                console.complain(error)
            continue
        console.warn(reply.get("warnings", ()))
        if not console.as_json:
            console.show(command.view(reply, console.width))
    said = f"Archived {counted(len(archived), 'task')}{f' and kept {len(kept)}' if kept else ''}."
    console.answer({"archived": archived, "kept": kept}, [[Span(said)]])
    return 1 if failures else 0
