"""A task as a row of the board, at any width."""

from collections.abc import Sequence

from vincent.client.views import board, evidence, figures
from vincent.client.views.lines import BOLD, DIM, Line, Span, width
from vincent.model.replies.tasks import TaskSummary
from vincent.model.states import SETTLED
from vincent.tui.cells import clipped, joined, length, padded

_WIDE, _ROOMY = 110, 150
_RIGHT = ("ID", "TIME", "COST")


class Columns:
    """The board's column widths.

    They widen for the rows that come into view and never narrow, so that scrolling does not shake them.

    On a narrow screen the status has no column, and shares the title's.
    """

    def __init__(self, cells: int) -> None:
        self.cells = cells
        self._wide = cells >= _WIDE
        self._gap = Span("  " if self._wide else " ")
        self._needs = {
            "ID": 2,
            "TITLE": 24,
            "STATE": 9,
            "OK": 2,
            "STEP": 8,
            "STATUS": 16,
            "TIME": 6,
            "COST": 5,
        }
        self._widths: dict[str, int] = {}

    def fit(self, rows: Sequence[tuple[TaskSummary, int]]) -> None:
        for task, depth in rows:
            for name, line in self._cells(task, depth, self.cells).items():
                self._needs[name] = max(self._needs[name], length(line))
        widths = self._needs | {"STEP": min(self._needs["STEP"], self.cells // (5 if self._wide else 6) + 1)}
        if not self._wide:
            del widths["STATUS"]
        fixed = sum(cells for name, cells in widths.items() if name not in ("TITLE", "STATUS"))
        widths["TITLE"] = room = max(self.cells - fixed - len(self._gap.text) * (len(widths) - 1), 0)
        if self._wide:
            widths["TITLE"] = min(
                self._needs["TITLE"] + 2, max(room - self._needs["STATUS"], room * 3 // 5), 72
            )
            widths["STATUS"] = room - widths["TITLE"]
        self._widths = widths

    def headings(self) -> Line:
        return self._line({name: [Span(name, DIM)] for name in self._widths})

    def row(self, task: TaskSummary, depth: int) -> Line:
        cells = self._cells(task, depth, self._widths["STEP"])
        # How a done task's checks stand is in its mark already.
        worth_room = task["state"] != "done" or task.get("merged") or not task["verification"]
        if not self._wide and worth_room and (status := cells["STATUS"][0]).text:
            room = self._widths["TITLE"] - 1
            # The time that a task waits for is never cut.
            least = width(status.text.partition(" (")[0]) + 1 if task["admit_not_before"] else room * 2 // 5
            note = clipped([status], max(room - length(cells["TITLE"]) - 1, least))
            cells["TITLE"] = [*padded(cells["TITLE"], room - length(note)), Span(" "), *note]
        return self._line(cells)

    def _cells(self, task: TaskSummary, depth: int, step_cells: int) -> dict[str, Line]:
        title = [Span(task["title"], DIM if task["state"] == "aborted" else "")]
        if task["parent_task_id"]:
            lane = f"{' ' * (depth - 1)}↳ " if depth else f"lane of {task['parent_task_id']}: "
            title = [Span(lane, DIM), Span(task.get("lane_item") or task["lane_id"])]
        return {
            "ID": [Span(task["id"], DIM if task["state"] in SETTLED else BOLD)],
            "TITLE": title,
            "STATE": board.state(task, short=self.cells < _ROOMY),
            "OK": [evidence.mark(task)],
            "STEP": [board.progress(task, step_cells)],
            "STATUS": [board.status(task)],
            "TIME": [Span(figures.elapsed(task), DIM)],
            "COST": [Span(figures.cost(task))],
        }

    def _line(self, cells: dict[str, Line]) -> Line:
        parts = (padded(cells[name], room, right=name in _RIGHT) for name, room in self._widths.items())
        return joined(parts, self._gap)
