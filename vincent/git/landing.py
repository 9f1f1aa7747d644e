"""Moves a base branch forward. This is the one place where vincent touches the user's own checkout."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from vincent.git import branches, layout, operations, snapshots, trees
from vincent.git.command import SLOW, Git, GitError, complaint
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import sentence

_LOCK_WAIT = 10.0
_IN_THE_WAY = (
    "would be overwritten",
    "would be removed",
    "would lose",
    "not concluded",
    "unmerged files",
    "checked out at",
    "not uptodate",
    "resolve your current index",
)
_UNTRACKED = re.compile(r"[Uu]ntracked (?:working tree )?files? ")
_HELD_AT = re.compile(r"checked out at '(.+)'")
_CAREFULLY = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
_ONLY_THE_REF = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")


def advance(repository: Git, branch: str, old: str, new: str, before: Callable[[Path | None], None]) -> bool:
    """Moves the branch from `old` to its descendant `new`. False if it is no longer at `old`.

    `before` is told which checkout is about to be written, once none of the user's work is in the way there.
    """
    branch = branches.real_name(repository, branch)
    ref, deadline = f"refs/heads/{branch}", time.monotonic() + _LOCK_WAIT
    while branches.tip(repository, branch) == old:
        checkout = _checkout_of(repository, branch)
        if not (said := _obstacle(repository.at(checkout), old, new) if checkout else ""):
            before(checkout)
            if checkout:
                done = repository.at(checkout).attempt("merge", "--quiet", *_CAREFULLY, new, timeout=SLOW)
            else:
                # Unlike update-ref, this refuses a branch that is being rebased or bisected.
                done = repository.attempt("fetch", *_ONLY_THE_REF, ".", f"{new}:{ref}")
            if branches.contains(repository, ref, new):
                return True
            said = complaint(done)
        if branches.tip(repository, branch) != old:
            break
        if any(words in said for words in _IN_THE_WAY):
            raise ReasonedError(Reason.BASE_DIRTY, _explained(branch, checkout, said))
        if "index.lock': File exists" not in said or time.monotonic() > deadline:
            raise GitError(f"cannot move {branch}: {said}")
        time.sleep(0.05)  # One of the user's own git commands is at work.
    return branches.contains(repository, ref, new)


def _explained(branch: str, checkout: Path | None, said: str) -> str:
    """What is in the way of a landing, and how to clear it."""
    # A checkout that rebases or bisects the branch is on no branch, and only git's complaint names it.
    where = checkout or (Path(held[1]) if (held := _HELD_AT.search(said)) else None)
    name = operations.unfinished(where) if where else None
    if where and name and not (checkout and name == "bisect"):
        return f"{branch} is in the middle of git {name} in {where}. {operations.how_to_finish(where, name)}"
    remedy = "Move it away" if _UNTRACKED.search(said) else "Commit or stash it there"
    return f"{branch} has local work in {where or 'a checkout'}: {sentence(said)} {remedy}"


def _obstacle(checkout: Git, old: str, new: str) -> str:
    """Names a local change at a path that the landing would write. A copy of the index finds out."""
    with snapshots.scratch_index(checkout) as git:
        git.attempt("update-index", "-q", "--refresh", timeout=SLOW)
        if (done := git.attempt("read-tree", "--dry-run", "-m", "-u", old, new, timeout=SLOW)).exit_code:
            return complaint(done)
    # That passes over ignored files.
    differences = trees.differences(checkout, old, new)
    for path in (it.path for it in differences if it.is_added):
        if os.path.islink(checkout.path / path) or os.path.isfile(checkout.path / path):
            return f"the untracked file {trees.printable(path)} would be overwritten"
    # No landing begins under another git's lock, which a rollback could take for its own.
    lock = layout.own_directory(checkout.path) / "index.lock"
    return f"'{lock}': File exists. If no git is at work there, remove it" if lock.exists() else ""


def _checkout_of(repository: Git, branch: str) -> Path | None:
    """Where the branch is checked out. Git names its own directory if that is kept apart from the files."""
    if branches.current(repository) == branch:
        return repository.path
    with repository.exclusive():
        named = repository.run("for-each-ref", "--format=%(worktreepath)", f"ref[s]/heads/{branch}")
    if named and os.path.isfile(f"{named}/HEAD") and not os.path.exists(f"{named}/.git"):
        named = repository.at(Path(named)).ask("rev-parse", "--show-toplevel") or named
    return Path(named) if named else None
