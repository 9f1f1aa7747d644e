"""Moves a base branch forward. This is the one place where vincent touches the user's own checkout."""

import time
from pathlib import Path

from vincent.git import branches
from vincent.git.runner import SLOW, Git, GitError, complaint
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason

_LOCK_PATIENCE = 10.0
_IN_THE_WAY = (
    "would be overwritten",
    "would be removed",
    "would lose",
    "not concluded",
    "unmerged files",
    "checked out at",
)


def advance(repository: Git, branch: str, old: str, new: str) -> bool:
    """From `old` to its descendant `new`. False if the branch is no longer at `old`."""
    ref, deadline = f"refs/heads/{branch}", time.monotonic() + _LOCK_PATIENCE
    while branches.tip(repository, branch) == old:
        if checkout := _checkout_of(repository, branch):
            careful = (
                "--ff-only",
                "--no-squash",
                "--no-autostash",
                "--no-overwrite-ignore",
                "--no-verify-signatures",
            )
            done = repository.at(checkout).attempt("merge", "--quiet", *careful, new, timeout=SLOW)
        else:
            # Unlike update-ref, this refuses a branch that is being rebased or bisected.
            only = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
            done = repository.attempt("fetch", *only, ".", f"{new}:{ref}")
        if contains(repository, ref, new):
            return True
        said = complaint(done)
        if any(words in said for words in _IN_THE_WAY):
            raise ReasonedError(
                Reason.BASE_DIRTY, f"{branch} has local work in {checkout or 'a checkout'}: {said}"
            )
        if branches.tip(repository, branch) == old and (".lock" not in said or time.monotonic() > deadline):
            raise GitError(f"cannot move {branch}: {said}")
        time.sleep(0.05)  # One of the user's own git commands is at work.
    return contains(repository, ref, new)


def contains(repository: Git, tip: str, sha: str) -> bool:
    """False too for a commit that git has since pruned."""
    return repository.ask("merge-base", "--is-ancestor", sha, tip) is not None


def _checkout_of(repository: Git, branch: str) -> Path | None:
    with repository.exclusive():
        listing = repository.run("for-each-ref", "--format=%(worktreepath)", f"ref[s]/heads/{branch}")
    return Path(listing) if listing else None
