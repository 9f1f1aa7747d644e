"""Finds commits that were made on a detached HEAD and left there. Only the worktree's reflog has them."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from vincent.git import branches, layout
from vincent.git.command import Git

_LEAVES = re.compile(r"checkout: moving from ([0-9a-f]{40}|[0-9a-f]{64}) to ")
_REBASE = re.compile(r"[^:]*\((start|abort)\):")


def left_behind(checkout: Git, worktree: Path, branch: str, kept: Iterable[str]) -> list[str]:
    """The last commit of each such line of work that no branch and none of `kept` has, even as a copy.

    It works for a deleted worktree too, for as long as git has its record.
    """
    if (record := layout.record_of(checkout.path, worktree)) is None:
        return []
    head, own = f"worktrees/{record.name}/HEAD", f"refs/heads/{branch}"
    entries = branches.reflog(checkout, head)[::-1]
    tips = {found[1] for _, action in entries if (found := _LEAVES.match(action))}
    if entries and not worktree.exists() and checkout.ask("symbolic-ref", "--quiet", head) is None:
        tips.add(entries[-1][0])
    if not tips:
        return []
    known = (*kept, *_replaced(entries), *(sha for sha, _ in branches.reflog(checkout, own)))
    revisions = "".join(f"{it}\n" for it in (*tips, *(f"^{sha}" for sha in known))).encode()
    options = ("--ignore-missing", "--parents", "--stdin", "--not", "--branches", "--tags", "--remotes")
    lines = [it.split() for it in checkout.run("rev-list", *options, stdin=revisions).splitlines()]
    parents = {sha for line in lines for sha in line[1:]}
    return [sha for sha, *_ in lines if sha not in parents and not _is_copied(checkout, sha, own)]


def _replaced(entries: list[tuple[str, str]]) -> Iterator[str]:
    """The commits that were amended, and those from which a rebase started that was not aborted."""
    rebased: list[str] = []
    for (before, _), (_, action) in pairwise(entries):
        if action.startswith("commit (amend):"):
            yield before
        elif stage := _REBASE.match(action):
            rebased = [*rebased, before] if stage[1] == "start" else rebased[:-1]
    yield from rebased


def _is_copied(git: Git, tip: str, branch: str) -> bool:
    """Whether the branch has the same changes in other commits, as after a cherry-pick."""
    return git.ask("rev-list", "--cherry-pick", "--right-only", f"{branch}...{tip}", "--") == ""
