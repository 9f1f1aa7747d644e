"""Styled text. Everything shown passes through `Span`, which is where control characters end."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# The styles that a front end must be able to draw, besides the plain "".
BOLD, DIM, GOOD, BAD, WARN, INFO = "bold", "dim", "good", "bad", "warn", "info"

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,4096}(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_GAP = "  "
_NARROWEST = 20


class Span:
    __slots__ = ("style", "text")

    def __init__(self, text: object, style: str = "") -> None:
        text = str(text)
        if not text.isprintable():
            text = _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text).replace("\n", " ").expandtabs(4))
        self.text: str = text
        self.style = style


Line = list[Span]


def width(text: str) -> int:
    """The width of a text in terminal cells."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def fitted(text: str, cells: int) -> str:
    """The text, cut with an ellipsis if it is wider than `cells`."""
    if width(text[: cells * 4 + 1]) <= cells:
        return text
    used = 0
    for index, char in enumerate(text):
        if (used := used + _cells(char)) >= cells:
            return f"{text[:index]}…" if cells > 0 else ""
    return text


def paragraph(text: str, style: str = "", indent: str = "") -> list[Line]:
    return [[Span(indent), Span(line, style)] for line in text.strip("\n").split("\n")]


def spaced(sections: Iterable[list[Line]]) -> list[Line]:
    """The sections that have lines, with a blank line between each two."""
    return [line for section in sections if section for line in ([], *section)][1:]


def table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], cells: int, flexible: str = ""
) -> list[Line]:
    """Rows in aligned columns. A cell that is no Span is shown plain.

    Empty columns are left out, and the `flexible` one gives way to fit `cells`.
    """
    spans = [list(map(_span, row)) for row in rows]
    columns = [n for n in range(len(headings)) if any(row[n].text for row in spans)]
    grid = [[Span(headings[n], DIM) for n in columns], *([row[n] for n in columns] for row in spans)]
    widths = [min(max(width(row[n].text) for row in grid), cells) for n in range(len(columns))]
    giving = [n for n, heading in enumerate(grid[0]) if heading.text == flexible]
    # The flexible column gives way first. After it, whichever is widest does.
    while giving and sum(widths) + len(_GAP) * (len(widths) - 1) > cells and max(widths) > _NARROWEST // 2:
        widths[giving[0] if widths[giving[0]] > _NARROWEST else widths.index(max(widths))] -= 1
    return [_row(row, widths) for row in grid]


def facts(pairs: Iterable[tuple[str, object]]) -> list[Line]:
    """Labels and values, leaving out empty ones."""
    shown = [(label, value) for label, value in pairs if value]
    column = max((len(label) for label, _ in shown), default=0)
    return [[Span(f"{label:{column}}{_GAP}", DIM), _span(value)] for label, value in shown]


def _span(value: object) -> Span:
    return value if isinstance(value, Span) else Span(value)


def _row(row: Sequence[Span], widths: Sequence[int]) -> Line:
    line = []
    for span, cells in zip(row, widths, strict=True):
        text = fitted(span.text, cells)
        line += [Span(text, span.style), Span(" " * (cells - width(text)) + _GAP)]
    while line and not line[-1].text.strip():
        line.pop()
    return line


def _cells(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
