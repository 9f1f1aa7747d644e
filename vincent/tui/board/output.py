"""The output of one attempt, stored and live."""

from vincent.client.scrollback import Scrollback
from vincent.client.views import transcript
from vincent.client.views.lines import DIM, WARN, Line, Span, paragraph
from vincent.model.replies.tasks import StepRunReply
from vincent.model.units import MIB
from vincent.tui.bindings import Binding
from vincent.tui.board.listening import Listener
from vincent.tui.canvas import Canvas
from vincent.tui.cells import dotted
from vincent.tui.pager import Pager
from vincent.tui.services import Services

_WINDOW, _WIDEST_WINDOW = MIB, 64 * MIB


class Output:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._pager = Pager(services.overlays, tails=True)
        self._listener: Listener | None = None
        self._run: StepRunReply | None = None
        self._task_id = 0
        self._verbose, self._window = False, _WINDOW

    def show(self, task_id: int, run: StepRunReply | None) -> None:
        before, self._run, self._task_id = self._run, run, task_id
        if _identity(before) != _identity(run):
            self._window = _WINDOW
            self._listen()

    def bindings(self) -> list[Binding]:
        return self._pager.bindings()

    def switches(self) -> list[Binding]:
        return [
            Binding(["v"], "show or hide prompts, thinking and tools' results", self._toggle, "verbose"),
            Binding(["H"], "load more of a long output", self._widen),
        ]

    def draw(self, canvas: Canvas) -> Line:
        """Draws the output, and gives a note for the border."""
        if not (run := self._run):
            return []
        if self._listener and not self._listener.scrollback.missing:
            # A reader who has scrolled back keeps the old stretch when a flood replaces it.
            if self._pager.following:
                self._pager.lines = self._listener.scrollback.lines
            if self._listener.scrollback.cut:
                top, canvas = canvas.above(1)
                top.put(0, [Span(f"  {self._left_out(run)}", DIM)])
            if self._listener.loaded and not self._pager.lines:
                canvas.put(0, [Span("No output yet." if run["state"] == "running" else "No output.", DIM)], 2)
        else:
            self._pager.lines = paragraph(run["failure_message"] or run["result_summary"] or "", indent="  ")
        self._pager.draw(canvas.beside(canvas.width - 1)[0])
        status = transcript.opening(run)[1:] if run["state"] == "running" else transcript.closing(run)
        verbose = [Span("verbose", WARN)] if self._verbose else []
        return dotted([verbose, self._pager.note() or status])

    def _left_out(self, run: StepRunReply) -> str:
        if self._window < _WIDEST_WINDOW:
            return "Earlier output is left out. H loads more."
        return f"For earlier output: vincent task logs {self._task_id} --run {run['id']}"

    def _listen(self) -> None:
        if self._listener:
            self._listener.stop()
        self._listener, self._pager = None, Pager(self._services.overlays, tails=True)
        if (run := self._run) and run["transcript_path"]:
            client = self._services.client
            scrollback = Scrollback(client, self._task_id, run, self._window, verbose=self._verbose)
            followed = self._task_id if run["state"] == "running" else None
            self._listener = Listener(self._services, scrollback, followed)

    def _toggle(self) -> None:
        self._verbose = not self._verbose
        self._listen()

    def _widen(self) -> None:
        if self._listener and self._listener.scrollback.cut and self._window < _WIDEST_WINDOW:
            self._window *= 4
            self._listen()


def _identity(run: StepRunReply | None) -> object:
    return run and (run["id"], run["transcript_path"])
