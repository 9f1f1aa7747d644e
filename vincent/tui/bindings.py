"""A key is declared once, and that serves the keyboard, the footer, the help and the palette."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vincent.client.views.lines import BOLD, DIM, INFO, Line, Span
from vincent.tui.cells import joined

Hint = tuple[str, str]  # A key, and a word or two on what it does.

FAR = sys.maxsize // 2
_NAMES = {" ": "space", "up": "↑", "down": "↓", "left": "←", "right": "→"}


@dataclass(frozen=True)
class Binding:
    """A key and what it does. One with a `hint` is offered in the footer."""

    keys: Sequence[str]
    help: str
    do: Callable[[], object]
    hint: str = ""

    @property
    def shown(self) -> list[str]:
        return [_NAMES.get(key, key) for key in self.keys]


def press(bindings: Iterable[Binding], key: str) -> bool:
    """Gives the key to the first binding that has it."""
    if binding := next((it for it in bindings if key in it.keys), None):
        binding.do()
    return binding is not None


def moves(move: Callable[[int], object], page: int) -> list[Binding]:
    return [
        Binding(["down", "j"], "down", lambda: move(1)),
        Binding(["up", "k"], "up", lambda: move(-1)),
        Binding(["pgdn", "ctrl-f"], "a page down", lambda: move(max(page - 1, 1))),
        Binding(["pgup", "ctrl-b"], "a page up", lambda: move(-max(page - 1, 1))),
        Binding(["home"], "to the top", lambda: move(-FAR)),
        Binding(["end", "G"], "to the end", lambda: move(FAR)),
    ]


def hint(key: str, words: str, *, quiet: bool = False) -> Line:
    return [Span(key, BOLD if quiet else f"{INFO} {BOLD}"), Span(f" {words}", DIM if quiet else "")]


def hints(*pairs: Hint) -> Line:
    return joined((hint(*pair) for pair in pairs), Span("  "))


def offered(bindings: Iterable[Binding]) -> list[Hint]:
    """The footer's hints. Where bindings share a key, only the first counts."""
    by_key: dict[str, str] = {}
    for binding in bindings:
        by_key.setdefault(binding.shown[0], binding.hint)
    return [(key, words) for key, words in by_key.items() if words]
