"""Finds a remark's place in the two trees of a change, and whether the change touched it."""

import re
from dataclasses import replace

from vincent.git.command import Git
from vincent.model.review import Grounded, Location, Remark, ReviewFinding
from vincent.model.text import one_line

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Locator:
    def __init__(self, git: Git, base: str, head: str) -> None:
        self._git = git
        self._trees = {"base": base, "head": head}
        self._counterparts: dict[
            tuple[str, str], str | None
        ] = {}  # Each changed file's name on the other side.
        fields = iter(git.run("diff-tree", "-r", "-z", "-M", "--name-status", base, head).split("\0")[:-1])
        for how in fields:
            old = next(fields)
            new = next(fields) if how.startswith("R") else old
            self._counterparts["base", old] = None if how == "D" else new
            self._counterparts["head", new] = None if how == "A" else old

    def ground(self, remark: Remark) -> tuple[Grounded, bool] | None:
        """The remark with its exact place, and whether that predates the change.

        None if there is no such place.
        """
        where = replace(remark.location, path=remark.location.path.removeprefix("./"))
        as_in_the_diff = (where.side, where.path[2:]) if where.path.startswith(("a/", "b/")) else None
        if as_in_the_diff in self._counterparts and (where.side, where.path) not in self._counterparts:
            where = replace(where, path=where.path[2:])
        blob = self._git.attempt("cat-file", "blob", f"{self._trees[where.side]}:{where.path}")
        lines = blob.stdout.removesuffix(b"\n").split(b"\n") if blob.stdout else []
        start = where.start_line or where.end_line
        if blob.exit_code or (start and start > len(lines)):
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
        hunks = (
            it[2:] if where.side == "head" else it[:2]
            for it in _HUNK.findall(self._git.run("diff", "--unified=0", "--text", *blobs))
        )
        spans = ((int(first), int(count or 1)) for first, count in hunks)
        return any(
            count and first <= where.end_line and where.start_line < first + count for first, count in spans
        )


def applies_to(git: Git, finding: ReviewFinding, tree: str) -> bool:
    """Whether `tree` has what the finding is about: the same file, or the lines that it quotes.

    A finding on the base's side is about lines that were taken out, so it applies where those are missing.
    """
    where, quote = finding.remark.location, finding.remark.quote
    seen, here = (git.attempt("cat-file", "blob", f"{it}:{where.path}") for it in (finding.tree, tree))
    if here.exit_code:
        return where.side == "base"
    if not seen.exit_code and seen.stdout == here.stdout:
        return True
    text = here.stdout.decode(errors="replace")
    return bool(quote) and (quote in one_line(text, 4 * len(text))) == (where.side == "head")
