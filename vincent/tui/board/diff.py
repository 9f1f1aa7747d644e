"""What the selected task has changed, folded by file."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice

from vincent.client.api import Client, pieces
from vincent.client.scrollback import broken
from vincent.client.views import diff, figures
from vincent.client.views.lines import BOLD, DIM, INFO, WARN, Line, Span, paragraph
from vincent.tui.bindings import Binding
from vincent.tui.canvas import Canvas
from vincent.tui.cells import CHOSEN, joined, padded, plain, restyled
from vincent.tui.documents import Document
from vincent.tui.errands import Errands, Fetched
from vincent.tui.keyboard import Mouse
from vincent.tui.pager import Pager
from vincent.tui.stage import Stage

_MOST_LINES = 100_000
_OPEN_UP_TO = 200  # A longer diff starts as a list of its files.
_WHILE_RUNNING_EVERY = 3
_KINDS = {"new file": "new", "deleted file": "deleted", "rename from": "renamed", "old mode": "mode changed"}
_NOISE = ("diff --git ", "index ", "--- ", "+++ ", "new file", "deleted file", "similarity ", "rename to ")


@dataclass(frozen=True)
class File:
    path: str
    heading: Line
    lines: list[Line]


@dataclass(frozen=True)
class Patch:
    files: list[File]
    total: Line


class Diff(Pager):
    """A pager with a cursor. The file that the cursor is in is the one that folds."""

    def __init__(self, client: Client, errands: Errands, stage: Stage, task_id: int) -> None:
        super().__init__(stage)
        self.task_id = task_id
        self._read = partial(_read, client, task_id)
        self._fetched: Fetched[Patch] = Fetched(errands)
        self._patch: Patch | None = None
        self._open: dict[str, bool] = {}
        self._open_by_default = False
        self._owners: list[File] = []  # The file of each line.
        self._cursor = 0
        self._shown: list[int] = []

    def bindings(self) -> list[Binding]:
        return [
            Binding(["enter", " "], "fold or unfold this file", self._fold, "fold"),
            Binding(["z"], "fold or unfold every file", self._fold_all, "fold all"),
            Binding(["]"], "next file", partial(self._leap, 1)),
            Binding(["["], "previous file", partial(self._leap, -1)),
            *super().bindings(),
        ]

    def refresh(self, canvas: Canvas, task: Document, connection: int) -> None:
        """Reads the diff again whenever it may have changed, and on a new connection."""
        period = time.time() // _WHILE_RUNNING_EVERY if task["state"] == "running" else 0
        if period:
            canvas.expire_at((period + 1) * _WHILE_RUNNING_EVERY)
        steps = [run["state"] for run in task["steps"]]
        self._fetched.want((task["state"], task["updated_at"], steps, period, connection), self._read)

    def present(self, canvas: Canvas, *, focused: bool) -> Line:
        """Gives a note for the border."""
        if (patch := self._fetched.value) is not self._patch and patch:
            if not (self._patch and self._patch.files):
                self._open_by_default = sum(len(file.lines) for file in patch.files) <= _OPEN_UP_TO
            self._patch = patch
            self._lay_out()
        if not self._owners:
            waiting = "No files changed." if patch else "Reading the diff…"
            self.lines = paragraph(self._fetched.error or waiting, DIM, " ")
        self._shown = []
        for y, (index, row) in enumerate(self._view(canvas)):
            chosen = focused and self._owners and index == self._cursor
            canvas.put(
                y, restyled(padded(row, canvas.width), CHOSEN) if chosen and not self._pattern else row
            )
            self._shown.append(index)
        canvas.on_mouse(self.point)
        return joined([self.note(), patch.total if patch and patch.files else []], Span(" · ", DIM))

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
        """A search looks in folded files too."""
        if not all(self._is_open(file) for file in self._owners):
            self._fold_all(opened=True)
        super()._find(direction)

    def _go_to(self, index: int) -> None:
        super()._go_to(index)
        self._cursor = index

    def _is_open(self, file: File) -> bool:
        return self._open.get(file.path, self._open_by_default)

    def _lay_out(self) -> None:
        lines: list[Line] = []
        self._owners = []
        for file in self._patch.files if self._patch else ():
            body = file.lines if self._is_open(file) else []
            lines += [[Span("▾ " if self._is_open(file) else "▸ ", INFO), *file.heading], *body]
            self._owners += [file] * (len(body) + 1)
        self.lines, self._cursor = lines, max(min(self._cursor, len(lines) - 1), 0)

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
            self._open_by_default, self._open = opened or not any(map(self._is_open, self._owners)), {}
            self._refold(self._owners[self._cursor])

    def _leap(self, by: int) -> None:
        if self._patch and self._owners:
            paths = [file.path for file in self._patch.files]
            nth = max(min(paths.index(self._owners[self._cursor].path) + by, len(paths) - 1), 0)
            self._cursor = self._start_of(self._patch.files[nth])
            self._top = (self._cursor, 0)


def _read(client: Client, task_id: int) -> Patch:
    with client.open("GET", f"/tasks/{task_id}/diff", query={"untracked": True}) as reply:
        texts = (piece.decode(errors="replace").removesuffix("\n").split("\n") for piece in pieces(reply))
        walked = list(islice(diff.walk(line for text in texts for line in text), _MOST_LINES))
    changes = [(change, [line for _, line in lines]) for change, lines in groupby(walked, lambda it: it[0])]
    total = [
        Span(f"{figures.counted(len(changes), 'file')} ", DIM),
        *diff.counts(sum(it.added for it, _ in changes), sum(it.removed for it, _ in changes)),
        Span(f" in the first {_MOST_LINES:,} lines" if len(walked) == _MOST_LINES else "", WARN),
    ]
    return Patch([_file(change, lines) for change, lines in changes], total)


def _file(change: diff.FileChange, lines: list[Line]) -> File:
    """The heading says what git's own header lines do, so most of those are dropped."""
    header = [plain(line) for line in lines if line[0].style == BOLD]
    kind = next((word for start, word in _KINDS.items() for it in header if it.startswith(start)), "")
    counts = [Span("binary", DIM)] if change.binary else diff.counts(change.added, change.removed)
    body = [line for line in lines if not (line[0].style == BOLD and line[0].text.startswith(_NOISE))]
    heading = [Span(change.path, BOLD), Span("  "), *counts, Span(f"  {kind}" if kind else "", DIM)]
    return File(change.path, heading, list(broken([Span("  "), *line] for line in body)))
