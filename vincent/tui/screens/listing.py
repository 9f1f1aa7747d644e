"""The layout of projects, workflows and triggers: a table to choose from, over the chosen one's details."""

from vincent.client.views.lines import Line, Span
from vincent.tui.canvas import Canvas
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
