"""Makes a throwaway checkout of a task's commit. It has its own refs, so nothing there reaches the task."""

from collections.abc import Iterator
from contextlib import contextmanager

from vincent.engine.workspace.files import Workspace
from vincent.git import borrowing, removal
from vincent.git.command import SLOW, Git


@contextmanager
def checkout(workspace: Workspace, name: str, commit: str) -> Iterator[Git]:
    """Git in a checkout that lasts for the block. A name always gets the same path, so a CLI can resume."""
    path = workspace.services.paths.reviews / f"{workspace.id}-{name}"
    git = workspace.git.at(path).with_variables(GIT_LFS_SKIP_SMUDGE="1")
    removal.delete(path)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.mkdir()
    try:
        borrowing.initialise(git, workspace.git if workspace.exists() else workspace.checkout())
        git.without_hooks().run("checkout", "--quiet", "--detach", commit, timeout=SLOW)
        yield git
    finally:
        removal.delete(path)
