"""The table of tasks: which are listed, which is selected, and which are marked."""

from bisect import bisect_left
from contextlib import suppress
from functools import partial

from vincent.client.api import RefusedError
from vincent.client.views.lines import BOLD, DIM, INFO, WARN, Line, Span
from vincent.model.replies.tasks import TaskReply, TaskSummary
from vincent.tui.background import Fetched
from vincent.tui.bindings import Binding, moves
from vincent.tui.board.arrangement import NEEDS_YOU, Heading, Row, arrange
from vincent.tui.board.columns import Columns
from vincent.tui.canvas import Canvas
from vincent.tui.cells import dotted
from vincent.tui.keyboard import Mouse
from vincent.tui.prompt import Prompt
from vincent.tui.selection import Selection
from vincent.tui.services import Services

_MOST_FOUND = 200
_FILTER_HELP = (
    "filter by id, state, outcome, project, workflow or step, and search all tasks' words; "
    "`archived` lists the archived ones"
)
_GROUPINGS = (("project", "workflow"), ("project",), ("workflow",), ("state",), ())


class Table:
    """The table of tasks.

    The selection stays with its task as rows move; when that goes, its neighbour is selected.
    """

    def __init__(self, services: Services) -> None:
        self.query = ""
        self.marked: set[int] = set()
        self._client, self._overlays, self._daemon = services.client, services.overlays, services.daemon
        self._search: Fetched[tuple[str, list[TaskReply]]] = Fetched(services.background)
        self._regrouped, self._lanes = 0, False
        self._arranged_for: object = None
        self._rows: list[Row] = []
        self._tasks: list[TaskSummary] = []
        self._places: list[int] = []  # The row of each of those tasks.
        self._index = 0
        self._awaited: int | None = None
        self._view = Selection()
        self._columns = Columns(0)

    @property
    def task(self) -> TaskSummary | None:
        self._arrange()
        return self._tasks[self._index] if self._tasks else None

    @property
    def height(self) -> int:
        self._arrange()
        return len(self._rows) + 1

    def bindings(self) -> list[Binding]:
        return [
            *moves(self._move, self._view.height),
            Binding(["/"], _FILTER_HELP, self._ask, "filter"),
            Binding([" "], "select several tasks, to act on them all", self._mark),
            Binding(["g"], "group the tasks another way", self._regroup, "group"),
            Binding(["L"], "show or hide lanes", self._toggle_lanes, "lanes"),
        ]

    def select(self, task_id: int) -> None:
        """Selects a task, now or as soon as it is listed."""
        self._awaited, self._arranged_for, self.query = task_id, None, ""

    def next_in_need(self) -> None:
        if self.task and not any(it.get("inbox") for it in self._tasks):
            self.query = ""
        self._arrange()
        needy = [index for index, it in enumerate(self._tasks) if it.get("inbox")]
        if needy:
            self._index = next((index for index in needy if index > self._index), needy[0])
        else:
            self._overlays.tell([[Span("No task needs you.")]])

    def note(self) -> Line:
        parts = [
            [Span(f"{len(self.marked)} selected", WARN)] if self.marked else [],
            [Span(f"/{self.query}", WARN)] if self.query else [],
            [Span("with lanes", DIM)] if self._lanes else [],
            [Span(f"by {', '.join(self._grouping())}", DIM)] if self._grouping() and self._tasks else [],
            [Span(f"{self._index + 1} of {len(self._tasks)}", DIM)] if self._tasks else [],
        ]
        return dotted(parts)

    def draw(self, canvas: Canvas, *, focused: bool) -> None:
        if not self.task:
            canvas.put_centred([[Span("No task matches. esc clears the filter.", DIM)]])
            return
        top, body = canvas.above(1)
        self._view.count, self._view.index = len(self._rows), self._places[self._index]
        shown = [(index, self._rows[index]) for index in self._view.visible(body.height)]
        if self._columns.cells != canvas.width - 3:
            self._columns = Columns(canvas.width - 3)
        self._columns.fit([row for _, row in shown if not isinstance(row, Heading)])
        top.put(0, self._columns.headings(), 2)
        for y, (index, row) in enumerate(shown):
            if isinstance(row, Heading):
                style = f"{WARN if row.name == NEEDS_YOU else INFO} {BOLD}"
                body.put(y, [Span(row.name, style), Span(f" {row.count}", DIM)], 1)
                continue
            line = [Span("■" if row[0]["id"] in self.marked else " ", WARN), *self._columns.row(*row)]
            body.put_choice(y, line, chosen=index == self._view.index, focused=focused)
            body.keep_time(row[0])
        body.on_mouse(self._point)

    def _grouping(self) -> tuple[str, ...]:
        configured = tuple(self._daemon.config["tui"]["board"]["group_by"]) if self._daemon.config else ()
        cycle = list(dict.fromkeys([configured, *_GROUPINGS]))
        return cycle[self._regrouped % len(cycle)]

    def _arrange(self) -> None:
        found = self._found()
        wanted = (self._daemon.revision, self._grouping(), self.query, self._lanes, found)
        if self._arranged_for == wanted:
            return
        self._arranged_for = wanted
        selected = self._tasks[self._index]["id"] if self._tasks else None
        if self._awaited in self._daemon.tasks:
            selected, self._awaited = self._awaited, None
        archived = (it for it in found if it["state"] == "archived" and it["id"] not in self._daemon.tasks)
        listed, ids_found = [*self._daemon.tasks.values(), *archived], {it["id"] for it in found}
        self._rows = arrange(listed, self._grouping(), self.query, lanes=self._lanes, found=ids_found)
        self._places = [index for index, row in enumerate(self._rows) if not isinstance(row, Heading)]
        self._tasks = [row[0] for row in self._rows if not isinstance(row, Heading)]
        ids = [task["id"] for task in self._tasks]
        self._index = ids.index(selected) if selected in ids else max(min(self._index, len(ids) - 1), 0)
        self.marked &= self._daemon.tasks.keys()

    def _found(self) -> list[TaskReply]:
        """What the daemon's search gives for the filter, once it has answered."""

        def search(query: str) -> tuple[str, list[TaskReply]]:
            if query.removeprefix("#").isdecimal():
                with suppress(RefusedError):
                    return query, [self._client.task(int(query.removeprefix("#")))]
            wanted = {"archived": True} if query == "archived" else {"q": query}
            return query, self._client.tasks(limit=_MOST_FOUND, **wanted)

        if not self.query:
            return []
        self._search.want((self.query, self._daemon.revision, self._daemon.news), partial(search, self.query))
        query, found = self._search.value or ("", [])
        return found if query == self.query else []

    def _move(self, by: int) -> None:
        if self.task:
            self._index, self._awaited = max(min(self._index + by, len(self._tasks) - 1), 0), None

    def _point(self, mouse: Mouse) -> None:
        self._move(mouse.wheel or bisect_left(self._places, self._view.top + mouse.y) - self._index)

    def _mark(self) -> None:
        if task := self.task:
            self.marked ^= {task["id"]}
            self._move(1)

    def _regroup(self) -> None:
        self._regrouped += 1

    def _toggle_lanes(self) -> None:
        self._lanes = not self._lanes

    def _ask(self) -> None:
        def narrow(query: str) -> None:
            self.query = query.strip()
            if self.query:
                self._tasks, self._index, self._arranged_for = [], 0, None

        self._overlays.open(Prompt(self._overlays, "filter", self.query, narrow))
