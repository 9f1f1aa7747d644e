"""Commands that keep reading: a task's logs, and the event stream."""

from __future__ import annotations

from itertools import chain

from vincent.cli.console import Console
from vincent.cli.main import FAILED, NEEDS_PERSON
from vincent.cli.narrator import Narrator
from vincent.client import following, lookup
from vincent.client.api import Client
from vincent.client.event_stream import subscribe
from vincent.client.runs import chosen_runs, with_runs
from vincent.client.table import Values
from vincent.client.views import figures, needs, task_state
from vincent.client.views.lines import BOLD, DIM, Line, Span
from vincent.model import states
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.events import EventReply
    from vincent.model.replies.tasks import TaskDetail, TaskSummary


def exit_code(task: TaskSummary) -> int | None:
    """The exit code for a task's state. None while it can get further by itself."""
    if task["state"] in states.SETTLED:
        return 0 if "done" in (task["state"], task["archived_from"]) else FAILED
    waits = task["state"] in states.WAITS_FOR_PERSON or task_state.lanes_needing_a_person(task)
    return NEEDS_PERSON if waits else None


def logs(client: Client, console: Console, values: Values) -> int:
    narrator = Narrator(client, console, values["verbose"], trials=True)

    def narrate(task: TaskDetail) -> bool:
        runs = chosen_runs(task, values["step"], values["run"])
        narrator.catch_up(with_runs(task, runs))
        return bool(runs)

    def follow() -> int:
        for task in following.changes(client, values["id"], output=True):
            narrate(task)
            if task["state"] in (*states.SETTLED, "blocked"):
                console.tell(needs.at_rest(task))
                break
        return 0

    if values["follow"]:
        return following.through_restarts(client, follow)
    if not narrate(task := client.task(values["id"])):
        if values["step"] or values["run"]:
            raise InvalidError(
                f"task {task['id']} has no such attempt; `vincent task show {task['id']}` lists them"
            )
        console.note(f"Task {task['id']} is {task['state']}, and no step has run.")
    return 0


def events(client: Client, console: Console, values: Values) -> int:
    filters = {"project_id": lookup.project_filter(client, values), "types": values["types"]}
    last_id = values["since"]

    def relay() -> int:
        nonlocal last_id
        with subscribe(client, values["task"], last_id, **filters) as stream:
            last_id = stream.starts_after if last_id is None else last_id
            for event in chain.from_iterable(stream):
                last_id = event["id"]
                console.answer(event, [_event_line(event)])
        return 0

    return following.through_restarts(client, relay)


def _event_line(event: EventReply) -> Line:
    details = " ".join(f"{key}={value}" for key, value in event["payload"].items() if value is not None)
    about = f" task {event['task_id']}" if "task_id" in event else ""
    return [
        Span(f"{figures.local_time(event['ts'])} {event['id']} ", DIM),
        Span(event["type"], BOLD),
        Span(f"{about} {details}"),
    ]
