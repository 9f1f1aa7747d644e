"""The small dialogs: something to read, and something to confirm."""

from collections.abc import Callable, Sequence

from vincent.client.views.lines import BOLD, DIM, Line, Span
from vincent.tui import bindings
from vincent.tui.bindings import Binding, hint, hints
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped, length
from vincent.tui.overlays import Dialog, Overlays
from vincent.tui.pager import Pager

_WIDEST_QUESTION = 72
_WAYS_IN_A_ROW = 5


class Reading(Dialog):
    """A dialog with something to read. `lines` lays the text out for a width."""

    def __init__(self, overlays: Overlays, title: str, lines: Callable[[int], list[Line]]) -> None:
        self._overlays, self._title, self._lines = overlays, title, lines
        self._pager = Pager(overlays)
        self._room = self._height = self._width = 0

    def draw(self, body: Canvas, footer: Canvas) -> None:
        if self._room != body.width - 4:
            self._room = body.width - 4
            self._pager.lines = lines = self._lines(self._room)
            self._width = min(max([40, *map(length, lines[:1000])]), self._room)
            self._height = len(all_wrapped(lines[:1000], self._width))
        box = body.dialog(self._height + 2, self._width + 4)
        self._pager.draw(box.box([Span(self._title, BOLD)]).inset())
        box.annotate(self._pager.note())
        footer.put(0, hints(("↑↓", "scroll"), *bindings.offered(self._pager.bindings()), ("esc", "close")))

    def press(self, key: str) -> None:
        if not bindings.press(self._pager.bindings(), key) and key in ("esc", "q", "enter", "?"):
            self._overlays.close(self)


class Confirmation(Dialog):
    """A dialog in which only the key of one of the `ways` goes ahead.

    `about` is asked at every look, and may grow. Where it needs the room, the ways shrink to their hints.
    """

    REFUSALS = ("n", "esc", "q")

    def __init__(
        self, overlays: Overlays, question: str, about: Callable[[int], list[Line]], ways: Sequence[Binding]
    ) -> None:
        self._overlays, self._question, self._about, self._ways = overlays, question, about, ways

    def draw(self, body: Canvas, footer: Canvas) -> None:
        cells = min(body.width, _WIDEST_QUESTION)
        answers = [*(hint(way.keys[0], way.help) for way in self._ways), hint("n", "no")]
        about, below = (all_wrapped(it, cells - 4) for it in (self._about(cells - 4), [[], *answers]))
        if len(about) + len(below) + 2 > body.height and all(way.hint for way in self._ways):
            brief = [*((way.keys[0], way.hint) for way in self._ways), ("n", "no")]
            packed = (hints(*brief[at : at + _WAYS_IN_A_ROW]) for at in range(0, len(brief), _WAYS_IN_A_ROW))
            below = all_wrapped([[], *packed], cells - 4)
        if len(about) > (room := max(body.height - 2 - len(below), 1)):
            about[room - 1 :] = [[Span(f"and {len(about) - room + 1} more lines", DIM)]]
        rows = [*about, *below]
        body.dialog(len(rows) + 2, cells).box([Span(self._question, BOLD)]).inset().put_all(rows)
        footer.put(0, hints(("y", "yes"), ("n", "no")))

    def press(self, key: str) -> None:
        if key in self.REFUSALS or bindings.press(self._ways, key):
            self._overlays.close(self)
