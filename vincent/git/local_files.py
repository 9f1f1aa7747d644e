"""Gives a new worktree what git needs from the user's checkout and does not carry over by itself."""

import os
import re
import shutil
from pathlib import Path

from vincent.git import layout
from vincent.git.command import Git

# What git and git-lfs keep in a repository's directory. A name in capitals is the state of some command.
_GITS_OWN = re.compile(
    r"""[A-Z_]+ | .*\.(?:lock|pid|log) | (?:config|fsmonitor|index|rebase-|sharedindex|vincent-).* | branches
    | common | commondir | description | gitdir | hooks | info | lfs | locked | logs | modules | objects
    | packed-refs | refs | reftable | remotes | rr-cache | sequencer | shallow | worktrees""",
    re.VERBOSE,
)


def link_filter_files(checkout: Path, worktree: Path) -> None:
    """Links to what other programs keep inside .git, as git-crypt keeps its key.

    A filter asks git for that directory, and in a worktree is told of one that is the worktree's own.
    """
    own = layout.own_directory(worktree)
    for directory in (layout.own_directory(checkout), layout.common_directory(checkout)):
        for name in os.listdir(directory):
            if not _GITS_OWN.fullmatch(name) and not os.path.lexists(own / name):
                (own / name).symlink_to(directory / name)


def copy_hooks(checkout: Git, worktree: Path, hooks: str) -> None:
    """Copies the ignored files of a relative core.hooksPath, such as those that husky generates."""
    root = checkout.path.resolve()
    source = Path(os.path.normpath(root / hooks))
    if root not in source.parents or source.resolve() != source:
        return
    within = ("-z", "--", f":(literal){source.relative_to(root)}")
    ignored = checkout.ask("ls-files", "--others", "--ignored", "--exclude-standard", *within) or ""
    names = [name for name in ignored.split("\0") if (root / name).is_file()]
    for name in names:
        (worktree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(root / name, worktree / name)
    if names and not checkout.run("ls-files", *within):
        # The rule that ignores them may be one that the task's base lacks.
        (worktree / source.relative_to(root) / ".gitignore").write_text("*\n")
