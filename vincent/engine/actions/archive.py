"""Removes a finished task's worktree, and its lanes'. Nothing is removed until all are known to be clean."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass

from vincent.engine import provisioning
from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.evidence import checkpoints
from vincent.engine.services import Services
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
    unsaved = {task.id: work for task in family if (work := _unsaved_work(services, task))}
    if unsaved and not request.force:
        raise _refusal(subject, *next(iter(unsaved.items())))
    if any(task.confined_by for task in family):  # Its hooks may have landed in the checkout.
        git = git.without_hooks()
    saved, warnings = _leave_worktrees(subject, family, unsaved, request.force)
    branch = None
    for task in family:
        if task.base_sha:  # Without it we never made a worktree, and whatever is at that path is not ours.
            worktrees.remove(git, services.paths.worktree(task.id))
        with services.store.write() as tx:
            tasks.move(tx, task.id, Action.ARCHIVE)
        branch = _delete_branch(subject, task, git, request, warnings)
    return shapes.present(branch=branch, saved=saved, warnings=warnings)


def _unsaved_work(services: Services, task: Task) -> str | None:
    worktree = Git(services.paths.worktree(task.id))
    try:
        return worktrees.unsaved_work(worktree) if task.has_worktree and worktree.path.exists() else None
    except GitError as error:
        return f"files that git cannot judge ({error})"


def _refusal(subject: Subject, task_id: int, work: str) -> ReasonedError:
    where, lost = subject.services.paths.worktree(task_id), _beyond_rescue(subject.services, task_id)
    effect = f"would lose {lost}" if lost else "keeps it in a checkpoint"
    forcing = f"`vincent task archive {subject.task.id} --force` {effect}"
    return ReasonedError(Reason.WORKTREE_DIRTY, f"task {task_id} has {work} in {where}. Save it; {forcing}")


def _beyond_rescue(services: Services, task_id: int) -> str | None:
    try:
        return worktrees.beyond_a_checkpoint(Git(services.paths.worktree(task_id)))
    except GitError:
        return "it"


def _leave_worktrees(
    subject: Subject, family: list[Task], unsaved: Collection[int], force: bool
) -> tuple[list[dict[str, object]], list[str]]:
    """Takes each one's last checkpoint and runs its teardown. Gives the unsaved work, and warnings."""
    services, project = subject.services, subject.project()
    saved: list[dict[str, object]] = []
    warnings = []
    for task in (it for it in family if it.has_worktree and services.paths.worktree(it.id).is_dir()):
        try:
            sha = checkpoints.take(services, task.id, "before_archive").sha
            if task.id in unsaved:
                if lost := _beyond_rescue(services, task.id):
                    warnings.append(f"the checkpoint of task {task.id} lacks {lost}")
                command = shlex.join(["git", "-C", project.path, "branch", f"rescued-{task.id}", sha])
                saved.append({"task_id": task.id, "sha": sha, "command": command})
        except GitError as error:
            warnings.append(f"task {task.id} is archived without a checkpoint: {error}")
        if problem := provisioning.tear_down(services, project, task):
            if not force:
                raise ConflictError(f"{problem}. Archive it anyway with --force", reason="teardown_failed")
            warnings.append(problem)
    return saved, warnings


def _delete_branch(subject: Subject, task: Task, git: Git, request: Archival, warnings: list[str]) -> object:
    config, name = subject.services.config(), task.branch_name
    if not (task.base_sha and config.delete_empty_branch_on_archive):
        return None
    remote_too = config.delete_remote_branch_on_archive and not request.keep_remote_branch
    remote = remotes.pushed_to(git, name) if remote_too else None
    if (local := branches.delete_if_empty(git, name, task.base_branch)) is None:
        return None
    if not remote_too or local.result != "deleted":
        return shapes.to_data(local)
    far = remotes.delete_if_empty(git, remote, name, task.base_branch)
    if far.error:
        warnings.append(f"the branch {name} stays on {remote}: {far.error}")
    return shapes.to_data(local) | {"remote": shapes.to_data(far)}
