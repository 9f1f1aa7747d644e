"""Everything that can be done, found by typing a few letters of it."""

from collections.abc import Sequence

from vincent.client.views.lines import BOLD, DIM, INFO, Span
from vincent.tui.bindings import Binding, hints
from vincent.tui.canvas import Canvas
from vincent.tui.cells import padded
from vincent.tui.forms.fields import Choice, FilteredChoices
from vincent.tui.overlays import Dialog, Overlays

_WIDEST, _MOST_ROWS = 104, 16


class Palette(Dialog):
    """The dialog that finds a command. Each entry's `hint` is its name."""

    def __init__(self, overlays: Overlays, entries: Sequence[Binding]) -> None:
        self._overlays, self._entries = overlays, entries
        self._choices = [Choice(str(n), it.hint, Span(it.help, DIM)) for n, it in enumerate(entries)]
        self._list = FilteredChoices()

    def draw(self, body: Canvas, footer: Canvas) -> None:
        column = max(len(it.hint) for it in self._entries) + 2
        rows = [
            [
                Span(" "),
                *padded([Span("".join(it.shown[:1]), f"{INFO} {BOLD}")], 6),
                *padded([Span(it.hint)], column),
                Span(it.help, DIM),
            ]
            for it in self._matching()
        ]
        inside = body.dialog(min(max(len(rows), 1), _MOST_ROWS) + 3, _WIDEST).box([Span("Commands", BOLD)])
        top, rest = inside.above(1)
        self._list.typed.draw(top, Span("  : ", f"{INFO} {BOLD}"), "type to filter")
        self._list.selection.draw(rest, rows)
        if not rows:
            rest.put(0, [Span("nothing matches", DIM)], 4)
        footer.put(0, hints(("↑↓", "move"), ("enter", "run"), ("esc", "close")))

    def press(self, key: str) -> None:
        matching = self._matching()
        if key == "esc" or (key == "enter" and matching):
            self._overlays.close(self)
            if key == "enter":
                matching[self._list.selection.index].do()
        else:
            self._list.press(key)

    def paste(self, text: str) -> None:
        self._list.typed.insert(text)

    def _matching(self) -> list[Binding]:
        kept = [self._entries[int(it.value)] for it in self._list.matching(self._choices)]
        self._list.selection.resize(len(kept))
        return kept
