"""A patch, by file and in colour."""

import re
from collections.abc import Iterable, Iterator

from vincent.client.views import figures
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, Line, Span, fitted, width
from vincent.model.text import unquoted_name

_HEADER = "diff --git "
_MOST_FILES = 30
_HUNK = re.compile(r"@@ -\S+ \+(\d+).*?(?: \[untested: (\d+-\d+(?:, \d+-\d+)*)\])?")
_UNTESTED = Span("  ← untested", WARN)


class FileChange:
    def __init__(self, path: str) -> None:
        self.path = path
        self.added = self.removed = 0
        self.binary = self.in_hunks = False
        self.untested: set[range] = set()  # The lines of the hunks that a proof found untested.

    def as_json(self) -> dict[str, object]:
        return {"path": self.path, "added": self.added, "removed": self.removed, "binary": self.binary}


def walk(lines: Iterable[str]) -> Iterator[tuple[FileChange, Line]]:
    """Each line worth showing, with the file that it belongs to. A file's counts grow as its lines pass."""
    file, number = FileChange(""), 0
    for line in lines:
        style, untested = BOLD, False
        if line.startswith(_HEADER):
            # The two names are of one length, unless a `rename to` line follows and puts this right.
            names = line[len(_HEADER) :]
            file = FileChange(unquoted_name(names[len(names) // 2 + 1 :]).removeprefix("b/"))
        elif file.binary:
            continue
        elif hunk := line.startswith("@@") and _HUNK.fullmatch(line):
            file.in_hunks, style, number = True, INFO, int(hunk[1])
            spans = (it.partition("-") for it in hunk[2].split(", ")) if hunk[2] else ()
            file.untested.update(range(int(first), int(last) + 1) for first, _, last in spans)
        elif file.in_hunks:
            style = {"+": GOOD, "-": BAD}.get(line[:1], "")
            file.added += style == GOOD
            file.removed += style == BAD
            untested = bool(style) and any(number in it for it in file.untested)
            number += style != BAD and not line.startswith("\\")
        elif line.startswith(("rename to ", "copy to ")):
            file.path = unquoted_name(line.partition(" to ")[2])
        elif line == "GIT binary patch":
            file.binary, style, line = True, DIM, "(binary)"
        yield file, [Span(line, style), _UNTESTED] if untested else [Span(line, style)]


def files(lines: Iterable[str]) -> list[FileChange]:
    return list(dict.fromkeys(file for file, _ in walk(lines)))


def stat(changes: list[FileChange], cells: int) -> list[Line]:
    if not changes:
        return [[Span("No files changed.", DIM)]]
    names = [fitted(Span(file.path).text, max(cells - 20, 20)) for file in changes[:_MOST_FILES]]
    column = max(map(width, names))
    lines = [
        [
            Span(f" {name}{' ' * (column - width(name))}  "),
            *([Span("binary", DIM)] if file.binary else counts(file.added, file.removed)),
            *untested_count(file),
        ]
        for name, file in zip(names, changes, strict=False)
    ]
    if len(changes) > len(names):
        lines.append([Span(f" and {len(changes) - len(names)} more", DIM)])
    total = counts(sum(file.added for file in changes), sum(file.removed for file in changes))
    return [*lines, [Span(f" {figures.counted(len(changes), 'file')} changed, "), *total]]


def untested_count(file: FileChange) -> Line:
    return [Span(f"  {figures.counted(len(file.untested), 'untested hunk')}", WARN)] if file.untested else []


def counts(added: int, removed: int) -> Line:
    return [Span(f"+{added}", GOOD), Span(" "), Span(f"-{removed}", BAD)]
