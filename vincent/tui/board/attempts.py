"""The selected task's attempts, and which of them is on show."""

from operator import itemgetter

from vincent.client.runs import every_run
from vincent.client.table import Values
from vincent.client.views import board
from vincent.client.views.lines import DIM, Span
from vincent.client.views.step_runs import has_checkpoints
from vincent.model.replies.tasks import StepRunReply, TaskDetail
from vincent.tui.bindings import Binding, moves
from vincent.tui.canvas import Canvas
from vincent.tui.cells import length, padded
from vincent.tui.keyboard import Mouse
from vincent.tui.selection import Selection

_ROOMY = 30


class Attempts:
    """The list of a task's attempts. It follows the live one, until the user picks another."""

    def __init__(self) -> None:
        self._task_id: int | None = None
        self._runs: list[StepRunReply] = []
        self._picked: int | None = None
        self._checkpointed = False
        self._selection = Selection()

    @property
    def run(self) -> StepRunReply | None:
        return self._runs[self._selection.index] if self._runs else None

    def pointed(self, task_id: int) -> tuple[Values, dict[str, str]]:
        """The attempt to undo or fork, and what to call it: the one picked, else the last agent's."""
        latest_first = filter(has_checkpoints, reversed(self._runs))
        likeliest = min(latest_first, key=lambda run: run["step_type"] != "agent", default=None)
        run = self.run if self._picked else likeliest
        if not run or task_id != self._task_id:
            return {}, {}
        return {"run_id": run["id"]}, {"run_id": f"from {board.attempt_name(run)} on"}

    def show(self, task: TaskDetail | None, *, checkpointed: bool) -> None:
        """Shows a task's attempts. With `checkpointed`, it favours one that has a diff of its own."""
        self._checkpointed = checkpointed
        if (task_id := task["id"] if task else None) != self._task_id:
            self._task_id, self._picked = task_id, None
        self._runs = every_run(task) if task else []
        ids = [run["id"] for run in self._runs]
        self._selection.index = ids.index(self._picked) if self._picked in ids else self._live()
        self._selection.resize(len(ids))

    def bindings(self) -> list[Binding]:
        return moves(self._move, self._selection.height)

    def draw(self, canvas: Canvas, *, focused: bool) -> None:
        for y, index in enumerate(self._selection.visible(canvas.height)):
            name, spent = board.attempt(run := self._runs[index], short=canvas.width < _ROOMY)
            line = [Span(" "), *padded(name, canvas.width - 4 - length(spent)), Span(" "), *spent]
            canvas.put_choice(y, line, chosen=index == self._selection.index, focused=focused)
            canvas.keep_time(run)
        if self._task_id and not self._runs:
            canvas.put(0, [Span("None yet.", DIM)], 2)
        canvas.on_mouse(self._point)

    def _live(self) -> int:
        """The first that is running, else the last with anything to show."""
        wanted = has_checkpoints if self._checkpointed else itemgetter("transcript_path")
        spoke = [index for index, run in enumerate(self._runs) if wanted(run)]
        running = (index for index in spoke if self._runs[index]["state"] == "running")
        return next(running, spoke[-1] if spoke else len(self._runs) - 1)

    def _move(self, by: int) -> None:
        self._selection.move(by)
        self._picked = self.run["id"] if self.run and self._selection.index != self._live() else None

    def _point(self, mouse: Mouse) -> None:
        self._selection.point(mouse)
        self._move(0)
