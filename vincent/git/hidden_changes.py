"""Makes git read the changed files that it would otherwise take for unchanged."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from vincent.git import index, remembered, trees
from vincent.git.command import Git

_LISTING = ("ls-files", "-v", "--stage", "--debug", "-z")
_ENTRY = re.compile(r"(\S) (\d+) (\w+) \d\t([^\0]*)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(?:.*\n){3}.*")
_MARKED = re.compile(r"^[^H ]", re.MULTILINE)
_BACKDATED = re.compile(r"\0  ctime: (\d+):\d+\n  mtime: (?!\1:)")


class _Indexed(NamedTuple):
    tag: str
    mode: str
    sha: str
    path: str
    ctime: str
    ctime_nanoseconds: str
    mtime: str


def reveal(worktree: Git) -> None:
    """Clears the index's marks and stale times. A file that a sparse checkout lacks keeps its mark."""
    if not _may_hide_any(worktree):
        return
    entries = list(map(_Indexed._make, _ENTRY.findall(worktree.run(*_LISTING))))
    marked = {
        "--no-assume-unchanged": [it.path for it in entries if it.tag.islower()],
        "--no-skip-worktree": [
            it.path for it in entries if it.tag in "Ss" and os.path.lexists(worktree.path / it.path)
        ],
    }
    for option, paths in marked.items():
        if paths:
            worktree.run("update-index", option, "-z", "--stdin", stdin=trees.listed(paths))
    # An entry that is put in anew has no times, so git reads its file.
    stale = (it for it in entries if _was_rewritten_unseen(worktree, it))
    index.put(worktree, ((it.path, trees.Entry(it.mode, it.sha)) for it in stale))


@remembered.by_index
def _may_hide_any(worktree: Git) -> bool:
    listing = worktree.run(*_LISTING)
    return bool(_MARKED.search(listing) or _BACKDATED.search(listing))


def _was_rewritten_unseen(worktree: Git, entry: _Indexed) -> bool:
    """Whether a file with an old mtime, as from `cp -p`, has changed in the second in which it was staged.

    Git compares ctimes in whole seconds, and distrusts a file for being that new only by its mtime.
    """
    if int(entry.mtime) < int(entry.ctime):
        with suppress(OSError):
            seconds, nanoseconds = divmod(os.lstat(worktree.path / entry.path).st_ctime_ns, 10**9)
            return seconds == int(entry.ctime) and nanoseconds != int(entry.ctime_nanoseconds)
    return False
