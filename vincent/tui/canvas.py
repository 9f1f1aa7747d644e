"""A picture of the screen as data, and the rectangles of it that each part draws in."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from vincent.client.views import figures
from vincent.client.views.lines import BOLD, DIM, INFO, Line, Span, width
from vincent.model.replies.tasks import StepRunReply, TaskSummary
from vincent.tui.cells import as_chosen, clipped, joined, length, outside
from vincent.tui.keyboard import Mouse

_HOUR = 3600


@dataclass
class Frame:
    """One picture of the screen.

    `strokes` are row, column, text and style, and it is out of date at `expires`, a time of day.
    """

    strokes: list[tuple[int, int, str, str]] = field(default_factory=list)
    caret: tuple[int, int] | None = None
    expires: float = math.inf
    zones: list[tuple[Canvas, Callable[[Mouse], None]]] = field(default_factory=list)

    def point(self, mouse: Mouse) -> None:
        for canvas, react in reversed(self.zones):
            y, x = mouse.y - canvas.top, mouse.x - canvas.left
            if 0 <= y < canvas.height and 0 <= x < canvas.width:
                react(Mouse(y, x, mouse.wheel))
                return


@dataclass(frozen=True)
class Canvas:
    frame: Frame
    top: int
    left: int
    height: int
    width: int

    def put(self, y: int, line: Line, x: int = 0) -> None:
        if 0 <= y < self.height and 0 <= x < self.width:
            for span in clipped(line, self.width - x):
                if span.text:
                    self.frame.strokes.append((self.top + y, self.left + x, span.text, span.style))
                    x += width(span.text)

    def put_right(self, y: int, line: Line, margin: int = 0) -> None:
        self.put(y, line, max(self.width - margin - length(line), 0))

    def put_all(self, lines: Iterable[Line], y: int = 0) -> None:
        for row, line in zip(range(y, self.height), lines, strict=False):
            self.put(row, line)

    def put_choice(self, y: int, line: Line, *, chosen: bool, focused: bool = True) -> None:
        """A row of a list, after a cell for the pointer."""
        row = [Span("▸" if chosen else " ", INFO), *line]
        if chosen and focused:
            row = as_chosen(row, self.width)
        elif chosen:
            row = [Span(span.text, f"{span.style} {BOLD}") for span in row]
        self.put(y, row)

    def put_centred(self, lines: Sequence[Line]) -> None:
        """Draws lines as one block, in the centre."""
        x = max((self.width - max(map(length, lines), default=0)) // 2, 0)
        self.beside(x)[1].put_all(lines, max((self.height - len(lines)) // 2, 0))

    def above(self, rows: int) -> tuple[Canvas, Canvas]:
        """The first rows and the rest. A negative number counts from the bottom."""
        rows = min(rows, self.height) if rows >= 0 else max(self.height + rows, 0)
        return self._part(0, 0, rows, self.width), self._part(rows, 0, self.height - rows, self.width)

    def beside(self, cells: int) -> tuple[Canvas, Canvas]:
        return self._part(0, 0, self.height, cells), self._part(0, cells, self.height, self.width - cells)

    def inset(self) -> Canvas:
        return self._part(0, 1, self.height, self.width - 2)

    def box(self, title: Line, note: Line | None = None, *, focused: bool = True) -> Canvas:
        """Draws a border with the title on its top edge and the note on its bottom, and gives the inside."""
        style, across = INFO if focused else DIM, "─" * (self.width - 2)
        self.put(0, [Span(f"╭{across}╮", style)])
        self.put(self.height - 1, [Span(f"╰{across}╯", style)])
        for y in range(self.top + 1, self.top + self.height - 1):
            self.frame.strokes += [(y, self.left, "│", style), (y, self.left + self.width - 1, "│", style)]
        self.put(0, [Span(" "), *clipped(title, self.width - 6), Span(" ")], 2)
        self.annotate(note or [])
        return self._part(1, 1, self.height - 2, self.width - 2)

    def annotate(self, note: Line) -> None:
        if length(note):
            self.put_right(self.height - 1, [Span(" "), *clipped(note, self.width - 6), Span(" ")], 2)

    def dialog(self, height: int, cells: int) -> Canvas:
        """A cleared rectangle, with all around it faded. Given room, its top stays put as it grows."""
        height, cells = min(height, self.height), cells if cells < self.width - 6 else self.width
        rows = range(self.top, self.top + self.height)
        self.frame.strokes = [(*it[:3], DIM) if it[0] in rows else it for it in self.frame.strokes]
        top = min(self.height // 8, self.height - height)
        (part := self._part(top, (self.width - cells) // 2, height, cells)).clear()
        return part

    def clear(self) -> None:
        """Cuts what was drawn here. Painting over half of a wide character would shift its row."""
        right, strokes = self.left + self.width, []
        for y, x, text, style in self.frame.strokes:
            if not self.top <= y < self.top + self.height:
                strokes.append((y, x, text, style))
                continue
            before, after = outside(text, self.left - x, right - x)
            strokes += [(y, x, before, style), (y, x + width(text) - width(after), after, style)]
        self.frame.strokes = [stroke for stroke in strokes if stroke[2]]

    def place_caret(self, y: int, x: int) -> None:
        if 0 <= y < self.height:
            self.frame.caret = (self.top + y, self.left + max(min(x, self.width - 1), 0))

    def on_mouse(self, react: Callable[[Mouse], None]) -> None:
        self.frame.zones.append((self, react))

    def expire_at(self, moment: float) -> None:
        self.frame.expires = min(self.frame.expires, moment)

    def keep_time(self, thing: TaskSummary | StepRunReply) -> None:
        """Has the picture redrawn as a shown elapsed time changes. Past an hour, that has no seconds."""
        since = thing.get("working_since", thing["started_at"])
        if isinstance(since, str) and not thing["finished_at"]:
            now, earlier = time.time(), thing.get("worked_ms")
            age = now - figures.epoch(since) + (earlier / 1000 if isinstance(earlier, int) else 0)
            step = 1 if age < _HOUR else 60
            self.expire_at(now + step - age % step)

    def _part(self, y: int, x: int, height: int, cells: int) -> Canvas:
        return Canvas(self.frame, self.top + y, self.left + x, max(height, 0), max(cells, 0))


def tabs(names: Iterable[str], current: str) -> Line:
    """A box's title, where it can show one of several things."""
    return joined(
        ([Span(name, f"{INFO} {BOLD}" if name == current else DIM)] for name in names), Span(" ─ ", DIM)
    )
