"""Lines to scroll through and search. Only those in view are wrapped."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from vincent.client.views.lines import BAD, DIM, WARN, Line, Span
from vincent.tui.bindings import FAR, Binding, moves
from vincent.tui.canvas import Canvas
from vincent.tui.cells import highlighted, joined, plain, wrapped
from vincent.tui.keyboard import Mouse
from vincent.tui.overlays import Overlays
from vincent.tui.prompt import Prompt

Place = tuple[int, int]  # A line, and one of the rows that it wraps into.

_WHEEL_ROWS = 3


class Pager:
    """Lines to scroll through.

    One that `tails` stays at the end as lines are added, until the user scrolls back.
    """

    def __init__(self, overlays: Overlays, *, tails: bool = False) -> None:
        self.lines: Sequence[Line] = []
        self.following = self._tails = tails
        self._overlays = overlays
        self._top: Place = (0, 0)
        self._height, self._width = 1, 80
        self._query = ""
        self._pattern: re.Pattern[str] | None = None
        self._match: int | None = None
        self._tally = Span("")

    def bindings(self) -> list[Binding]:
        searching = [
            Binding(["n"], "next match", lambda: self._find(1), "next"),
            Binding(["N"], "previous match", lambda: self._find(-1), "previous"),
            Binding(["esc"], "end the search", lambda: self._look_for("")),
        ]
        return [
            *moves(self.move, self._height),
            Binding(["g"], "to the top", lambda: self.move(-FAR)),
            *(searching if self._query else ()),
            Binding(["/"], "search; then n and N go to the next and the previous match", self._ask, "search"),
        ]

    def move(self, rows: int) -> None:
        self.scroll(rows)

    def scroll(self, rows: int) -> None:
        end = self._last_top()
        if abs(rows) == FAR:
            self._top = end if rows > 0 else (0, 0)
        else:
            self._top = min(self._shifted(end if self.following else self._top, rows), end)
        self.following = self._tails and self._top == end

    def reveal(self, index: int) -> None:
        """Scrolls as little as brings a line into view."""
        self._top = min(max(self._top, self._shifted((index + 1, 0), -self._height)), (index, 0))

    def point(self, mouse: Mouse) -> None:
        self.scroll(mouse.wheel * _WHEEL_ROWS)

    def draw(self, canvas: Canvas) -> None:
        canvas.put_all(row for _, row in self._view(canvas))
        canvas.on_mouse(self.point)

    def note(self) -> Line:
        """Where the view is, as of the last drawing."""
        if self.following or self._last_top() == (0, 0):
            place = []
        else:
            place = [Span(f"{self._top[0] + 1}/{len(self.lines)}", DIM)]
            place += [Span("  G follows", WARN)] if self._tails else []
        return joined([[Span(f"/{self._query} "), self._tally] if self._query else [], place], Span("  "))

    def _view(self, canvas: Canvas) -> list[tuple[int, Line]]:
        self._height, self._width = max(canvas.height, 1), max(canvas.width, 1)
        end = self._last_top()
        self._top = end if self.following else min(self._top, end)
        return list(islice(self._rows_from(self._top), canvas.height))

    def _rows_from(self, place: Place) -> Iterator[tuple[int, Line]]:
        first, skipped = place
        for index in range(first, len(self.lines)):
            line = highlighted(self.lines[index], self._pattern) if self._pattern else self.lines[index]
            for row in wrapped(line, self._width)[skipped if index == first else 0 :]:
                yield index, row

    def _row_count(self, index: int) -> int:
        return len(wrapped(self.lines[index], self._width))

    def _shifted(self, place: Place, rows: int) -> Place:
        index, row = min(place[0], len(self.lines)), place[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += self._row_count(index)
        while index < len(self.lines) and row >= (count := self._row_count(index)):
            index, row = index + 1, row - count
        return index, max(row, 0)

    def _last_top(self) -> Place:
        return self._shifted((len(self.lines), 0), -self._height)

    def _ask(self) -> None:
        self._look_for("")
        self._overlays.open(Prompt(self._overlays, "search", "", self._look_for, self._find_first))

    def _look_for(self, query: str) -> None:
        """Searches for a text. Case matters only if it has a capital."""
        self._query, self._match, self._tally = query, None, Span("")
        flags = re.IGNORECASE if query == query.lower() else 0
        self._pattern = re.compile(re.escape(query), flags) if query else None

    def _find_first(self) -> None:
        self._find(-1 if self.following else 1)

    def _find(self, direction: int) -> None:
        if not self._pattern:
            return
        search = self._pattern.search
        found = [index for index, line in enumerate(self.lines) if search(plain(line))]
        if not found:
            self._tally = Span("not found", BAD)
            return
        here = self._match
        if here is None:
            here = len(self.lines) if self.following else self._top[0] - 1
        nth = (bisect_right(found, here) if direction > 0 else bisect_left(found, here) - 1) % len(found)
        self._match, self._tally = found[nth], Span(f"{nth + 1} of {len(found)}", DIM)
        self._go_to(found[nth])

    def _go_to(self, index: int) -> None:
        rows = wrapped(self.lines[index], self._width)
        row = next((n for n, it in enumerate(rows) if self._pattern and self._pattern.search(plain(it))), 0)
        self._top, self.following = self._shifted((index, row), -(self._height // 3)), False
