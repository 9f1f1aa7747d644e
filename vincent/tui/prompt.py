"""One line typed in the footer, for a filter or a search."""

from collections.abc import Callable

from vincent.client.views.lines import BOLD, INFO, Span
from vincent.tui.bindings import hints
from vincent.tui.canvas import Canvas
from vincent.tui.cells import length
from vincent.tui.overlays import Dialog, Overlays
from vincent.tui.typing_area import TypingArea


class Prompt(Dialog):
    """A line to type in. `changed` hears every edit, and an empty text when the user backs out."""

    def __init__(
        self,
        overlays: Overlays,
        purpose: str,
        text: str,
        changed: Callable[[str], None],
        entered: Callable[[], None] = lambda: None,
    ) -> None:
        self._overlays, self._purpose, self._changed, self._entered = overlays, purpose, changed, entered
        self._typed = TypingArea(text)

    def draw(self, body: Canvas, footer: Canvas) -> None:
        keys = hints(("enter", self._purpose), ("esc", "clear"))
        footer.put_right(0, keys)
        self._typed.draw(footer.beside(footer.width - length(keys) - 2)[0], Span("/", f"{INFO} {BOLD}"))

    def press(self, key: str) -> None:
        if key in ("enter", "up", "down"):
            self._overlays.close(self)
            self._entered()
        elif key == "esc":
            self._overlays.close(self)
            self._changed("")
        elif self._typed.press(key):
            self._changed(self._typed.text)

    def paste(self, text: str) -> None:
        self._typed.insert(text)
        self._changed(self._typed.text)
