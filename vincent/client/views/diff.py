"""A patch, by file and in colour."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator

from vincent.client.views import figures
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, Line, Span, fitted, width

_HEADER = "diff --git "
_MOST_FILES = 30


class FileChange:
    def __init__(self, path: str) -> None:
        self.path = path
        self.added = self.removed = 0
        self.binary = self.in_hunks = False


def walk(lines: Iterable[str]) -> Iterator[tuple[FileChange, Line]]:
    """Each line worth showing, with the file that it belongs to. A file's counts grow as its lines pass."""
    file = FileChange("")
    for line in lines:
        style = BOLD
        if line.startswith(_HEADER):
            # The two names are of one length, unless a `rename to` line follows and puts this right.
            names = line[len(_HEADER) :]
            file = FileChange(_unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/"))
        elif file.binary:
            continue
        elif line.startswith("@@"):
            file.in_hunks, style = True, INFO
        elif file.in_hunks:
            style = {"+": GOOD, "-": BAD}.get(line[:1], "")
            file.added += style == GOOD
            file.removed += style == BAD
        elif line.startswith(("rename to ", "copy to ")):
            file.path = _unquoted(line.partition(" to ")[2])
        elif line == "GIT binary patch":
            file.binary, style, line = True, DIM, "(binary)"
        yield file, [Span(line, style)]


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
        ]
        for name, file in zip(names, changes, strict=False)
    ]
    if len(changes) > len(names):
        lines.append([Span(f" and {len(changes) - len(names)} more", DIM)])
    total = counts(sum(file.added for file in changes), sum(file.removed for file in changes))
    return [*lines, [Span(f" {figures.counted(len(changes), 'file')} changed, "), *total]]


def counts(added: int, removed: int) -> Line:
    return [Span(f"+{added}", GOOD), Span(" "), Span(f"-{removed}", BAD)]


def _unquoted(name: str) -> str:
    """A file's name from a patch. Git writes an unusual one as a C string of its bytes."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
