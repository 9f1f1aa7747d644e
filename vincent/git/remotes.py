"""Deletes the remote copy of a branch that holds no work."""

from dataclasses import dataclass
from typing import Literal

from vincent.git import branches
from vincent.git.command import Git, GitError


@dataclass(frozen=True)
class RemoteDeletion:
    result: Literal["deleted", "no_upstream", "error"]
    remote: str | None = None
    ref: str | None = None
    error: str | None = None


def pushed_to(git: Git, branch: str) -> str | None:
    """The remote that has the branch under its own name. Ask first: deleting a branch erases this.

    An upstream of another name, such as origin/main, is what the branch follows, and is not ours to delete.
    """
    try:
        remote, ref = (git.ask("config", "--get", f"branch.{branch}.{key}") for key in ("remote", "merge"))
    except GitError:
        return None
    return remote if remote != "." and ref == f"refs/heads/{branch}" else None


def delete_if_empty(git: Git, remote: str | None, branch: str, base: str) -> RemoteDeletion:
    """Deletes the remote's branch if the base has all of it.

    The remote is asked for its tip first, since someone else may have pushed to it.
    """
    if remote is None:
        return RemoteDeletion("no_upstream")
    ref = f"refs/heads/{branch}"
    try:
        listed = (line.split("\t") for line in git.run("ls-remote", "--", remote, ref).splitlines())
        if tip := next((sha for sha, name in listed if name == ref), None):
            start = branches.resolve_base(git, base)
            if not (start and branches.commit(git, tip) and branches.is_ancestor(git, tip, start.sha)):
                raise GitError(f"it has commits that {base} lacks")
            git.run("push", "--quiet", f"--force-with-lease={ref}:{tip}", "--", remote, f":{ref}")
    except GitError as error:
        return RemoteDeletion("error", remote, ref, str(error))
    return RemoteDeletion("deleted", remote, ref)
