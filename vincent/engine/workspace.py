"""Gives a task its branch and worktree. Any part of this can be repeated after a crash or a failure."""

from pathlib import Path

from vincent.engine.services import Services
from vincent.git import branches, commits, included, repository, submodules, worktrees
from vincent.git.runner import Git
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.states import SETTLED, State
from vincent.store import queue, step_runs, tasks


def prepare(services: Services, task: Task, git: Git) -> None:
    """`git` is in the project's own checkout."""
    path = services.paths.worktree(task.id)
    repository.require_present(git)
    half_made = task.base_sha is not None and task.worktree_since is None
    if task.has_worktree and not half_made and (path / ".git").exists():
        return
    if not half_made and _occupied(path):
        raise ReasonedError(
            Reason.WORKTREE_PATH_OCCUPIED, f"{path} holds files, and is not this task's worktree"
        )
    start = _resume(services, task, git, path) if task.base_sha else _claim(services, task, git)
    worktrees.add(git, path, task.branch_name, start)
    submodules.initialise(git, git.at(path))
    included.copy(git, git.at(path))
    with services.store.write(sync=False) as tx:
        tasks.update(tx, task.id, has_worktree=True, worktree_since=step_runs.newest_id(tx, task.id))


def _claim(services: Services, task: Task, git: Git) -> str:
    """Records the branch as ours before it exists, and gives the commit that it starts at."""
    base_branch = _stacked_base(services, task, git) if task.stack else task.base_branch
    if not branches.is_legal(task.branch_name):
        raise ReasonedError(Reason.BRANCH_NAME_INVALID, f"{task.branch_name!r} is not a legal branch name")
    base, obstacle = branches.survey(git, base_branch, task.branch_name)
    if obstacle:
        raise _exists(obstacle)
    if base is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the base {base_branch} does not exist")
    _note(services, task, base_sha=base.sha, base_branch=base_branch)
    return base.sha


def _resume(services: Services, task: Task, git: Git, path: Path) -> str | None:
    """Clears what is left of an earlier worktree. Gives the start of a branch that is yet to be made."""
    _note(services, task, worktree_since=None)
    worktrees.remove(git, path)
    tip = branches.tip(git, task.branch_name)
    if task.has_worktree and tip is None:
        raise ReasonedError(
            Reason.WORKTREE_MISSING, f"the worktree and its branch {task.branch_name} are both gone"
        )
    if not task.has_worktree and tip not in (None, task.base_sha):
        _note(services, task, base_sha=None)  # Someone else made it between our claim and our checkout.
        raise _exists(task.branch_name)
    return None if tip else task.base_sha


def _stacked_base(services: Services, task: Task, git: Git) -> str:
    with services.store.read() as db:
        below = next(iter(queue.dependencies(db, task.id).values()), None)
    if below is None:
        return task.base_branch
    worktree = git.at(services.paths.worktree(below.id))
    if below.state in SETTLED and below.has_worktree and worktree.path.is_dir():
        with git.exclusive():  # Several tasks may be stacked on the one.
            commits.commit_all(worktree, below.branch_name, below.title)
    emptied = below.state is State.ARCHIVED and branches.tip(git, below.branch_name) is None
    return below.base_branch if emptied else below.branch_name


def _occupied(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and (not path.is_dir() or any(path.iterdir())))


def _exists(branch: str) -> ReasonedError:
    return ReasonedError(Reason.BRANCH_EXISTS, f"the branch {branch} exists, and is not this task's")


def _note(services: Services, task: Task, **changes: object) -> None:
    with services.store.write(sync=False) as tx:
        tasks.update(tx, task.id, **changes)
