"""Text that is being typed, with the keys that a shell has taught."""

import re

from vincent.client.views.lines import DIM, Line, Span, width
from vincent.tui.canvas import Canvas
from vincent.tui.cells import reach

_UNPRINTABLE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class TypingArea:
    def __init__(self, text: str = "", *, multiline: bool = False) -> None:
        self.text, self.at = text, len(text)
        self.multiline = multiline

    def set(self, text: str) -> None:
        self.text, self.at = text, len(text)

    def insert(self, text: str) -> None:
        text = _UNPRINTABLE.sub("", text)
        self._replace(self.at, self.at, text if self.multiline else text.strip("\n").replace("\n", " "))

    def press(self, key: str) -> bool:
        """Handles a key. False for one that means nothing here, as up does on the first line."""
        start, end = self._line_around(self.at)
        match key:
            case "left" | "ctrl-b":
                self.at = self._neighbour(-1)
            case "right" | "ctrl-f":
                self.at = self._neighbour(1)
            case "home" | "ctrl-a":
                self.at = start
            case "end" | "ctrl-e":
                self.at = end
            case "up" if start:
                self._go_to_line(start - 1, self.at - start)
            case "down" if end < len(self.text):
                self._go_to_line(end + 1, self.at - start)
            case "backspace":
                self._replace(self._neighbour(-1), self.at)
            case "delete" | "ctrl-d":
                self._replace(self.at, self._neighbour(1))
            case "ctrl-u":
                self._replace(start, self.at)
            case "ctrl-k":
                self._replace(self.at, end)
            case "ctrl-w":
                before = self.text[: self.at].rstrip()
                self._replace(max(before.rfind(" "), before.rfind("\n")) + 1, self.at)
            case "ctrl-j" if self.multiline:
                self.insert("\n")
            case _ if len(key) == 1:
                self.insert(key)
            case _:
                return False
        return True

    def rows(self, cells: int, most: int, placeholder: str = "") -> tuple[list[Line], tuple[int, int]]:
        """At most `most` rows, around the caret, and the caret's place among them."""
        if not self.text:
            return [[Span(placeholder, DIM)]], (0, 0)
        rows: list[str] = []
        y = x = offset = 0
        for line in self.text.replace("\t", " ").split("\n"):
            start = 0
            while True:
                end = reach(line, start, cells - 1)
                if start <= self.at - offset <= end:
                    y, x = len(rows), width(line[start : self.at - offset])
                rows.append(line[start:end])
                if (start := end) == len(line):
                    break
            offset += len(line) + 1
        first = max(y - most + 1, 0)
        return [[Span(row)] for row in rows[first : first + most]], (y - first, x)

    def draw(self, canvas: Canvas, label: Span, placeholder: str = "") -> None:
        """Draws the text on one row, with the caret."""
        indent = width(label.text)
        rows, (_, x) = self.rows(canvas.width - indent, 1, placeholder)
        canvas.put(0, [label, *rows[0]])
        canvas.place_caret(0, indent + x)

    def _replace(self, start: int, end: int, text: str = "") -> None:
        self.text, self.at = self.text[:start] + text + self.text[end:], start + len(text)

    def _line_around(self, at: int) -> tuple[int, int]:
        return self.text.rfind("\n", 0, at) + 1, f"{self.text}\n".find("\n", at)

    def _go_to_line(self, within: int, column: int) -> None:
        start, end = self._line_around(within)
        self.at = min(start + column, end)

    def _neighbour(self, direction: int) -> int:
        """The place one character away. An accent goes with its letter."""
        at = self.at + direction
        while 0 < at < len(self.text) and not width(self.text[at]):
            at += direction
        return max(min(at, len(self.text)), 0)
