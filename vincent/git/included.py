"""Copies the ignored files that `.worktreeinclude` names, such as `.env`, into a new worktree."""

import shutil

from vincent.git import untracked
from vincent.git.command import SLOW, Git, GitError


def copy(checkout: Git, worktree: Git) -> list[str]:
    """Copies the files, and gives their names."""
    if not (checkout.path / ".worktreeinclude").is_file():
        return []
    options = ("--others", "--ignored", "--exclude-from=.worktreeinclude")
    return copy_ignored(checkout, worktree, checkout.entries("ls-files", "-z", *options, timeout=SLOW))


def copy_ignored(checkout: Git, worktree: Git, names: list[str]) -> list[str]:
    """Copies those of the files that both checkouts ignore, and gives their names."""
    root = worktree.path.resolve()
    # A name that ends in a slash is another repository, and a link in the worktree could lead anywhere.
    names = [it for it in names if it and it[-1] != "/" and (root / it).resolve() == root / it]
    # The worktree's own rules must ignore it too, or the task's next commit would take a secret along.
    names = untracked.among_ignored(worktree, untracked.among_ignored(checkout, names))
    for name in names:
        try:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(checkout.path / name, root / name, follow_symlinks=False)
        except OSError as error:
            raise GitError(f"cannot copy {name} for .worktreeinclude: {error.strerror or error}") from error
    return names
