"""Shows a task live, and asks its gates and questions, until it can go no further."""

from __future__ import annotations

from collections.abc import Sequence

from vincent.cli import asking
from vincent.cli.console import Console
from vincent.cli.narrator import Narrator
from vincent.cli.watching import exit_code
from vincent.client import following
from vincent.client.api import Client, NoDaemonError
from vincent.client.runs import every_run, with_runs
from vincent.client.views import task_state
from vincent.client.views.lines import DIM, Span
from vincent.model.states import HOLDS_SLOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply, TaskDetail

_ASKS = ("awaiting_gate", "awaiting_input")


def follow(
    client: Client, console: Console, task_id: int, verbose: bool = False, seen: Sequence[StepRunReply] = ()
) -> TaskDetail:
    """Shows a task until it can go no further.

    `seen` are attempts that need no showing, and nor do the lanes that they started.
    """
    viewer = _Viewer(client, console, task_id, Narrator(client, console, verbose, seen))
    if seen:
        viewer.pass_over_lanes()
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

    def pass_over_lanes(self) -> None:
        lanes = self._client.tasks(parent_id=self._task_id)
        self._said |= {lane["id"]: task_state.state(lane).text for lane in lanes}

    def watch(self) -> TaskDetail:
        """Gives the task once it has finished, or needs what cannot be asked for here."""
        if self._console.as_json:
            changes = following.changes(self._client, self._task_id, output=False)
        else:
            changes = following.changes_with_lanes(self._client, self._task_id)
        for task in changes:
            self._show(task)
            if task["id"] == self._task_id and exit_code(task) is not None and (last := self._attend()):
                return last
        raise AssertionError("the stream ends only with an error")

    def _attend(self) -> TaskDetail | None:
        """Deals with what the task waits for. Gives the task, if that is as far as it goes."""
        task = self._client.task(self._task_id)  # What woke us may have been dealt with.
        if exit_code(task) is None:
            return None
        lanes = (self._client.task(lane) for lane in task_state.lanes_needing_a_person(task))
        asker = next((it for it in (task, *lanes) if it["state"] in _ASKS), None)
        self._show(task)
        if asker is None or not self._console.can_ask:
            return task
        try:
            asking.attend(self._client, self._console, asker)
        except EOFError:
            return task
        return None

    def _show(self, task: TaskDetail) -> None:
        """Prints what is new.

        Lanes that have moved on come first, so that their last words precede the merging of them.
        """
        if self._console.as_json:
            return
        for lane in reversed(self._client.tasks(parent_id=task["id"]) if "children" in task else []):
            if self._said.get(lane["id"]) != task_state.state(lane).text:
                self._show(detail := self._client.task(lane["id"]))
                self._report_wait(detail, f"lane {lane['lane_id']} (task {lane['id']})")
        if task["id"] == self._task_id:
            self._narrator.catch_up(task)
            self._report_wait(task, "the task")
        else:
            runs = [run | {"step_name": f"{task['lane_id']}: {run['step_name']}"} for run in every_run(task)]
            self._narrator.catch_up(with_runs(task, runs))

    def _report_wait(self, task: TaskDetail, who: str) -> None:
        """Says why a task waits.

        A running one's attempts speak for it, and a turn in the queue is news only if it may be long.
        """
        state = task_state.state(task)
        if self._said.get(task["id"]) == state.text:
            return
        self._said[task["id"]] = state.text
        waits = task["queued_reason"] or (task["state"] == "queued" and self._others_hold_slots())
        if waits or (task["id"] != self._task_id and task["state"] not in ("queued", "running")):
            untimed = task["queued_reason"] == "waiting" and not task["admit_not_before"]
            awaited = f", for {task['waits_for']}" if untimed else ""
            self._console.show([[Span(f"· {who} is ", DIM), state, Span(awaited, DIM)]])

    def _others_hold_slots(self) -> bool:
        running = self._client.tasks(state=",".join(HOLDS_SLOT), include_children=True)
        return any(self._task_id not in (it["id"], it["parent_task_id"]) for it in running)
