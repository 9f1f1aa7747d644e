"""Follows the lines that a finding is about from the tree that it was made on to a later one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from vincent.engine.evidence import locations
from vincent.git.command import Git, GitError
from vincent.model.review import Location, ReviewFinding


@dataclass(frozen=True)
class Anchor:
    location: Location
    outdated: bool = False  # Its lines are gone, and the location is where they were.
    untouched: bool = False  # Nothing in its file has changed.


class Anchors:
    """Places findings in one tree. Each file is read and compared once."""

    def __init__(self, git: Git, tree: str | None) -> None:
        self._git, self._tree = git, tree
        self._renames = cache(lambda older: locations.counterparts(git, older, tree or older))
        self._lines = cache(lambda at, path: locations.lines_of(git, at, path) or [])
        self._hunks = cache(lambda old, new: locations.hunks(git, old, new))

    def of(self, finding: ReviewFinding) -> Anchor:
        try:
            found = self._follow(finding, self._tree) if self._tree else None
        except GitError:  # As when git has pruned the tree that it was made on.
            found = None
        return found or Anchor(finding.remark.location, outdated=True)

    def code(self, finding: ReviewFinding) -> str:
        """The lines as they were when the finding was made."""
        where = finding.remark.location
        if where.side == "head" and where.start_line and (lines := self._lines(finding.tree, where.path)):
            code = b"\n".join(lines[where.start_line - 1 : where.end_line])
            return code.decode(errors="replace").replace("\0", "")
        return finding.remark.quote

    def _follow(self, finding: ReviewFinding, tree: str) -> Anchor | None:
        where = finding.remark.location
        if finding.tree == tree or ("base", where.path) not in self._renames(finding.tree):
            return Anchor(where, untouched=True)
        if where.side == "base":
            return Anchor(where) if locations.applies_to(self._git, finding, tree) else None
        return Anchor(moved) if (moved := self.moved(finding.tree, where)) else None

    def moved(self, older: str, where: Location) -> Location | None:
        """Where the lines of an older tree are now. None if they are gone."""
        if self._tree in (None, older) or ("base", where.path) not in self._renames(older):
            return where
        if (path := self._renames(older)["base", where.path]) is None:
            return None
        if not (where.start_line and where.end_line):
            return replace(where, path=path)
        hunks = self._hunks(f"{older}:{where.path}", f"{self._tree}:{path}")
        kept = list(_surviving(range(where.start_line, where.end_line + 1), hunks))
        old = self._lines(older, where.path)[where.start_line - 1 : where.end_line]
        if not (kept := kept or _moved(old, self._lines(self._tree, path))):
            return None
        return replace(where, path=path, start_line=kept[0], end_line=kept[-1])


def _surviving(lines: range, hunks: list[locations.Hunk]) -> Iterator[int]:
    """The new numbers of those of the old lines that no hunk took out."""
    shift, ahead = 0, hunks[::-1]
    for line in lines:
        while ahead and ahead[-1].old.stop <= line:
            passed = ahead.pop()
            shift += len(passed.new) - len(passed.old)
        if not (ahead and line in ahead[-1].old):
            yield line + shift


def _moved(old: list[bytes], new: list[bytes]) -> list[int]:
    """The first and last number of the one place that has these lines, whatever their indentation."""
    wanted, text = (b"\n" + b"\n".join(line.strip() for line in it) + b"\n" for it in (old, new))
    if not wanted.strip() or text.count(wanted) != 1:
        return []
    first = text.count(b"\n", 0, text.index(wanted)) + 1
    return [first, first + len(old) - 1]
