"""`task wait`, for one task or for several."""

from __future__ import annotations

import signal
from functools import partial

from vincent.cli.console import Console
from vincent.cli.main import FAILED, NEEDS_PERSON, TIMED_OUT
from vincent.cli.watching import exit_code
from vincent.client import following
from vincent.client.api import Client
from vincent.client.event_stream import subscribe
from vincent.client.table import Values, refuse_both
from vincent.client.views import needs
from vincent.model.errors import InvalidError
from vincent.model.states import WAITS_FOR_PERSON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import TaskDetail

_AT_WORK = "queued,running,awaiting_children"


class _OutOfTimeError(Exception):
    pass


def wait(client: Client, console: Console, values: Values) -> int:
    """Exits with the gravest code among the tasks that it reports."""

    def expire(*_: object) -> None:
        raise _OutOfTimeError

    refuse_both(values, "--all", "--any")
    if not (values["ids"] or values["all"] or values["any"]):
        raise InvalidError(
            "name the tasks to wait for, or give --all or --any; see `vincent task wait --help`"
        )
    ids = list(dict.fromkeys(values["ids"] or (it["id"] for it in reversed(client.tasks(state=_AT_WORK)))))
    if not ids:
        console.note("No task is at work.")
    merging: set[int] = set()
    if_going = NEEDS_PERSON  # The exit code for a task that is not at rest.
    try:
        if values["timeout"] is not None:
            signal.signal(signal.SIGALRM, expire)
            signal.setitimer(signal.ITIMER_REAL, max(values["timeout"], 0.001))
        at_rest = partial(_at_rest, client, console, ids, values["any"], merging)
        found = following.through_restarts(client, at_rest) if ids else []
        signal.setitimer(signal.ITIMER_REAL, 0)
    except _OutOfTimeError:
        found, if_going = [client.task(it) for it in ids], TIMED_OUT
    lines = [line for task in found for line in needs.at_rest(task)]
    console.answer(found[0] if len(values["ids"] or ()) == 1 else found, lines)
    codes = [if_going if (code := exit_code(it)) is None else code for it in found]
    unmerged = any(it["id"] in merging and it["outcome"] == "unmerged" for it in found)
    return max([*codes, FAILED if unmerged else 0])


def _at_rest(
    client: Client, console: Console, ids: list[int], first: bool, merging: set[int]
) -> list[TaskDetail]:
    """The tasks once all are at rest, or with `first` those that are as soon as any is.

    Once one of them needs a person, those that cannot start until a person acts count as at rest too.
    `merging` gets the ids of those that are merging as the wait begins.
    """
    with subscribe(client) as stream:
        known = {it: client.task(it) for it in ids}
        merging.update(it["id"] for it in known.values() if it.get("merging"))
        batches = iter(stream)
        while True:
            resting = [it for it in known.values() if exit_code(it) is not None]
            if len(resting) == len(known) or (first and resting):
                return resting
            going = [it for it in known.values() if exit_code(it) is None]
            if NEEDS_PERSON in map(exit_code, resting) and all("held_up_by" in it for it in going):
                return list(known.values())
            for task in going:
                console.note_once(needs.hold_up(task))
            events = next(batches)
            changed = {event.get("task_id", 0) for event in events}
            moves = (event["payload"] for event in events if event["type"] == "task.state_changed")
            if any(WAITS_FOR_PERSON & {move.get("from"), move.get("to")} for move in moves):
                changed |= {it["id"] for it in known.values() if it["queued_reason"] == "dependency"}
            for task_id in known.keys() & changed:
                known[task_id] = client.task(task_id)
