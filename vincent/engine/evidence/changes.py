"""What a task changed, or one of its attempts."""

from pathlib import Path
from typing import IO

from vincent.engine.evidence.checkpoints import end_tree
from vincent.engine.services import Services
from vincent.git import branches, diffs, repository, snapshots
from vincent.git.runner import Git
from vincent.model.errors import ConflictError, ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.store import checkpoints, projects, step_runs


def write_patch(services: Services, task: Task, untracked: bool, out: IO[bytes]) -> None:
    git, since, until = _ends(services, task)
    if until:
        diffs.write_diff(git, since, until, out)
    else:
        diffs.write_worktree_diff(git, since, untracked, out)


def write_attempt_patch(services: Services, task: Task, run_id: int, out: IO[bytes]) -> None:
    with services.store.read() as db:
        run, project = step_runs.get(db, task.id, run_id), projects.get(db, task.project_id)
        kept = [it for it in checkpoints.of_task(db, task.id) if it.kept]
        later = (it.checkpoint_before for it in step_runs.of_task(db, task.id) if it.id > run.id)
    # One that a crash cut off has no checkpoint after it, and ends where the next began.
    after = run.checkpoint_after or next(filter(None, later), None) or end_tree(services, task)
    if not (kept and run.checkpoint_before and after):
        message = f"step run {run.id} has no checkpoints; only agent attempts and checks take them"
        raise ConflictError(message, reason="no_checkpoint")
    diffs.write_diff(Git(Path(project.path)), run.checkpoint_before, after, out)


def start(services: Services, task: Task) -> str:
    """The commit that the task's changes are counted from."""
    return _ends(services, task)[1]


def trees(services: Services, task: Task) -> tuple[Git, str, str]:
    """Where to ask about them, that commit, and the task's content now."""
    git, since, until = _ends(services, task)
    return git, since, git.run("rev-parse", f"{until}^{{tree}}") if until else snapshots.tree(git)


def paths(services: Services, task: Task) -> list[str]:
    return list(snapshots.changes(*trees(services, task)))


def _ends(services: Services, task: Task) -> tuple[Git, str, str | None]:
    """Where the task left its base, and its last commit or checkpoint. None stands for its worktree."""
    with services.store.read() as db:
        git, last = Git(Path(projects.get(db, task.project_id).path)), checkpoints.latest(db, task.id)
    repository.require_present(git)
    head = until = None
    if task.has_worktree and services.paths.worktree(task.id).is_dir():
        git = git.at(services.paths.worktree(task.id))
        head = branches.commit(git, "HEAD")
    elif task.archived_from and last and last.kept:
        head, until = last.head, last.sha
    elif task.base_sha:
        head = until = branches.tip(git, task.branch_name)
    if not head or not task.base_sha:
        why = (
            "has no worktree or branch any more"
            if task.base_sha
            else "has not started, so it has no worktree"
        )
        raise ReasonedError(Reason.WORKTREE_MISSING, f"task {task.id} {why}")
    # Once the base has taken in the work, by a merge or a lane's join, it would leave nothing to show.
    if task.merged and task.merged.tip == head:
        return git, task.merged.target_before, until
    moving = () if task.parent_task_id else (f"refs/{it}/{task.base_branch}" for it in ("heads", "remotes"))
    base = next(filter(None, (branches.commit(git, ref) for ref in moving)), None)
    return git, (base and diffs.fork_point(git, base, head)) or task.base_sha, until
