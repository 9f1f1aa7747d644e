"""Finds the stash entries that a task has left behind."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from vincent.git import layout, trees
from vincent.git.command import Git

_MADE_ON = re.compile(r"(?:WIP on|On) (\S+|\(no branch\)):")


@dataclass(frozen=True)
class Stash:
    sha: str
    message: str


def of_task(git: Git, task_id: int, branch: str) -> list[Stash]:
    """Newest first: the task's own entries, and those in the repository's stash that were made on `branch`.

    `git` is in the task's worktree or in the project's checkout. Git runs only if there can be an entry.
    """
    common, prefix = layout.common_directory(git.path), f"refs/vincent/{task_id}/stash/"
    if (common / "reftable").is_dir():  # Only git can read those files.
        shared = git.run("log", "-g", "--ignore-missing", "--format=%H", "refs/stash", "--").split()
    elif not (shared := _candidates(common, branch)) and not _has_refs(common, prefix):
        return []
    options = ("--no-walk", "--no-show-signature", "--ignore-missing", "--source", "--format=%ct %S %H %s")
    revisions = "".join(f"{sha}\n" for sha in shared).encode()
    listed = git.lines("log", *options, f"--glob={prefix}*", "--stdin", "--", stdin=revisions)
    rows = sorted((line.split(" ", 3) for line in listed), reverse=True)
    return [
        Stash(sha, trees.printable(message))
        for _, source, sha, message in rows
        if source.startswith(prefix) or _branch_in(message) == branch
    ]


def _candidates(common: Path, branch: str) -> list[str]:
    """The entries of the repository's stash, less those whose message names another branch."""
    lines = (line.partition("\t") for line in _text(common / "logs/refs/stash").split("\n") if line)
    return [who.split()[1] for who, _, message in lines if _branch_in(message) in (branch, None)]


def _has_refs(common: Path, prefix: str) -> bool:
    return any((common / prefix).glob("*")) or f" {prefix}" in _text(common / "packed-refs")


def _branch_in(message: str) -> str | None:
    return found[1] if (found := _MADE_ON.match(message)) else None


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except FileNotFoundError:
        return ""
