"""Finds a remark's place in the two trees of a change, and whether the change touched it."""

import re
from dataclasses import dataclass, replace

from vincent.git import trees
from vincent.git.command import Git
from vincent.model.review import Grounded, Location, Remark, ReviewFinding
from vincent.model.text import one_line

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """The numbers of the lines that a change takes out, and of those that it puts in their place."""

    old: range
    new: range


class Locator:
    def __init__(self, git: Git, base: str, head: str) -> None:
        self._git = git
        self._trees = {"base": base, "head": head}
        self._counterparts = counterparts(git, base, head)

    def ground(self, remark: Remark) -> tuple[Grounded, bool] | None:
        """The remark with its exact place, and whether that predates the change.

        None if there is no such place.
        """
        where = replace(remark.location, path=remark.location.path.removeprefix("./"))
        as_in_the_diff = (where.side, where.path[2:]) if where.path.startswith(("a/", "b/")) else None
        if as_in_the_diff in self._counterparts and (where.side, where.path) not in self._counterparts:
            where = replace(where, path=where.path[2:])
        lines = lines_of(self._git, self._trees[where.side], where.path)
        start = where.start_line or where.end_line
        if lines is None or (start and start > len(lines)):
            return None
        where = replace(
            where, start_line=start, end_line=start and min(max(where.end_line or 0, start), len(lines))
        )
        quote = b" ".join(lines[start - 1 : where.end_line]).decode(errors="replace") if start else ""
        said = {key: getattr(remark, key) for key in ("title", "severity", "category", "detail")}
        return Grounded(**said, location=where, quote=one_line(quote, 512)), not self._changed(where)

    def _changed(self, where: Location) -> bool:
        if (where.side, where.path) not in self._counterparts:
            return False
        other = self._counterparts[where.side, where.path]
        if other is None or not (where.start_line and where.end_line):
            return True
        old, new = (other, where.path) if where.side == "head" else (where.path, other)
        blobs = (f"{self._trees['base']}:{old}", f"{self._trees['head']}:{new}")
        spans = (it.new if where.side == "head" else it.old for it in hunks(self._git, *blobs))
        return any(span and span.start <= where.end_line and where.start_line < span.stop for span in spans)


def counterparts(git: Git, base: str, head: str) -> dict[tuple[str, str], str | None]:
    """For each changed file, by its side and its path, its name on the other side."""
    found: dict[tuple[str, str], str | None] = {}
    fields = iter(git.entries("diff-tree", "-r", "-z", "-M", "--name-status", base, head))
    for how in fields:
        old = next(fields)
        new = next(fields) if how.startswith("R") else old
        found["base", old] = None if how == "D" else new
        found["head", new] = None if how == "A" else old
    return found


def lines_of(git: Git, tree: str, path: str) -> list[bytes] | None:
    if (blob := trees.blob(git, f"{tree}:{path}")) is None:
        return None
    return blob.removesuffix(b"\n").split(b"\n") if blob else []


def hunks(git: Git, old_blob: str, new_blob: str) -> list[Hunk]:
    def span(first: str, count: str) -> range:
        start = int(first) + (count == "0")  # For an empty side, git names the line before it.
        return range(start, start + int(count or 1))

    patch = git.run("diff", "--unified=0", "--text", old_blob, new_blob)
    return [Hunk(span(*it[:2]), span(*it[2:])) for it in _HUNK.findall(patch)]


def applies_to(git: Git, finding: ReviewFinding, tree: str) -> bool:
    """Whether `tree` has what the finding is about: the same file, or the lines that it quotes.

    A finding on the base's side is about lines that were taken out, so it applies where those are missing.
    """
    where, quote = finding.remark.location, finding.remark.quote
    seen, here = (trees.blob(git, f"{it}:{where.path}") for it in (finding.tree, tree))
    if here is None:
        return where.side == "base"
    if seen == here:
        return True
    text = here.decode(errors="replace")
    return bool(quote) and (quote in one_line(text, 4 * len(text))) == (where.side == "head")
