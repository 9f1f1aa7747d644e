"""The layout of projects, workflows and triggers: a table to choose from, over the chosen one's details."""

from vincent.client.views.lines import Line, Span
from vincent.tui.bindings import FAR, Binding
from vincent.tui.canvas import Canvas
from vincent.tui.pager import Pager
from vincent.tui.performing import Performer
from vincent.tui.screen import Screen
from vincent.tui.selection import Selection
from vincent.tui.services import Services


class ListingScreen(Screen):
    """A table over the details of its chosen row. The keys move through either the table or the details."""

    def __init__(self, services: Services, performer: Performer) -> None:
        self._services, self._performer = services, performer
        self._client, self._daemon = services.client, services.daemon
        self._selection, self._pager = Selection(), Pager(services.overlays)
        self._reading = False
        self._drawn: object = None

    def hide(self) -> None:
        self._reading = False

    def _focus_binding(self, details: str) -> Binding:
        return Binding(["tab", "enter"], f"scroll {details}, or the list again", self._switch_focus, "focus")

    def _moves(self) -> list[Binding]:
        return (self._pager if self._reading else self._selection).bindings()

    def _draw_table(self, canvas: Canvas, title: Line, table: list[Line], note: Line | None = None) -> Canvas:
        """Draws the table, which begins with its headings. Gives the room that is left below."""
        box, rest = canvas.above(min(max(len(table) + 2, 5), canvas.height // 2))
        headings, rows = box.box(title, note, focused=not self._reading).above(1)
        headings.put(0, table[0], 2)
        self._selection.draw(rows, [[Span(" "), *row] for row in table[1:]], focused=not self._reading)
        return rest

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
