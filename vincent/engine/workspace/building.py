"""Gives a task its branch and worktree. Any part of this can be repeated after a crash or a failure."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vincent.engine.workspace import bases, committing, content, left_out, sandboxing, stray_work
from vincent.engine.workspace.content import Content
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import settle, transaction
from vincent.git import (
    branches,
    heads,
    included,
    layout,
    removal,
    repository,
    snapshots,
    submodules,
    traits,
    trees,
    worktrees,
)
from vincent.git.command import SLOW, Git, GitError
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.states import SETTLED, State
from vincent.model.task import Task
from vincent.model.workspace import IntentKind
from vincent.store import events, queue, step_runs, tasks, tool_files
from vincent.store.database import Transaction

log = logging.getLogger(__name__)


def prepare(workspace: Workspace, fresh_base: str | None = None, *, reopened: bool = False) -> None:
    """Makes sure that the task has a whole worktree: settles it, builds it or rebuilds it.

    `fresh_base` is where the base pointed a moment ago. A task that is `reopened` has not lost its worktree.
    """
    git = workspace.stoppable_checkout()
    repository.require_present(git)
    with workspace.exclusive():
        settle(workspace)
        task = workspace.task()
        if workspace.exists() and layout.is_known_to_git(workspace.path) and task.worktree.since is not None:
            if sandbox := sandboxing.inherited(workspace.services, task):
                sandboxing.confine(workspace.services, task, sandbox)
        # Until a first checkout is complete, whatever lies there is what a crash left of it.
        elif _occupied(workspace.path) and (task.branch.base_sha is None or task.worktree.made):
            message = f"{workspace.path} holds files, and is not this task's worktree"
            raise ReasonedError(Reason.WORKTREE_PATH_OCCUPIED, message)
        elif task.worktree.made:
            _rebuild(workspace, task, git, reopened)
        else:
            _build(workspace, task, git, fresh_base)


def commit_work(workspace: Workspace) -> None:
    """Commits the files of a task that is not running, for a use of its branch."""
    with workspace.exclusive():
        if (task := workspace.task()).worktree.made:
            prepare(workspace)
            committing.commit(workspace, task.settings.commit_message or task.title)


def commit_leftovers(workspace: Workspace, other: Task) -> None:
    """Commits the work of a finished task that the one in `workspace` is about to take from its branch."""
    theirs = Workspace(workspace.services, other, workspace.git.variables, workspace.git.interrupt)
    with theirs.exclusive():
        if theirs.task().state in SETTLED:
            commit_work(theirs)


def _build(workspace: Workspace, task: Task, git: Git, fresh_base: str | None) -> None:
    if task.branch.base_sha:
        start = _resume(workspace, task, git)
    elif start := fresh_base:
        workspace.update(base_sha=start)
    else:
        start = _claim(workspace, task, git)
    try:
        _check_out(workspace, git, start, task.forked_from.checkpoint if task.forked_from else None)
    except ReasonedError:
        with suppress(GitError):
            removal.remove(workspace.checkout(), workspace.path)
        if git.is_interrupted:
            heads.clear_branch_lock(git, task.branch.name)
        raise
    with workspace.store.write(sync=False) as tx:
        _complete(tx, task)


def _rebuild(workspace: Workspace, task: Task, git: Git, reopened: bool) -> None:
    saved = content.saved(workspace)
    notes = stray_work.newer_checkpoints(workspace, saved.tree)
    notes += stray_work.hold_detached_commits(workspace, saved.head)
    with transaction(workspace, IntentKind.BUILD, None) as change:
        git = change.git.at(git.path)
        removal.remove(git, workspace.path)
        with workspace.store.write() as tx:
            tool_files.clear(tx, task.id)
        tip = branches.tip(git, task.branch.name)
        _check_out(workspace, git, None if tip else saved.head, saved.tree, saved.head if tip else None)
        notes += stray_work.kept_submodules(workspace)
        uncommitted = saved.tree != trees.of(git, saved.head)
        with workspace.store.write() as tx:
            change.finish(tx)
            if notes or not reopened:
                _say_rebuilt(tx, task, saved, uncommitted, notes)
            _complete(tx, task)
            tasks.update(tx, task.id, base=saved.base)


def _complete(tx: Transaction, task: Task) -> None:
    tasks.update(tx, task.id, has_worktree=True, worktree_since=step_runs.newest_id(tx, task.id))


def _say_rebuilt(tx: Transaction, task: Task, saved: Content, uncommitted: bool, notes: list[str]) -> None:
    """Records a rebuild as an event, and as a step run too if the branch alone may have lacked work."""
    sha = saved.checkpoint and saved.checkpoint.sha
    source = f"checkpoint {sha[:12]}" if sha else f"the branch {task.branch.name}"
    told = f"the worktree was gone, and is rebuilt from {source}; anything newer is not in it"
    told = ". Also, ".join([told, *notes])
    log.warning("task %d: %s", task.id, told)
    events.append_for(tx, task, "task.worktree_rebuilt", {"checkpoint": sha})
    runs = step_runs.of_task(tx, task.id)
    if uncommitted or notes or (runs and not runs[-1].passed):
        step_runs.record_recovery(tx, task, "rebuild", told)


def _check_out(
    workspace: Workspace, git: Git, start: str | None, files: str | None, head: str | None = None
) -> None:
    """Adds the worktree, with its submodules and included files.

    `files` is a tree to put over the branch's own. `head` is where HEAD was, if the branch lags behind.
    """
    task, services, worktree = workspace.task(), workspace.services, git.at(workspace.path)
    if sandbox := sandboxing.inherited(services, task):
        # Checking files out runs filters, so the sandbox comes first.
        worktrees.add(git.without_hooks(), worktree.path, task.branch.name, start, with_files=False)
        sandboxing.confine(services, task, sandbox)
        worktree.without_hooks().run("reset", "--quiet", "--hard", "--no-recurse-submodules", timeout=SLOW)
    else:
        worktrees.add(git, worktree.path, task.branch.name, start)
    heads.start_reflog(worktree.path)
    if head and head != workspace.head():
        worktree.without_hooks().run("checkout", "--quiet", "--detach", head, timeout=SLOW)
    if files:
        snapshots.restore_files(worktree, files)
        snapshots.track_ignored(worktree, "HEAD", files)
        submodules.stage_pointers(worktree, files)
    if sandbox:
        submodules.initialise_sandboxed(git, worktree)
    else:
        submodules.initialise(git, worktree)
    copied = included.copy(git, worktree)
    left_out.record_made(workspace, copied)  # A step may stop them from being ignored.
    if copied or ((recorded := traits.of(worktree.path)) and recorded.hooks):
        left_out.record_ignored_files(workspace)


def _claim(workspace: Workspace, task: Task, git: Git) -> str:
    """Records the branch as ours before it exists, and gives the commit that it starts at."""
    base_branch = _stacked_base(workspace, task, git) if task.stack else task.branch.base_branch
    if not branches.is_legal(task.branch.name):
        raise ReasonedError(Reason.BRANCH_NAME_INVALID, f"{task.branch.name!r} is not a legal branch name")
    start = f"{task.forked_from.checkpoint}^" if task.forked_from else base_branch
    start = task.start_from.commit if task.start_from else start
    base, obstacle = branches.survey(git, start, task.branch.name)
    if obstacle:
        raise _exists(obstacle)
    if base is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the base {base_branch} does not exist")
    started = replace(task, branch=replace(task.branch, base_sha=base.sha, base_branch=base_branch))
    first = bases.first(workspace.store, git, started)
    workspace.update(base_sha=base.sha, base_branch=base_branch, base=first)
    return base.sha


def _resume(workspace: Workspace, task: Task, git: Git) -> str | None:
    """Clears what is left of a first checkout. Gives the start of a branch that is yet to be made."""
    removal.remove(git, workspace.path)
    heads.clear_branch_lock(git, task.branch.name)
    tip = branches.tip(git, task.branch.name)
    if tip not in (None, task.branch.base_sha):
        workspace.update(base_sha=None, base=None)  # Someone else made it between our claim and our checkout.
        raise _exists(task.branch.name)
    workspace.update(base=bases.first(workspace.store, git, task))
    return None if tip else task.branch.base_sha


def _stacked_base(workspace: Workspace, task: Task, git: Git) -> str:
    with workspace.store.read() as db:
        below = next(iter(queue.dependencies(db, task.id).values()), None)
    if below is None:
        return task.branch.base_branch
    commit_leftovers(workspace, below)
    emptied = below.state is State.ARCHIVED and branches.tip(git, below.branch.name) is None
    return below.branch.base_branch if emptied else below.branch.name


def _occupied(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and (not path.is_dir() or any(path.iterdir())))


def _exists(branch: str) -> ReasonedError:
    return ReasonedError(Reason.BRANCH_EXISTS, f"the branch {branch} exists, and is not this task's")
