"""What a task changed, as a patch that `git apply` takes."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from vincent.git.runner import Git


def fork_point(git: Git, base_sha: str, head: str) -> str | None:
    return git.ask("merge-base", "--end-of-options", base_sha, head)


def write_worktree_diff(worktree: Git, since: str, untracked: bool, out: IO[bytes]) -> None:
    with scratch_index(worktree) as git:
        if untracked:
            # A nested repository with no commit cannot be added, and must not hide the rest.
            git.attempt("add", "--intent-to-add", "--ignore-errors", "--", ".")
        git.run("diff", "--binary", since, "--", stdout=out)


def write_diff(git: Git, since: str, until: str, out: IO[bytes]) -> None:
    git.run("diff", "--binary", since, until, "--", stdout=out)


@contextmanager
def scratch_index(worktree: Git) -> Iterator[Git]:
    """Git with a copy of the index, so that a running step never meets our lock or our changes."""
    index = worktree.path / worktree.run("rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory(prefix="vincent-index-") as directory:
        copy = Path(directory, "index")
        with suppress(FileNotFoundError):
            # With its time, from which git knows which entries to distrust.
            shutil.copy2(index, copy, follow_symlinks=False)
        yield worktree.with_variables(GIT_INDEX_FILE=str(copy))
