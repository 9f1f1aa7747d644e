"""A merge in progress in a task's worktree, and whether its conflicts are truly resolved."""

import re
from dataclasses import dataclass

from vincent.git import branches
from vincent.git.runner import Git

_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


def unmerged(worktree: Git) -> list[str]:
    entries = worktree.run("ls-files", "--unmerged", "-z").split("\0")
    return sorted({entry.partition("\t")[2] for entry in entries if entry})


def in_progress(worktree: Git) -> "OpenMerge | None":
    if (theirs := branches.commit(worktree, "MERGE_HEAD")) is None:
        return None
    return OpenMerge(worktree, worktree.run("rev-parse", "HEAD"), theirs)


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

    def stage_mended(self, once_marked: list[str]) -> None:
        """For an agent that may only edit. A conflict that never had markers, as a binary's, stays open."""
        if mended := set(once_marked).intersection(unmerged(self.worktree)).difference(self.marked()):
            self.worktree.run("add", "--all", "--", *(f":(literal){name}" for name in mended))

    def reopen(self, message: str) -> None:
        """Takes back a commit that concluded it too soon. The files stay as they are."""
        self.worktree.run("reset", "--soft", self.ours)
        for name, text in (("MERGE_HEAD", self.theirs), ("MERGE_MSG", message)):
            path = self.worktree.path / self.worktree.run("rev-parse", "--git-dir") / name
            path.unlink(missing_ok=True)  # A confined hook may have left a link here.
            path.write_text(f"{text}\n", "utf-8")

    def _changed_since(self, side: str) -> set[str]:
        names = self.worktree.run("diff", "--name-only", "--no-renames", "-z", side, "--").split("\0")
        return set(filter(None, names))

    def _has_new_marker(self, name: str) -> bool:
        path = self.worktree.path / name
        found = len(_CONFLICT_MARKER.findall(path.read_bytes())) if path.is_file() else 0
        sides = (
            self.worktree.attempt("cat-file", "blob", f"{side}:{name}").stdout
            for side in (self.ours, self.theirs)
        )
        return found > 0 and all(found > len(_CONFLICT_MARKER.findall(text)) for text in sides)
