"""Commits and merges that the daemon makes for the user, inside a task's worktree."""

import re

from vincent.git import branches
from vincent.git.runner import SLOW, Git, GitError, complaint

_FALLBACK_IDENTITY = {"NAME": "vincent", "EMAIL": "vincent@localhost"}
_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)")


def commit_all(worktree: Git, branch: str, message: str) -> str | None:
    """Puts everything in the worktree on `branch`. Gives the new commit, or None if there was nothing new."""
    if files := conflicts(worktree):
        raise GitError(f"cannot commit with unresolved conflicts in {', '.join(files)}")
    _return_to(worktree, branch)
    worktree.run("add", "--all", timeout=SLOW)
    if not merging(worktree) and worktree.ask("diff", "--cached", "--quiet", "--no-ext-diff") is not None:
        return None
    _commit(worktree, "--cleanup=whitespace", "--file=-", stdin=message.encode())
    return worktree.run("rev-parse", "HEAD")


def merge(worktree: Git, sha: str, message: str) -> list[str]:
    """Merges with a merge commit. Gives the files in conflict, which stay so in the worktree."""
    options = ("--no-ff", "--commit", "--no-squash", "--no-edit", "--no-log")
    done = _with_identity(worktree).attempt("merge", *options, "--message", message, sha, timeout=SLOW)
    if done.exit_code == 0:
        return []
    if files := conflicts(worktree):
        return files
    raise GitError(f"git merge failed: {complaint(done)}")


def merging(worktree: Git) -> bool:
    return branches.commit(worktree, "MERGE_HEAD") is not None


def conclude_merge(worktree: Git) -> None:
    _commit(worktree, "--no-edit", "--cleanup=strip")


def conflicts(worktree: Git) -> list[str]:
    entries = worktree.run("ls-files", "--unmerged", "-z").split("\0")
    return sorted({entry.partition("\t")[2] for entry in entries if entry})


def with_conflict_markers(worktree: Git) -> list[str]:
    """The files of a merge in progress that hold a marker which neither side had."""

    def changed_since(side: str) -> set[str]:
        return set(worktree.run("diff", "--name-only", "--no-renames", "-z", side, "--").split("\0")) - {""}

    def markers(text: bytes) -> int:
        return sum(1 for line in text.split(b"\n") if _CONFLICT_MARKER.match(line))

    def has_new_marker(name: str) -> bool:
        path = worktree.path / name
        found = markers(path.read_bytes()) if path.is_file() else 0
        sides = (
            worktree.attempt("cat-file", "blob", f"{side}:{name}").stdout for side in ("HEAD", "MERGE_HEAD")
        )
        return found > 0 and found > max(map(markers, sides))

    return sorted(filter(has_new_marker, changed_since("HEAD") & changed_since("MERGE_HEAD")))


def _return_to(worktree: Git, branch: str) -> None:
    """An agent may have moved to a branch of its own. Its commits come along if that loses nothing."""
    if (current := branches.current(worktree)) == branch:
        return
    if (tip := branches.tip(worktree, branch)) and not branches.is_ancestor(worktree, tip, "HEAD"):
        raise GitError(f"the worktree is on {current or 'a detached HEAD'}, which lacks commits of {branch}")
    worktree.run("checkout", "--quiet", "-B", branch, timeout=SLOW)


def _commit(worktree: Git, *options: str, stdin: bytes = b"") -> None:
    _with_identity(worktree).run("commit", "--quiet", *options, stdin=stdin, timeout=SLOW)


def _with_identity(git: Git) -> Git:
    """Without this, git would guess a name from the host, or refuse."""
    fallback = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        if git.ask("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT") is None
        for part, value in _FALLBACK_IDENTITY.items()
    }
    return git.with_variables(**fallback)
