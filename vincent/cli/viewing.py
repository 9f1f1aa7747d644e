"""Shows a task live, and asks its gates and questions, until it can go no further."""

from __future__ import annotations

from collections.abc import Iterable

from vincent.cli import asking
from vincent.cli.console import Console
from vincent.cli.narrator import Narrator
from vincent.cli.watching import exit_code
from vincent.client import following
from vincent.client.api import Client, NoDaemonError
from vincent.client.views import tasks
from vincent.client.views.lines import DIM, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Document

_ASKS = ("awaiting_gate", "awaiting_input")


def follow(
    client: Client, console: Console, task_id: int, verbose: bool = False, seen: Iterable[Document] = ()
) -> Document:
    """`seen` are attempts that need no showing."""
    viewer = _Viewer(client, console, task_id, Narrator(client, console, verbose, seen))
    try:
        return following.through_restarts(client, viewer.watch)
    except KeyboardInterrupt:
        console.note(
            f"\nDetached; task {task_id} goes on. Watch it with `vincent task logs -f {task_id}`, "
            f"or stop it with `vincent task cancel {task_id}`."
        )
        raise
    except NoDaemonError as error:
        raise NoDaemonError(f"{error}. Task {task_id} goes on from there") from error


class _Viewer:
    def __init__(self, client: Client, console: Console, task_id: int, narrator: Narrator) -> None:
        self._client = client
        self._console = console
        self._task_id = task_id
        self._narrator = narrator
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
