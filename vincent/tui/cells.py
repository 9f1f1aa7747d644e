"""Fits styled lines to a number of terminal cells."""

import re
from collections.abc import Callable, Iterable, Iterator

from vincent.client.views.lines import DIM, WARN, Line, Span, fitted, width

# Styles beside those of the views. Several combine, with spaces between.
CHOSEN, FOUND = "chosen", "found"

# Begins a line that is set beside others, and every row that the line wraps into.
MARGIN = Span("  │ ", WARN)


def plain(line: Line) -> str:
    return "".join([span.text for span in line])


def length(line: Line) -> int:
    return width(plain(line))


def as_chosen(line: Line, cells: int) -> Line:
    """The line as the bar that marks the chosen row."""
    return [Span(plain(padded(line, cells)), CHOSEN)]


def joined(parts: Iterable[Line], separator: Span) -> Line:
    return [span for part in parts if part for span in (separator, *part)][1:]


def dotted(parts: Iterable[Line]) -> Line:
    return joined(parts, Span(" · ", DIM))


def clipped(line: Line, cells: int) -> Line:
    """The line, cut with an ellipsis if it is too wide."""
    text = plain(line)
    if (short := fitted(text, cells)) == text:
        return line
    kept = _between(line, 0, len(short) - 1)
    return [*kept, Span(short[-1:], kept[-1].style if kept else "")]


def padded(line: Line, cells: int, *, right: bool = False) -> Line:
    """The line, made exactly `cells` wide."""
    line = clipped(line, cells)
    gap = Span(" " * (cells - length(line)))
    return [gap, *line] if right else [*line, gap]


def reach(text: str, start: int, cells: int) -> int:
    """Where the part of `text` that fills `cells` from `start` ends. It takes at least one character."""
    if text[start : start + cells + 1].isascii():
        return min(start + max(cells, 1), len(text))
    for index in range(start, len(text)):
        if (cells := cells - width(text[index])) < 0:
            return max(index, start + 1)
    return len(text)


def outside(text: str, start: int, end: int) -> tuple[str, str]:
    """The characters that lie wholly before the cell `start`, and those from the cell `end` on."""
    before, after, at = "", "", 0
    for char in text:
        cells = width(char)
        if at + cells <= start:
            before += char
        elif at >= end and (cells or after):
            after += char
        at += cells
    return before, after


def wrapped(line: Line, cells: int) -> list[Line]:
    """The line as rows, broken between words where possible.

    Later rows begin under the text, past any label.
    """
    text = plain(line)
    if reach(text, 0, cells) == len(text):
        return [line]
    if line[0].text == MARGIN.text and cells > 2 * len(MARGIN.text):
        return [[line[0], *row] for row in wrapped(line[1:], cells - len(MARGIN.text))]
    label = width(line[0].text) if line[0].text.endswith("  ") else 0
    indent = min(max(len(text) - len(text.lstrip(" ")), label), cells // 3)
    return [
        [Span(" " * indent if start else ""), *_between(line, start, end)]
        for start, end in _rows(text, cells, indent)
    ]


def all_wrapped(lines: Iterable[Line], cells: int) -> list[Line]:
    return [row for line in lines for row in wrapped(line, cells)]


def highlighted(line: Line, pattern: re.Pattern[str]) -> Line:
    text, marked, at = plain(line), [], 0
    for match in pattern.finditer(text):
        marked += [*_between(line, at, match.start()), Span(match[0], FOUND)]
        at = match.end()
    return [*marked, *_between(line, at, len(text))]


def matcher(query: str) -> Callable[[str], bool]:
    """Tells whether every word of the query is somewhere in a text, in any case."""
    words = query.casefold().split()
    return lambda text: all(map(text.casefold().__contains__, words))


def _rows(text: str, cells: int, indent: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = following = reach(text, start, cells - (indent if start else 0))
        if end < len(text) and (space := text.rfind(" ", (start + end) // 2 + 1, end + 1)) > 0:
            end, following = space, space + 1
        yield start, end
        start = following


def _between(line: Line, start: int, end: int) -> Line:
    part = []
    for span in line:
        if end > 0 and (text := span.text[max(start, 0) : end]):
            part.append(Span(text, span.style))
        start, end = start - len(span.text), end - len(span.text)
    return part
