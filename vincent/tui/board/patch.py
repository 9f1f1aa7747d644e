"""A diff as files of numbered rows, with findings set among them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import NamedTuple

from vincent.client.api import Client, text_lines
from vincent.client.scrollback import broken
from vincent.client.views import diff, figures, review
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, Line, Span
from vincent.model.replies.review import FindingReply, LocationReply
from vincent.tui.cells import MARGIN, plain

_MOST_LINES = 100_000
_KINDS = {"new file": "new", "deleted file": "deleted", "rename from": "renamed", "old mode": "mode changed"}
_NOISE = ("diff --git ", "index ", "--- ", "+++ ", "new file", "deleted file", "similarity ", "rename to ")
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_INDENT = Span("  ")


class Row(NamedTuple):
    """One line of a diff. `base` and `head` are its numbers before and after the change, or 0 for none."""

    line: Line
    base: int = 0
    head: int = 0
    finding: FindingReply | None = None


@dataclass(frozen=True)
class File:
    path: str
    heading: Line
    rows: list[Row]
    deleted: bool = False
    open_findings: int = 0

    def location(self, row: Row) -> LocationReply:
        """The location of a row, as the API takes it. One with no number stands for the whole file."""
        if row.finding:
            return row.finding["location"].copy()
        in_base = self.deleted or (row.base and not row.head)
        number = row.head or row.base or None
        return {
            "path": self.path,
            "side": "base" if in_base else "head",
            "start_line": number,
            "end_line": number,
        }


@dataclass(frozen=True)
class Patch:
    files: list[File]
    total: Line
    tree: str | None = None  # The one that it ends at.


def read(client: Client, task_id: int, run_id: int | None, since_review: bool) -> Patch:
    """What one attempt changed, or with no `run_id` the whole task, or its change since the last review."""
    whole = {"untracked": True, "since_review": since_review, "untested": True}
    with client.open("GET", f"/tasks/{task_id}/diff", query={"run_id": run_id} if run_id else whole) as reply:
        walked = list(islice(diff.walk(text_lines(reply)), _MOST_LINES))
    changes = [(change, [line for _, line in lines]) for change, lines in groupby(walked, lambda it: it[0])]
    total = [
        Span(f"{figures.counted(len(changes), 'file')} ", DIM),
        *diff.counts(sum(it.added for it, _ in changes), sum(it.removed for it, _ in changes)),
        Span(f" in the first {_MOST_LINES:,} lines" if len(walked) == _MOST_LINES else "", WARN),
    ]
    return Patch([_file(change, lines) for change, lines in changes], total, reply.headers.get("X-Tree"))


def with_findings(files: Sequence[File], findings: Iterable[FindingReply]) -> list[File]:
    """The files, with findings among their rows. One that has findings and no changes is added at the end."""
    by_path: dict[str, list[FindingReply]] = {}
    for finding in findings:
        by_path.setdefault(finding["location"]["path"], []).append(finding)
    unchanged = [
        File(path, [Span(path, BOLD), Span("  not in the diff", DIM)], [])
        for path in sorted(by_path.keys() - {file.path for file in files})
    ]
    return [_annotated(it, by_path[it.path]) if it.path in by_path else it for it in (*files, *unchanged)]


def _file(change: diff.FileChange, lines: list[Line]) -> File:
    """One file of a diff. Its heading says what git's own header lines do, so most of those are dropped."""
    header = [plain(line) for line in lines if line[0].style == BOLD]
    kind = next((word for start, word in _KINDS.items() for it in header if it.startswith(start)), "")
    counts = [Span("binary", DIM)] if change.binary else diff.counts(change.added, change.removed)
    body = (line for line in lines if not (line[0].style == BOLD and line[0].text.startswith(_NOISE)))
    heading = [
        Span(change.path, BOLD),
        Span("  "),
        *counts,
        Span(f"  {kind}" if kind else "", DIM),
        *diff.untested_count(change),
    ]
    return File(change.path, heading, list(_numbered(body)), kind == "deleted")


def _numbered(lines: Iterable[Line]) -> Iterator[Row]:
    base = head = 0
    for line in lines:
        text, style = line[0].text, line[0].style
        if style == INFO and (hunk := _HUNK.match(text)):
            base, head = int(hunk[1]), int(hunk[2])
        context = not style and not text.startswith("\\")
        in_base, in_head = context or style == BAD, context or style == GOOD
        for part in broken([[_INDENT, *line]]):
            yield Row(part, base * in_base, head * in_head)
        base, head = base + in_base, head + in_head


def _annotated(file: File, findings: list[FindingReply]) -> File:
    rows = list(file.rows)
    placed = sorted(((_place(file.rows, it["location"]), n) for n, it in enumerate(findings)), reverse=True)
    for at, n in placed:
        lines = broken([MARGIN, *line] for line in review.finding(findings[n]))
        rows[at:at] = [Row(line, finding=findings[n]) for line in lines]
    count = sum(it["status"] == "open" for it in findings)
    tally = Span(f"  {figures.counted(count, 'open finding')}" if count else "", WARN)
    return replace(file, heading=[*file.heading, tally], rows=rows, open_findings=count)


def _place(rows: Sequence[Row], location: LocationReply) -> int:
    """Where a finding goes: under the last of its lines in the diff, or else at the top of the file."""
    first = location["start_line"] or 0
    lines = range(first or 1, (location["end_line"] or first) + 1)
    numbers = (row.base if location["side"] == "base" else row.head for row in rows)
    return max((index for index, number in enumerate(numbers, 1) if number in lines), default=0)
