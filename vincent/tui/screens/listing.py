"""The layout of projects, workflows and triggers: a table to choose from, over the chosen one's details."""

from vincent.client.views.lines import Line, Span
from vincent.tui.bindings import FAR, Binding
from vincent.tui.canvas import Canvas
from vincent.tui.overlays import Overlays
from vincent.tui.pager import Pager
from vincent.tui.screen import Screen
from vincent.tui.selection import Selection


def draw_listing(
    canvas: Canvas, title: Line, note: Line, table: list[Line], selection: Selection, *, focused: bool = True
) -> Canvas:
    """Draws a table, which begins with its headings. Gives the room that is left below."""
    box, rest = canvas.above(min(max(len(table) + 2, 5), canvas.height // 2))
    headings, rows = box.box(title, note, focused=focused).above(1)
    headings.put(0, table[0], 2)
    selection.draw(rows, [[Span(" "), *row] for row in table[1:]], focused=focused)
    return rest


class ListingScreen(Screen):
    """A listing whose details scroll. The keys move through either the table or the details."""

    def __init__(self, overlays: Overlays) -> None:
        self._selection, self._pager = Selection(), Pager(overlays)
        self._reading = False
        self._drawn: object = None

    def hide(self) -> None:
        self._reading = False

    def _focus_binding(self, details: str) -> Binding:
        return Binding(["tab", "enter"], f"scroll {details}, or the list again", self._switch_focus, "focus")

    def _moves(self) -> list[Binding]:
        return (self._pager if self._reading else self._selection).bindings()

    def _draw_details(self, canvas: Canvas, chosen: object, name: Line, lines: list[Line]) -> None:
        """Draws the details, from their top if `chosen` is not what it was last time."""
        self._pager.lines = lines
        if self._drawn != chosen:
            self._drawn = chosen
            self._pager.scroll(-FAR)
        self._pager.draw(canvas.box(name, focused=self._reading).inset())
        canvas.annotate(self._pager.note())

    def _switch_focus(self) -> None:
        self._reading = not self._reading
