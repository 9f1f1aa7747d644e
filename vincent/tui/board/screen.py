"""The board: lays its panes out, and knows which has the focus."""

from functools import partial
from typing import Any

from vincent.client.api import Client
from vincent.client.editing import editable_key
from vincent.client.runs import every_run
from vincent.client.table import Command
from vincent.client.views import step_runs, tasks
from vincent.client.views.lines import BOLD, DIM, Line, Span, paragraph
from vincent.model.replies.tasks import TaskDetail
from vincent.tui.background import Background
from vincent.tui.bindings import Binding
from vincent.tui.board import advice
from vincent.tui.board.attempts import Attempts
from vincent.tui.board.diff import Diff
from vincent.tui.board.output import Output
from vincent.tui.board.reports import Machine, Receipt
from vincent.tui.board.table import Table
from vincent.tui.canvas import Canvas, tabs
from vincent.tui.cells import all_wrapped
from vincent.tui.daemon_state import DaemonState
from vincent.tui.overlays import Overlays
from vincent.tui.pager import Pager
from vincent.tui.performing import Target
from vincent.tui.screen import Screen
from vincent.tui.services import Services

_TASKS, _ATTEMPTS, _READER = "tasks", "attempts", "reader"
_TABS = ("Output", "Diff", "Attempt diff", "Receipt", "Details")
_OUTPUT, _DIFF, _OWN_DIFF, _RECEIPT, _DETAILS = _TABS
_MACHINE = "Machine"  # Only a task that has entered one has this tab.
_OF_AN_ATTEMPT = (_OUTPUT, _OWN_DIFF)
_NO_CHECKPOINTS = "Only an agent's attempt or a check has a diff of its own. Choose one on the left."


class Board(Screen):
    """The main screen.

    An opened task has all of it, and a tab that is about the whole task has the whole width.
    """

    def __init__(
        self, client: Client, background: Background, overlays: Overlays, daemon: DaemonState
    ) -> None:
        self._daemon = daemon
        self._services = services = Services(client, background, overlays, daemon)
        self._table, self._attempts = Table(services), Attempts()
        self._output, self._details = Output(services), Pager(overlays)
        self._diff, self._receipt, self._machine = (
            Diff(services, 0),
            Receipt(services, 0),
            Machine(services, 0),
        )
        self._focus, self._tab = _TASKS, _OUTPUT
        self._opened: int | None = None
        self._since_review = False

    @property
    def _tabs(self) -> tuple[str, ...]:
        task = self._daemon.detail
        return (*_TABS, _MACHINE) if self._tab == _MACHINE or (task and task.get("has_machine")) else _TABS

    def subject(self) -> Target:
        task = self._table.task
        marked = () if self._opened else tuple(self._daemon.tasks[it] for it in sorted(self._table.marked))
        if not task:
            return Target(marked=marked, on_success=self._after)
        values, names = self._attempts.pointed(task["id"])
        if self._focus == _READER and self._tab == _DIFF and self._diff.task_id == task["id"]:
            in_diff, called = self._diff.pointed()
            values, names = values | in_diff, names | called
        values["project"], names["project"] = task["project_id"], f"the project {task['project_name']}"
        detail = self._daemon.detail
        editable = bool(detail and editable_key(detail))
        latest = detail if detail and detail["id"] == task["id"] else task
        trees = (pane.tree for pane in (self._diff, self._receipt) if pane.task_id == task["id"])
        shown = {"run_id": latest.get("run_id", task.get("run_id")), "expected_tree": next(trees, None)}
        return Target(values, names, task, marked, self._after, editable, shown)

    def bindings(self) -> list[Binding]:
        panes = {
            _TASKS: self._table.bindings,
            _ATTEMPTS: self._attempts.bindings,
            _OUTPUT: self._output.bindings,
            _DIFF: self._diff.bindings,
            _OWN_DIFF: self._diff.bindings,
            _RECEIPT: self._receipt.bindings,
            _DETAILS: self._details.bindings,
            _MACHINE: self._machine.bindings,
        }
        focused = panes[self._tab if self._focus == _READER else self._focus]
        return [*focused(), *(self._output.switches() if self._tab == _OUTPUT else ()), *self._own()]

    def guide(self) -> dict[str, list[Binding]]:
        moving = {key for binding in self._attempts.bindings() for key in binding.keys}
        table, diff = (
            [it for it in pane.bindings() if it.keys[0] not in moving] for pane in (self._table, self._diff)
        )
        return {
            "Board": [*self._own(), *table],
            "Moving": self._attempts.bindings(),
            "Output and diff": [*self._output.switches(), *diff],
        }

    def hide(self) -> None:
        self._output.show(0, None)

    def draw(self, canvas: Canvas, title: Line) -> None:
        task = self._table.task
        self._daemon.watch(task["id"] if task else None)
        if not task or self._opened not in (None, task["id"]):
            self._opened, self._focus = None, _TASKS
        if not (self._daemon.tasks or self._table.query):
            self.hide()
            advice.draw_welcome(canvas.box(title).inset(), self._daemon)
            return
        if task and self._opened:
            top, canvas = canvas.above(1)
            advice.draw_summary(top.inset(), task)
        else:
            top, canvas = canvas.above(max(min(self._table.height + 2, (canvas.height * 11) // 20), 6))
            focused = self._focus == _TASKS
            self._table.draw(top.box(title, self._table.note(), focused=focused), focused=focused)
        self._draw_task(canvas, self._daemon.detail)

    def _draw_task(self, canvas: Canvas, task: TaskDetail | None) -> None:
        self._attempts.show(task, checkpointed=self._tab == _OWN_DIFF)
        focused, right = self._focus == _ATTEMPTS, canvas
        if focused or not self._opened or self._tab in _OF_AN_ATTEMPT:
            left, right = canvas.beside(min(max(canvas.width // 4 + 2, 24), 44))
            heading = [Span("Attempts", BOLD if focused else DIM)]
            self._attempts.draw(left.box(heading, focused=focused), focused=focused)
        inside = right.box(tabs(self._tabs, self._tab), focused=self._focus == _READER)
        self._output.show(task["id"] if task else 0, self._attempts.run if self._tab == _OUTPUT else None)
        self._renew_readers(task["id"] if task else 0)
        if not task:
            if self._daemon.connection == "lost":
                inside.put(0, [Span("Shown when the daemon is back.", DIM)], 2)
            return
        right.annotate(self._draw_tab(inside, task))

    def _renew_readers(self, task_id: int) -> None:
        """Starts each pane's reader afresh when it comes into view, or when its subject changes."""
        run = self._attempts.run
        own = self._tab == _OWN_DIFF and run and step_runs.has_checkpoints(run)
        shown, run_id = (task_id, run["id"]) if own and run else (task_id if self._tab == _DIFF else 0, None)
        since_review = self._since_review and self._tab == _DIFF
        if (shown, run_id, since_review) != (self._diff.task_id, self._diff.run_id, self._diff.since_review):
            self._diff = Diff(self._services, shown, run_id, since_review)
        if (shown := task_id if self._tab == _RECEIPT else 0) != self._receipt.task_id:
            self._receipt = Receipt(self._services, shown)
        if (shown := task_id if self._tab == _MACHINE else 0) != self._machine.task_id:
            self._machine = Machine(self._services, shown)

    def _draw_tab(self, canvas: Canvas, task: TaskDetail) -> Line:
        """Draws the open tab, and gives a note for the border."""
        if self._tab == _OUTPUT:
            return self._output.draw(advice.draw_need(canvas, task))
        inside = canvas.inset()
        if self._tab == _DETAILS:
            self._details.lines = tasks.detail(task, inside.width)
            self._details.draw(inside)
            canvas.keep_time(task)
            return self._details.note()
        news = (self._daemon.registry, self._daemon.news, [run["state"] for run in every_run(task)])
        if self._tab == _RECEIPT:
            return self._receipt.present(inside, news)
        if self._tab == _MACHINE:
            return self._machine.present(
                inside, (task["state"], task["step_name"], task.get("visits_left_out"), news)
            )
        if not self._diff.task_id:
            inside.put_all(all_wrapped(paragraph(_NO_CHECKPOINTS, DIM), inside.width))
            return []
        self._diff.refresh(canvas, news, running=task["state"] == "running")
        return self._diff.present(inside, focused=self._focus == _READER)

    def _own(self) -> list[Binding]:
        def tab(key: str, name: str, help: str, hint: str = "") -> Binding:
            return Binding([key], help, partial(self._turn_to, name), hint)

        back = "back" if self._opened else ""
        return [
            Binding(["enter"], "open the task on the whole screen", self._open, "" if back else "open"),
            Binding(["!"], "the next task that needs you", self._next_in_need),
            tab("d", _DIFF, "the task's diff, or its output again", "diff"),
            Binding(
                ["V"],
                "only what has changed since you last asked for changes, or all again",
                self._review_again,
            ),
            tab("D", _OWN_DIFF, "what the selected attempt alone changed", "attempt diff"),
            tab("e", _RECEIPT, "the receipt, with the findings and the ranking", "receipt"),
            tab("t", _DETAILS, "the task's details, or its output again"),
            tab("B", _MACHINE, "where the task's machine stands"),
            Binding(["right", "l"], "next tab", partial(self._turn, 1)),
            Binding(["left", "h"], "previous tab", partial(self._turn, -1)),
            Binding(["tab"], "focus the next pane", partial(self._cycle, 1), "focus"),
            Binding(["shift-tab"], "focus the pane before", partial(self._cycle, -1)),
            Binding(["esc"], "back; then drop the selection, then the filter", self._back, back),
        ]

    def _cycle(self, by: int) -> None:
        panes = [_ATTEMPTS, _READER] if self._opened else [_TASKS, _ATTEMPTS, _READER]
        self._focus = panes[(panes.index(self._focus) + by) % len(panes)]

    def _open(self) -> None:
        if task := self._table.task:
            self._tab = _OUTPUT if self._focus == _ATTEMPTS and self._tab != _OWN_DIFF else self._tab
            self._opened, self._focus = task["id"], _READER

    def _turn(self, by: int) -> None:
        self._tab = self._tabs[(self._tabs.index(self._tab) + by) % len(self._tabs)]

    def _turn_to(self, tab: str) -> None:
        self._tab, self._since_review = _OUTPUT if self._tab == tab else tab, False
        focus = {_OUTPUT: _READER if self._opened else _TASKS, _OWN_DIFF: _ATTEMPTS}
        self._focus = focus.get(self._tab, _READER)

    def _review_again(self) -> None:
        self._since_review = not (self._since_review and self._tab == _DIFF)
        self._tab, self._focus = _DIFF, _READER

    def _next_in_need(self) -> None:
        self._table.next_in_need()
        if self._opened and (task := self._table.task):
            self._opened = task["id"]

    def _back(self) -> None:
        if self._focus != _TASKS or self._tab != _OUTPUT:
            self._opened, self._focus, self._tab = None, _TASKS, _OUTPUT
        elif self._table.marked:
            self._table.marked.clear()
        else:
            self._table.query = ""

    def _after(self, command: Command, reply: Any) -> None:
        if command.path in ("task add", "task fork", "ask"):
            self._table.select(reply["id"])
        elif command.action and isinstance(reply, dict):
            self._table.marked.discard(reply.get("id", 0))
