"""`vincent run`, the front door: from a sentence to a checked commit on a branch."""

from __future__ import annotations

import shlex
from pathlib import Path

from vincent.cli import asking, drafting, patches
from vincent.cli.console import Console
from vincent.cli.main import INTERRUPTED
from vincent.cli.watching import Narrator, exit_code
from vincent.client import following
from vincent.client.api import Client, NoDaemonError
from vincent.client.commands.tasks import create
from vincent.client.launching import ensure_daemon
from vincent.client.views import diff, figures, tasks
from vincent.client.views.lines import BOLD, DIM, GOOD, WARN, Line, Span, facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Document
    from vincent.client.table import Values

_ASKS = ("awaiting_gate", "awaiting_input")


def run(client: Client, console: Console, values: Values) -> int:
    values |= drafting.work(values) | drafting.base(console, values)
    if ensure_daemon(client):
        console.note("Started the daemon.")
    if not (values["workflow"] or values["file"]):
        values["workflow_yaml"] = drafting.one_step(client, values)
    task = create(client, values)
    console.warn(task["warnings"])
    if values["detach"]:
        console.answer(task, tasks.created(task, console.width))
        console.note(f"Watch it with `vincent task logs -f {task['id']}`.")
        return 0
    number = task["id"]
    try:
        if not console.as_json:
            console.show([[Span(f"Task {number}: {task['title']}", BOLD)]])
        task = following.through_restarts(client, _Viewer(client, console, number, values["verbose"]).watch)
    except KeyboardInterrupt:
        console.note(
            f"\nDetached; task {number} goes on. Watch it with `vincent task logs -f {number}`, "
            f"or stop it with `vincent task cancel {number}`."
        )
        return INTERRUPTED
    except NoDaemonError as error:
        raise NoDaemonError(f"{error}. Task {number} goes on from there") from error
    console.answer(task, () if console.as_json else [[], *_conclusion(client, task, console.width)])
    return exit_code(task) or 0


class _Viewer:
    def __init__(self, client: Client, console: Console, task_id: int, verbose: bool) -> None:
        self._client = client
        self._console = console
        self._task_id = task_id
        self._narrator = Narrator(client, console, verbose)
        self._said: dict[int, str] = {}

    def watch(self) -> Document:
        """Gives the task once it has finished, or needs what cannot be asked for here."""
        for task in following.changes(self._client, self._task_id, output=not self._console.as_json):
            if not self._console.as_json:
                self._narrator.catch_up(task)
                self._report_waits(task)
            if exit_code(task) is not None and (last := self._attend()):
                return last
        raise AssertionError("the stream ends only with an error")

    def _attend(self) -> Document | None:
        """The task, if that is as far as it goes."""
        task: Document = self._client.get(f"/tasks/{self._task_id}")  # What woke us may have been dealt with.
        if exit_code(task) is None:
            return None
        lanes = (self._client.get(f"/tasks/{lane}") for lane in tasks.lanes_needing_a_person(task))
        asker = next((it for it in (task, *lanes) if it["state"] in _ASKS), None)
        if not self._console.as_json:
            self._narrator.catch_up(task)
        if asker is None or not self._console.can_ask:
            return task
        try:
            asking.attend(self._client, self._console, asker)
        except EOFError:
            return task
        return None

    def _report_waits(self, task: Document) -> None:
        lanes = self._client.get("/tasks", parent_id=task["id"]) if "children" in task else []
        for it in (*lanes, task):
            state = tasks.state(it)
            worth_saying = (
                it is not task or it["queued_reason"] or (it["state"] == "queued" and self._slots_are_full())
            )
            if worth_saying and self._said.get(it["id"]) != state.text:
                who = f"lane {it['lane_id']} (task {it['id']})" if it is not task else "the task"
                self._console.show([[Span(f"· {who} is ", DIM), state]])
            self._said[it["id"]] = state.text

    def _slots_are_full(self) -> bool:
        running = self._client.get("/tasks", state="running,awaiting_input", include_children=True)
        return any(it["id"] != self._task_id for it in running)


def _conclusion(client: Client, task: Document, cells: int) -> list[Line]:
    number, branch = task["id"], task["branch_name"]
    changes = (
        diff.files(patches.lines(client, number))
        if task["worktree_path"] and Path(task["worktree_path"]).is_dir()
        else []
    )
    about = [
        ("Branch", task["worktree_path"] and branch),
        ("Cost", figures.cost(task)),
        ("Tokens", figures.tokens(task)),
    ]
    if task["state"] != "done":
        return [
            *tasks.outcome(task, cells),
            *facts(about),
            *(diff.stat(changes, cells) if changes else []),
            *tasks.need(task),
        ]
    lines = [[Span(f"Task {number} is done.", GOOD)], *facts(about), *diff.stat(changes, cells), []]
    if not changes:
        return [
            *lines,
            *facts(
                [
                    ("Ask for more", f'vincent task follow-up {number} "…"'),
                    ("Or tidy up", f"vincent task archive {number}"),
                ]
            ),
        ]
    if drafting.git(Path(task["worktree_path"]), "status", "--porcelain"):
        lines.append([Span("Some of the work is not committed.", WARN)])
        take = ("Open it", f'cd "$(vincent task path {number})"')
    else:
        take = ("Take it", f"git merge {shlex.quote(branch)}")
    return [
        *lines,
        *facts(
            [("Read it", f"vincent task diff {number}"), take, ("Tidy up", f"vincent task archive {number}")]
        ),
    ]
