"""Removes a finished task's worktree, and its lanes'. Nothing is removed until all are known to be clean."""

from dataclasses import dataclass

from vincent.engine.actions.subject import Extras, Subject
from vincent.git import branches, remotes, worktrees
from vincent.git.runner import Git, GitError
from vincent.model import shapes
from vincent.model.errors import ConflictError, ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.states import SETTLED, Action, State
from vincent.store import tasks


@dataclass(frozen=True)
class Archival:
    force: bool = False
    keep_remote_branch: bool = False


def archive(subject: Subject, request: Archival) -> Extras:
    services, git = subject.services, subject.checkout()
    with services.store.read() as db:
        lanes = [lane for lane in tasks.descendants(db, subject.task.id) if lane.state is not State.ARCHIVED]
    # Lanes first: whether a branch holds work is judged against its parent's, which may then go.
    family = [*reversed(lanes), subject.task]
    for task in family:
        if task.state not in SETTLED:
            raise ConflictError(f"its lane, task {task.id}, is {task.state}", reason="lane_unfinished")
        subject.await_quiet(task)
        if not request.force:
            _require_clean(subject, task, git.at(services.paths.worktree(task.id)))
    extras = None
    for task in family:
        if task.base_sha:  # Without it we never made a worktree, and whatever is at that path is not ours.
            worktrees.remove(git, services.paths.worktree(task.id))
        with services.store.write() as tx:
            tasks.move(tx, task.id, Action.ARCHIVE)
        extras = _delete_branch(subject, task, git, request)
    return extras


def _require_clean(subject: Subject, task: Task, worktree: Git) -> None:
    if not task.has_worktree or not worktree.path.exists():
        return
    try:
        work = worktrees.unsaved_work(worktree)
    except GitError as error:
        work = f"files that git cannot judge ({error})"
    if work:
        remedy = f"Save what you need, or discard it with `vincent task archive {subject.task.id} --force`"
        raise ReasonedError(Reason.WORKTREE_DIRTY, f"task {task.id} has {work} in {worktree.path}. {remedy}")


def _delete_branch(subject: Subject, task: Task, git: Git, request: Archival) -> Extras:
    config, name = subject.services.config(), task.branch_name
    if not (task.base_sha and config.delete_empty_branch_on_archive):
        return None
    remote_too = config.delete_remote_branch_on_archive and not request.keep_remote_branch
    remote = remotes.pushed_to(git, name) if remote_too else None
    if (local := branches.delete_if_empty(git, name, task.base_branch)) is None:
        return None
    if not remote_too or local.result != "deleted":
        return {"branch": shapes.to_data(local)}
    far = remotes.delete_if_empty(git, remote, name, task.base_branch)
    warnings = {"warnings": [f"the branch {name} stays on {remote}: {far.error}"]} if far.error else {}
    return {"branch": shapes.to_data(local) | {"remote": shapes.to_data(far)}, **warnings}
