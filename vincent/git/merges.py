"""A merge in progress in a task's worktree, and whether its conflicts are truly resolved."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vincent.git import branches, layout, trees
from vincent.git.command import Git, as_git_error

_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


def unmerged(worktree: Git) -> list[str]:
    return sorted({entry.partition("\t")[2] for entry in worktree.entries("ls-files", "--unmerged", "-z")})


def paths_written(worktree: Git) -> set[str]:
    """The paths that the open merge has staged or left in conflict."""
    staged = worktree.entries("diff-index", "--cached", "--name-only", "--no-renames", "-z", "HEAD")
    differing = trees.differing(worktree, "HEAD", other_side(worktree) or "HEAD")
    return differing.intersection(staged).union(unmerged(worktree))


def in_progress(worktree: Git) -> "OpenMerge | None":
    if (theirs := other_side(worktree)) is None:
        return None
    return OpenMerge(worktree, branches.head(worktree), theirs)


def other_side(worktree: Git) -> str | None:
    """The commit that an open merge brings in. Git keeps it in a file, however it stores refs."""
    try:
        return next(iter((layout.own_directory(worktree.path) / "MERGE_HEAD").read_text().split()), None)
    except OSError:
        return None


def begin(worktree: Git, theirs: str, message: str, stages: Sequence[str] = ()) -> None:
    """Leaves the worktree as `git merge --no-ff --no-commit` would, so that a person can go on with git."""
    paths = dict.fromkeys(line.partition("\t")[2] for line in stages)
    if entries := [*(f"0 {'0' * len(theirs)}\t{path}" for path in paths), *stages]:
        worktree.run("update-index", "-z", "--index-info", stdin=trees.listed(entries))
    draft_message(worktree, f"{message}\n")
    _write(worktree, "MERGE_MODE", "no-ff")
    _write(worktree, "MERGE_HEAD", f"{theirs}\n")


def draft_message(worktree: Git, message: str) -> Path:
    return _write(worktree, "MERGE_MSG", message)


def drafted_message(worktree: Git) -> str:
    """The first line of what the open merge's commit is to say."""
    path = layout.own_directory(worktree.path) / "MERGE_MSG"
    return path.read_text("utf-8", "replace").partition("\n")[0] if path.is_file() else "Merge"


def _write(worktree: Git, name: str, text: str) -> Path:
    with as_git_error(f"cannot write git's {name}"):
        path = layout.own_directory(worktree.path) / name
        path.unlink(missing_ok=True)  # A confined hook may have left a link here.
        path.write_text(text, "utf-8")
    return path


@dataclass(frozen=True)
class OpenMerge:
    worktree: Git
    ours: str
    theirs: str

    def unresolved(self) -> list[str]:
        return sorted({*unmerged(self.worktree), *self.marked()})

    def marked(self) -> list[str]:
        """The files that hold a conflict marker which neither side had."""
        merged = self._changed_since(self.ours) & self._changed_since(self.theirs)
        return sorted(filter(self._has_new_marker, merged))

    def had_markers(self) -> list[str]:
        """The unmerged files in which the merge wrote markers: those that are plain text on both sides."""

        def is_text(side: str, name: str) -> bool:
            blob = trees.blob(self.worktree, f"{side}:{name}")
            return blob is not None and b"\0" not in blob

        names = unmerged(self.worktree)
        drivers = self.worktree.entries("check-attr", "-z", "--stdin", "merge", stdin=trees.listed(names))
        return [
            name
            for name, driver in zip(names, drivers[2::3], strict=True)
            if driver in ("unspecified", "set", "text")
            and not (self.worktree.path / name).is_symlink()
            and all(is_text(side, name) for side in (":2", ":3"))
        ]

    def mended(self, once_marked: Iterable[str]) -> set[str]:
        """Those of these unmerged files whose markers are gone."""
        return set(once_marked).intersection(unmerged(self.worktree)).difference(self.marked())

    def reopen(self, message: str) -> None:
        """Takes back a commit that concluded it too soon. The files stay as they are."""
        self.worktree.run("reset", "--soft", self.ours)
        begin(self.worktree, self.theirs, message)

    def _changed_since(self, side: str) -> set[str]:
        return set(self.worktree.entries("diff", "--name-only", "--no-renames", "-z", side, "--"))

    def _has_new_marker(self, name: str) -> bool:
        path = self.worktree.path / name
        found = len(_CONFLICT_MARKER.findall(path.read_bytes())) if path.is_file() else 0
        sides = (trees.blob(self.worktree, f"{side}:{name}") or b"" for side in (self.ours, self.theirs))
        return found > 0 and all(found > len(_CONFLICT_MARKER.findall(text)) for text in sides)
