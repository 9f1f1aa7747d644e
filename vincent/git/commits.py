"""Commits and merges that the daemon makes for the user, inside a task's worktree."""

from vincent.git import branches, merges, submodules
from vincent.git.merges import OpenMerge
from vincent.git.runner import SLOW, Git, GitError, complaint

_NESTED = "In a submodule, commit it; of any other, remove the .git or ignore the directory"
_FALLBACK_IDENTITY = {"NAME": "vincent", "EMAIL": "vincent@localhost"}


def commit_all(worktree: Git, branch: str, message: str) -> str | None:
    """Puts everything in the worktree on `branch`. Gives the new commit, or None if there was nothing new."""
    merging = merges.in_progress(worktree)
    if files := merging.unresolved() if merging else merges.unmerged(worktree):
        raise GitError(f"cannot commit with unresolved conflicts in {', '.join(files)}")
    _return_to(worktree, branch)
    if nested := submodules.beyond_a_commit(worktree):
        raise GitError(
            f"{nested[0]} is a repository of its own, and a commit here would leave its work out. {_NESTED}"
        )
    worktree.run("add", "--all", timeout=SLOW)
    if not merging and worktree.ask("diff-index", "--cached", "--quiet", "HEAD") is not None:
        return None
    _commit(worktree, "--cleanup=whitespace", "--file=-", stdin=message.encode())
    return worktree.run("rev-parse", "HEAD")


def merge(worktree: Git, sha: str, message: str, *more: str) -> OpenMerge | None:
    """Merges with a merge commit. If it conflicts, gives the merge, which stays open in the worktree."""
    options = ("--no-ff", "--commit", "--no-squash", "--no-edit", "--no-log", *more)
    done = _with_identity(worktree).attempt("merge", *options, "--message", message, sha, timeout=SLOW)
    if done.exit_code and not merges.unmerged(worktree):
        raise GitError(f"git merge failed: {complaint(done)}")
    return merges.in_progress(worktree) if done.exit_code else None


def of_tree(git: Git, tree: str, parents: list[str], message: str) -> str:
    """A commit of exactly this tree, on no branch yet. It is signed if the user's own commits are."""
    git = git.unconfined()  # The keys are out of a sandbox's reach.
    signing = ["--gpg-sign"] if git.ask("config", "--type=bool", "commit.gpgSign") == "true" else []
    lineage = [word for parent in parents for word in ("-p", parent)]
    return _with_identity(git).run(
        "commit-tree", *signing, *lineage, tree, stdin=f"{message}\n".encode(), timeout=SLOW
    )


def conclude_merge(worktree: Git) -> None:
    _commit(worktree, "--no-edit", "--cleanup=strip")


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
