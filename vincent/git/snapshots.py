"""Commits of a whole worktree on hidden refs. Making one runs no hook, and changes nothing else."""

from collections.abc import Iterable

from vincent.git.diffs import scratch_index
from vincent.git.runner import SLOW, Git, GitError, complaint
from vincent.model.evidence import Checkpoint

_UNDISTURBED = ("-c", "core.hooksPath=/dev/null", "-c", "core.safecrlf=false", "-c", "core.splitIndex=false")
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "vincent"), ("EMAIL", "vincent@localhost"))
}


def tree(worktree: Git) -> str:
    """Every file as it is now: untracked ones included, and ignored ones left out."""
    with scratch_index(worktree) as git:
        return _stage_everything(git)


def keep(git: Git, task_id: int, tree: str, parent: str, reason: str) -> str:
    message = f"Checkpoint of task {task_id}: {reason}"
    sha = git.with_variables(**_IDENTITY).run(
        "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree
    )
    hold(git, task_id, sha)
    return sha


def hold(git: Git, task_id: int, sha: str) -> None:
    """Named by its content, so that no ref is ever overwritten."""
    git.run(*_UNDISTURBED, "update-ref", _ref(task_id, sha), sha)


def release(git: Git, checkpoints: Iterable[Checkpoint]) -> None:
    if commands := "".join({f"delete {_ref(it.task_id, it.sha)}\n" for it in checkpoints}):
        git.run(*_UNDISTURBED, "update-ref", "--stdin", stdin=commands.encode())


def restore_files(worktree: Git, wanted: str) -> None:
    """Makes the files those of a tree or a commit. Ignored ones stay."""
    with scratch_index(worktree) as git:
        _stage_everything(git)
        git.run(*_UNDISTURBED, "read-tree", "--reset", "-u", "--no-recurse-submodules", wanted, timeout=SLOW)


def changes(git: Git, older: str, newer: str) -> dict[str, str]:
    """The paths that differ between two trees, each with git's letter for how."""
    if older == newer:
        return {}
    fields = git.run("diff-tree", "-r", "-z", "--name-status", "--no-renames", older, newer).split("\0")
    return {
        path.encode(errors="replace").decode(): how
        for how, path in zip(fields[::2], fields[1::2], strict=False)
    }


def _stage_everything(git: Git) -> str:
    # Exit 1 is a path that git cannot store at all, such as a nested repository with no commit.
    done = git.attempt(*_UNDISTURBED, "add", "--all", "--ignore-errors", timeout=SLOW)
    if done.exit_code not in (0, 1):
        raise GitError(f"cannot take a checkpoint: {complaint(done)}")
    return git.run(*_UNDISTURBED, "write-tree")


def _ref(task_id: int, sha: str) -> str:
    return f"refs/vincent/{task_id}/{sha}"
