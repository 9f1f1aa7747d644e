"""Turns what a terminal sends into keys, pastes and mouse reports.

A key is its character, or a name such as "up", "enter" or "ctrl-s".
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
# In order: a mouse report, its older form, a function key of the Linux console, and any other key.
_SEQUENCE = re.compile(r"\x1b(?:\[<(\d+);(\d+);(\d+)([Mm])|\[M...|\[\[.|[\[O]([0-?]*)([@-~]))", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(?:\[M.{0,2}|\[\[|[\[O][0-?]*)?\Z", re.DOTALL)
_CONTROLS = {"\r": "enter", "\t": "tab", "\x1b": "esc", "\x7f": "backspace", "\b": "backspace"}
_BY_LETTER = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end", "Z": "shift-tab"}
_BY_NUMBER = {"1": "home", "3": "delete", "4": "end", "5": "pgup", "6": "pgdn", "7": "home", "8": "end"}
_WHEEL = {64: -1, 65: 1}


@dataclass(frozen=True)
class Paste:
    text: str


@dataclass(frozen=True)
class Mouse:
    """A click or a turn of the wheel. `wheel` is -1 for up, 1 for down and 0 for a click."""

    y: int
    x: int
    wheel: int


Input = str | Paste | Mouse


class Keyboard:
    def __init__(self, encoding: str) -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        self._waiting = ""

    @property
    def undecided(self) -> bool:
        """Whether the input so far may be the escape key or the start of a sequence. Only a pause tells."""
        return bool(self._waiting) and not self._waiting.startswith(_PASTE_START)

    def feed(self, data: bytes) -> list[Input]:
        self._waiting += self._decoder.decode(data)
        return list(self._complete())

    def settle(self) -> list[Input]:
        """Gives the keys once that pause has passed.

        The rest of a broken sequence is dropped, so that it cannot act as keys.
        """
        waiting, self._waiting = self._waiting, ""
        return ["esc"] if waiting == "\x1b" else []

    def _complete(self) -> Iterator[Input]:
        text, at = self._waiting, 0
        while at < len(text) and not _UNFINISHED.match(text, at):
            if text.startswith(_PASTE_START, at):
                if (end := text.find(_PASTE_END, at)) < 0:
                    break
                yield Paste(re.sub(r"\r\n?", "\n", text[at + len(_PASTE_START) : end]))
                at = end + len(_PASTE_END)
            elif sequence := _SEQUENCE.match(text, at):
                if meaning := _meaning(sequence):
                    yield meaning
                at = sequence.end()
            else:
                char = text[at]
                yield _CONTROLS.get(char) or (f"ctrl-{chr(ord(char) + 96)}" if char < " " else char)
                at += 1
        self._waiting = text[at:]


def _meaning(sequence: re.Match[str]) -> Input | None:
    button, x, y, edge, numbers, letter = sequence.groups()
    if edge == "M" and int(button) in (0, *_WHEEL):
        return Mouse(int(y) - 1, int(x) - 1, _WHEEL.get(int(button), 0))
    return _BY_NUMBER.get(numbers.partition(";")[0]) if letter == "~" else _BY_LETTER.get(letter)
