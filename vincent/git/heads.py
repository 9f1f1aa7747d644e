"""Where a worktree's HEAD is, and bringing it back to the task's branch after an agent has moved it."""

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from vincent.git import branches, layout, operations
from vincent.git.command import Git, GitError, command_line
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason

# Entries of HEAD's reflog that go to a commit which was already there.
_MOVES = re.compile(
    r"^(?:checkout|reset|[Bb]ranch):|^[\w -]*\((?:start|finish|abort)\)|: [Ff]ast-forward$|^$"
)


def start_reflog(worktree: Path) -> None:
    """Gives the worktree's HEAD a reflog. Git appends to one that exists, whatever its settings say."""
    with suppress(OSError):
        (layout.own_directory(worktree) / "logs").mkdir()
        (layout.own_directory(worktree) / "logs/HEAD").touch()


def is_on(worktree: Git, branch: str) -> bool:
    """Whether the worktree is on the branch. This is asked after every step, so a yes reads one file."""
    names_it = layout.ref_line(worktree.path, "HEAD") == f"ref: refs/heads/{branch}"
    return names_it or branches.current(worktree) == branch


def require_own_commits(worktree: Git, branch: str, bases: Iterable[str]) -> None:
    """Refuses a HEAD with commits that were not made in this worktree, and that no base has either."""
    known = (f"^{it}" for it in (f"refs/heads/{branch}", *bases))
    strays = set(worktree.run("rev-list", "--ignore-missing", "HEAD", *known, "--").split())
    entries = branches.reflog(worktree, "HEAD") if strays else []
    if strays - {sha for sha, action in entries if not _MOVES.search(action)}:
        here = branches.current(worktree)
        raise ReasonedError(
            Reason.WRONG_BRANCH,
            f"the worktree is on {f'the branch {here}' if here else 'a detached HEAD'}, which has commits "
            f"that this task did not make. {_way_back(worktree, branch)}",
        )


def return_to(worktree: Git, branch: str) -> None:
    """Moves `branch` up to HEAD and checks it out, provided that this loses none of its commits."""
    tip = branches.tip(worktree, branch)
    if tip and not branches.is_ancestor(worktree, tip, "HEAD"):
        raise GitError(
            f"the worktree is on {branches.current(worktree) or 'a detached HEAD'}, which lacks commits of "
            f"{branch}. {_way_back(worktree, branch)}"
        )
    worktree.run("update-ref", f"refs/heads/{branch}", "HEAD", tip or "")
    worktree.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")


def require_no_lock(worktree: Path) -> None:
    if (lock := layout.own_directory(worktree) / "index.lock").exists():
        remove = shlex.join(["rm", str(lock)])
        raise GitError(f"another git is at work in {worktree}. If none is, run `{remove}`")


def clear_locks(worktree: Path, branch: str) -> None:
    """Removes what a killed git left. The caller knows that no git is at work in this worktree."""
    with suppress(OSError):
        own, common = layout.own_directory(worktree), layout.common_directory(worktree)
        for lock in (*own.rglob("*.lock"), common / f"refs/heads/{branch}.lock") if own != common else ():
            lock.unlink(missing_ok=True)


def clear_branch_lock(repository: Git, branch: str) -> None:
    """Removes the lock that a git leaves if it is stopped just as it takes it. That git has ended."""
    with suppress(OSError):
        (layout.common_directory(repository.path) / f"refs/heads/{branch}.lock").unlink()


def _way_back(worktree: Git, branch: str) -> str:
    """The command that returns to the branch.

    Git refuses to switch in the middle of a rebase or a merge, and a rebase ends on its branch.
    """
    switch = f"Go back with `{command_line(worktree.path, 'switch', branch)}`"
    if not (name := operations.unfinished(worktree.path)):
        return switch
    finish = f"It is in the middle of git {name}. {operations.how_to_finish(worktree.path, name)}"
    return finish if name in ("rebase", "bisect") else f"{finish}. {switch}"
