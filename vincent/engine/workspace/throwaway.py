"""Makes a throwaway checkout of a task's commit. It has its own refs, so nothing there reaches the task."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vincent.engine.workspace.files import Workspace
from vincent.git import borrowing, included, removal, submodules, trees
from vincent.git.command import SLOW, Git, GitError, as_git_error
from vincent.git.worktrees import A_WORKER_PER_CORE
from vincent.settings.paths import Paths


@contextmanager
def checkout(workspace: Workspace, name: str, commit: str) -> Iterator[Git]:
    """Git in a checkout that lasts for the block. A name always gets the same path, so a CLI can resume."""
    git = workspace.git.at(workspace.services.paths.reviews / f"{workspace.id}-{name}")
    with _repository(workspace, git):
        git = git.with_variables(GIT_LFS_SKIP_SMUDGE="1")
        git.without_hooks().run(*A_WORKER_PER_CORE, "checkout", "--quiet", "--detach", commit, timeout=SLOW)
        yield git


@contextmanager
def like_a_worktree(workspace: Workspace, tree: str) -> Iterator[Git]:
    """Git in a checkout of the tree, with a new worktree's filters, submodules and included files."""
    task, source = workspace.task(), workspace.checkout()
    path = Path(f"{workspace.services.paths.trials(task.project_id)}{task.id}")
    git = workspace.git.at(path).without_hooks()
    sandboxed = task.worktree.confined_by is not None
    with _repository(workspace, git):
        with as_git_error(f"cannot prepare {git.path}"):
            # A filter may be a script among the files, which must not run outside their sandbox.
            borrowing.equip(git, source, filters=not sandboxed)
        commit = trees.unsigned_commit(git, tree, f"The work of task {task.id}", workspace.head())
        git.run(*A_WORKER_PER_CORE, "checkout", "--quiet", "--detach", commit, timeout=SLOW)
        if not sandboxed:
            submodules.initialise(workspace.git, git)
        elif submodules.safe_to_initialise(source, git):
            submodules.initialise(source, git)
        included.copy(source, git)
        yield git


def remove_all(paths: Paths) -> None:
    """Removes the checkouts that a crash has left. Their processes must have been ended."""
    with suppress(GitError):
        removal.delete(paths.reviews)


@contextmanager
def _repository(workspace: Workspace, git: Git) -> Iterator[None]:
    """An empty repository that reads the task's objects, for the length of the block."""
    removal.delete(git.path)
    try:
        with as_git_error(f"cannot make {git.path}"):
            git.path.parent.mkdir(mode=0o700, exist_ok=True)
            git.path.mkdir()
            borrowing.initialise(git, workspace.git if workspace.exists() else workspace.checkout())
        yield
    finally:
        removal.delete_large(git.path)
