"""A place in a list, and the part of the list that is in view."""

from collections.abc import Sequence
from typing import TypeVar

from vincent.client.views.lines import Line
from vincent.tui.bindings import Binding, moves
from vincent.tui.canvas import Canvas
from vincent.tui.keyboard import Mouse

T = TypeVar("T")


class Selection:
    def __init__(self) -> None:
        self.index = self.count = self.top = self.height = 0

    def resize(self, count: int) -> None:
        self.count = count
        self.move(0)

    def among(self, items: Sequence[T]) -> T | None:
        """The selected item of the list as it is now."""
        self.resize(len(items))
        return items[self.index] if items else None

    def move(self, rows: int) -> None:
        self.index = max(min(self.index + rows, self.count - 1), 0)

    def point(self, mouse: Mouse) -> None:
        if mouse.wheel or self.top + mouse.y < self.count:
            self.move(mouse.wheel or self.top + mouse.y - self.index)

    def bindings(self) -> list[Binding]:
        return moves(self.move, self.height)

    def visible(self, height: int) -> range:
        """Scrolls as little as keeps a row in view on either side of the selected one."""
        self.height, margin = height, int(height > 2)
        self.top = max(min(self.top, self.index - margin), self.index + margin + 1 - height)
        self.top = max(min(self.top, self.count - height), 0)
        return range(self.top, min(self.top + height, self.count))

    def draw(self, canvas: Canvas, rows: Sequence[Line], *, focused: bool = True) -> None:
        self.resize(len(rows))
        for y, index in enumerate(self.visible(canvas.height)):
            canvas.put_choice(y, rows[index], chosen=index == self.index, focused=focused)
        canvas.on_mouse(self.point)
