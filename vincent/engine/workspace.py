"""Gives a task its branch and worktree. Any part of this can be repeated after a crash or a failure."""

import logging
from contextlib import suppress
from pathlib import Path

from vincent.engine import sandboxing
from vincent.engine.services import Services
from vincent.git import branches, commits, included, repository, snapshots, submodules, worktrees
from vincent.git.runner import SLOW, Git, GitError
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.states import SETTLED, State
from vincent.store import events, queue, step_runs, tasks

log = logging.getLogger(__name__)


def prepare(services: Services, task: Task, git: Git, fresh_base: str | None = None) -> None:
    """`git` is in the project's own checkout. `fresh_base` is where the base pointed a moment ago."""
    path = services.paths.worktree(task.id)
    repository.require_present(git)
    if task.has_worktree and task.worktree_since is not None and (path / ".git").exists():
        if sandbox := sandboxing.inherited(services, task):
            sandboxing.confine(services, task, sandbox)
        return
    if _occupied(path) and not _is_our_debris(task, git.at(path)):
        message = f"{path} holds files, and is not this task's worktree"
        raise ReasonedError(Reason.WORKTREE_PATH_OCCUPIED, message)
    if task.base_sha:
        start = _resume(services, task, git, path)
    elif start := fresh_base:
        _note(services, task, base_sha=start)
    else:
        start = _claim(services, task, git)
    try:
        _check_out(services, task, git, start)
    except ReasonedError:
        with suppress(GitError):
            worktrees.remove(git, path)
        raise
    with services.store.write(sync=False) as tx:
        tasks.update(tx, task.id, has_worktree=True, worktree_since=step_runs.newest_id(tx, task.id))
        if task.has_worktree:
            log.warning("task %d's worktree was gone, and is rebuilt without its uncommitted work", task.id)
            events.append_for(tx, task, "task.worktree_rebuilt", {})


def commit_leftovers(services: Services, other: Task, git: Git) -> None:
    """Of a finished task whose work another is about to take from its branch."""
    worktree = git.at(services.paths.worktree(other.id))
    if other.state in SETTLED and other.has_worktree and worktree.path.is_dir():
        with worktree.exclusive():  # Several tasks may be stacked on the one.
            commits.commit_all(worktree, other.branch_name, other.title)


def _check_out(services: Services, task: Task, git: Git, start: str | None) -> None:
    worktree = git.at(services.paths.worktree(task.id))
    if sandbox := sandboxing.inherited(services, task):
        # Checking files out runs filters, so the sandbox comes first.
        worktrees.add(git.without_hooks(), worktree.path, task.branch_name, start, "--no-checkout")
        sandboxing.confine(services, task, sandbox)
        worktree.without_hooks().run("reset", "--quiet", "--hard", "--no-recurse-submodules", timeout=SLOW)
    else:
        worktrees.add(git, worktree.path, task.branch_name, start)
    if task.forked_from and not task.has_worktree:
        snapshots.restore_files(worktree, task.forked_from.checkpoint)
    if not sandbox:
        submodules.initialise(git, worktree)
    elif submodules.safe_to_initialise(git, worktree):
        submodules.initialise(git, worktree.unconfined())
    included.copy(git, worktree)


def _is_our_debris(task: Task, worktree: Git) -> bool:
    """What a crash left of a checkout. Once the task has worked there, only a clean one is surely that."""
    if task.base_sha is None or task.worktree_since is not None:
        return False
    with suppress(GitError):
        return not (task.has_worktree and worktrees.unsaved_work(worktree))
    return False


def _claim(services: Services, task: Task, git: Git) -> str:
    """Records the branch as ours before it exists, and gives the commit that it starts at."""
    base_branch = _stacked_base(services, task, git) if task.stack else task.base_branch
    if not branches.is_legal(task.branch_name):
        raise ReasonedError(Reason.BRANCH_NAME_INVALID, f"{task.branch_name!r} is not a legal branch name")
    start = f"{task.forked_from.checkpoint}^" if task.forked_from else base_branch
    base, obstacle = branches.survey(git, start, task.branch_name)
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
    commit_leftovers(services, below, git)
    emptied = below.state is State.ARCHIVED and branches.tip(git, below.branch_name) is None
    return below.base_branch if emptied else below.branch_name


def _occupied(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and (not path.is_dir() or any(path.iterdir())))


def _exists(branch: str) -> ReasonedError:
    return ReasonedError(Reason.BRANCH_EXISTS, f"the branch {branch} exists, and is not this task's")


def _note(services: Services, task: Task, **changes: object) -> None:
    with services.store.write(sync=False) as tx:
        tasks.update(tx, task.id, **changes)
