"""What the selected task or attempt has changed, folded by file, with the task's findings at their lines."""

import time
from functools import partial

from vincent.client.commands import BY_PATH
from vincent.client.table import Values
from vincent.client.views import review
from vincent.client.views.lines import DIM, INFO, WARN, Line, Span, paragraph
from vincent.model.replies.review import ReviewReply
from vincent.tui.background import Fetched
from vincent.tui.bindings import Binding, hints
from vincent.tui.board import patch
from vincent.tui.board.patch import File, Patch, Row
from vincent.tui.canvas import Canvas
from vincent.tui.cells import as_chosen, dotted
from vincent.tui.keyboard import Mouse
from vincent.tui.pager import Pager
from vincent.tui.services import Services

_OPEN_UP_TO = 200  # A longer diff starts as a list of its files.
_WHILE_RUNNING_EVERY = 3


class Diff(Pager):
    """A pager with a cursor. The file that the cursor is in is the one that folds.

    One attempt's diff has no findings, since their line numbers are those of the task's.
    """

    def __init__(
        self, services: Services, task_id: int, run_id: int | None = None, since_review: bool = False
    ) -> None:
        super().__init__(services.overlays)
        self.task_id, self.run_id, self.since_review = task_id, run_id, since_review
        self._client = services.client
        self._fetched: Fetched[Patch] = Fetched(services.background)
        self._reviewed: Fetched[ReviewReply] = Fetched(services.background)
        self._patch: Patch | None = None
        self._review: ReviewReply | None = None
        self._files: list[File] = []
        self._open: dict[str, bool] = {}
        self._all_open: bool | None = None
        self._short = False
        self._flagged: set[str] = set()
        self._rows: list[Row] = []
        self._owners: list[File] = []  # The file of each row.
        self._cursor = 0
        self._shown: list[int] = []

    def bindings(self) -> list[Binding]:
        return [
            Binding(["enter", " "], "fold or unfold this file", self._fold, "fold"),
            Binding(["z"], "fold or unfold every file", self._fold_all, "fold all"),
            Binding(["]"], "next file", partial(self._seek_file, 1)),
            Binding(["["], "previous file", partial(self._seek_file, -1)),
            Binding(["}"], "next finding", partial(self._seek_finding, 1)),
            Binding(["{"], "previous finding", partial(self._seek_finding, -1)),
            *super().bindings(),
        ]

    @property
    def tree(self) -> str | None:
        """The tree of the task's whole diff, once it is on the screen."""
        return self._patch.tree if self._patch and not self.run_id else None

    def pointed(self) -> tuple[Values, dict[str, str]]:
        """What the cursor is on, as values for the commands about findings, and what to call them."""
        if not self._rows:
            return {}, {}
        location = self._owners[self._cursor].location(row := self._rows[self._cursor])
        if self.since_review and location["side"] == "base" and not row.finding:
            # Those lines are not the base's.
            location |= {"side": "head", "start_line": None, "end_line": None}
        version = self._review["version"] if self._review else None  # The findings may come after the diff.
        values: Values = {"location": location, "expected_version": version}
        names = {"location": review.place(location)}
        if row.finding:
            values["finding_id"] = row.finding["finding_id"]
            names["finding_id"] = f"finding {row.finding['finding_id']}"
        return values, names

    def refresh(self, canvas: Canvas, news: object, *, running: bool) -> None:
        """Reads again whenever `news` changes, and every so often while the files may be changing."""
        period = time.time() // _WHILE_RUNNING_EVERY if running else 0
        if period:
            canvas.expire_at((period + 1) * _WHILE_RUNNING_EVERY)
        self._fetched.want(
            (news, period), partial(patch.read, self._client, self.task_id, self.run_id, self.since_review)
        )
        if not self.run_id:
            self._reviewed.want(news, partial(self._client.get, f"/tasks/{self.task_id}/findings"))

    def present(self, canvas: Canvas, *, focused: bool) -> Line:
        """Draws the diff, and gives a note for the border."""
        read = self._fetched.value
        if read and (read is not self._patch or self._reviewed.value is not self._review):
            self._take(read, self._reviewed.value)
        if not self._owners:
            waiting = "No files changed." if read else "Reading the diff…"
            self.lines = paragraph(self._fetched.error or waiting, DIM, " ")
        self._shown = []
        for y, (index, row) in enumerate(self._view(canvas)):
            chosen = focused and self._owners and index == self._cursor
            canvas.put(y, as_chosen(row, canvas.width) if chosen and not self._pattern else row)
            self._shown.append(index)
        canvas.on_mouse(self.point)
        since = [Span("since your review", WARN)] if self.since_review else []
        total = read.total if read and read.files else []
        return dotted([self._keys() if focused else [], since, self.note(), total])

    def move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self.lines) - 1), 0)
        self.reveal(self._cursor)

    def point(self, mouse: Mouse) -> None:
        if mouse.wheel:
            super().point(mouse)
            self._cursor = self._top[0]
        elif mouse.y < len(self._shown):
            self._cursor = self._shown[mouse.y]

    def _find(self, direction: int) -> None:
        """Searches the diff, folded files included."""
        if not all(self._is_open(file) for file in self._files):
            self._fold_all(opened=True)
        super()._find(direction)

    def _go_to(self, index: int) -> None:
        super()._go_to(index)
        self._cursor = index

    def _keys(self) -> Line:
        if not (self._review and self._rows):
            return []
        if finding := self._rows[self._cursor].finding:
            verbs = ("resolve", "fix") if finding["status"] == "open" else ("reopen",)
            return hints(*((BY_PATH[f"finding {verb}"].key, verb) for verb in verbs))
        onward = [("}", "finding")] if self._review["findings"] else []
        unsent = any(it["status"] == "open" and not it.get("delivery") for it in self._review["findings"])
        send = [(BY_PATH["task revise"].key, "send all")] if unsent else []
        return hints(*onward, (BY_PATH["finding add"].key, "comment"), *send)

    def _take(self, read: Patch, reviewed: ReviewReply | None) -> None:
        """Takes a new diff. The cursor stays on its line or its finding as others come and go."""
        if not (self._patch and self._patch.files):
            self._short = sum(len(file.rows) for file in read.files) <= _OPEN_UP_TO
        was, before = self._cursor, self._identity(self._cursor) if self._rows else None
        self._patch, self._review = read, reviewed
        self._files = patch.with_findings(read.files, reviewed["findings"] if reviewed else ())
        # So that resolving a file's last finding does not fold it.
        self._flagged |= {file.path for file in self._files if file.open_findings}
        self._lay_out()
        if self._rows and self._identity(self._cursor) != before:
            same = (index for index in range(len(self._rows)) if self._identity(index) == before)
            self._cursor = min(same, key=lambda index: abs(index - was), default=self._cursor)
            self.reveal(self._cursor)

    def _identity(self, index: int) -> object:
        row = self._rows[index]
        return self._owners[index].path, row.base, row.head, row.finding and row.finding["finding_id"]

    def _is_open(self, file: File) -> bool:
        at_first = self._short or file.path in self._flagged
        return self._open.get(file.path, at_first if self._all_open is None else self._all_open)

    def _lay_out(self) -> None:
        self._rows, self._owners = [], []
        for file in self._files:
            body = file.rows if self._is_open(file) else []
            self._rows += [Row([Span("▾ " if self._is_open(file) else "▸ ", INFO), *file.heading]), *body]
            self._owners += [file] * (len(body) + 1)
        self.lines = [row.line for row in self._rows]
        self._cursor = max(min(self._cursor, len(self._rows) - 1), 0)

    def _start_of(self, file: File) -> int:
        return next(index for index, owner in enumerate(self._owners) if owner is file)

    def _refold(self, file: File) -> None:
        self._lay_out()
        self._cursor = self._start_of(file)
        self.reveal(self._cursor)

    def _fold(self) -> None:
        if self._owners:
            file = self._owners[self._cursor]
            self._open[file.path] = not self._is_open(file)
            self._refold(file)

    def _fold_all(self, *, opened: bool = False) -> None:
        if self._owners:
            self._all_open, self._open = opened or not any(map(self._is_open, self._files)), {}
            self._refold(self._owners[self._cursor])

    def _seek_file(self, by: int) -> None:
        if self._owners:
            paths = [file.path for file in self._files]
            nth = max(min(paths.index(self._owners[self._cursor].path) + by, len(paths) - 1), 0)
            self._cursor = self._start_of(self._files[nth])
            self._top = (self._cursor, 0)

    def _seek_finding(self, direction: int) -> None:
        """Moves to the next finding, going round and into folded files."""
        folded = [it for it in self._files if not self._is_open(it) and any(row.finding for row in it.rows)]
        if folded:
            here = self._owners[self._cursor]
            offset = self._cursor - self._start_of(here)
            self._open |= {file.path: True for file in folded}
            self._lay_out()
            self._cursor = self._start_of(here) + offset
        rows = self._rows
        starts = [n for n, row in enumerate(rows) if row.finding and row.finding is not rows[n - 1].finding]
        if starts:
            self._go_to(min(starts, key=lambda n: ((n - self._cursor) * direction - 1) % len(rows)))
        else:
            self._overlays.tell([[Span("No findings here.")]])
