"""Deletes an archived task for good, with its lanes, transcripts, checkpoints and attachments."""

import shutil
from collections.abc import Sequence
from contextlib import suppress

from vincent.engine.actions.target import Target
from vincent.engine.workspace import attached, stray_work
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import settle
from vincent.git import branches, snapshots, trees
from vincent.git.command import Git, GitError
from vincent.model.errors import ConflictError
from vincent.model.evidence import Checkpoint
from vincent.model.replies.actions import Deleted
from vincent.model.states import State
from vincent.model.task import Task
from vincent.settings.paths import Paths
from vincent.store import attachments, checkpoints, tasks
from vincent.store.database import Reader


def delete(target: Target, force: bool) -> Deleted:
    task, services, git = target.task, target.services, target.checkout()
    with services.store.read() as db:
        family = _family(db, task)
    for member in () if force else family:
        if only := _kept_nowhere_else(Workspace(services, member), member):
            way = f"`vincent task rm {task.id} --force` loses it"
            raise ConflictError(f"task {member.id} has {only}. {way}", reason="unsaved_work")
    checkouts = {it.id: target.about(it).checkout() for it in family}
    for member in family:
        target.await_quiet(member)
        settle(Workspace(services, member))
    with services.store.write() as tx:
        members = _family(tx, tasks.get(tx, task.id))
        files = [it for member in members for it in attachments.of_task(tx, member.id)]
        tasks.delete(tx, task)
        attachments.drop_if_unused(tx, files)
    for member in family:
        remove_traces(services.paths, checkouts[member.id], [member])
    with suppress(GitError):
        if task.branch.base_sha and branches.tip(git, task.branch.name):
            return {"id": task.id, "branch": task.branch.name}
    return {"id": task.id, "branch": None}


def remove_traces(paths: Paths, git: Git, deleted: Sequence[Task]) -> None:
    """Removes what nothing can read without these tasks' rows. Whatever stays is an orphan, for gc."""
    with suppress(GitError):  # As when the repository has gone, and its refs with it.
        snapshots.release(git, [task.id for task in deleted])
    for task in deleted:
        shutil.rmtree(paths.transcripts / str(task.id), ignore_errors=True)
        attached.remove(paths, task.id)


def _family(db: Reader, task: Task) -> list[Task]:
    """The task and its lanes, provided that nothing else needs them."""
    if task.lane:
        problem = f"task {task.id} is a lane, and goes with `vincent task rm {task.parent_task_id}`"
        raise ConflictError(problem, reason="lane")
    family = [task, *tasks.descendants(db, task.id)]
    for member in family:
        if member.state is not State.ARCHIVED:
            problem = f"task {member.id} is {member.state}, and only an archived one can be deleted"
            raise ConflictError(f"{problem}; see `vincent task archive {member.id}`", state=member.state)
        if above := " ".join(map(str, sorted(tasks.built_on(db, member), reverse=True))):
            problem = (
                f"other tasks are built on task {member.id}; delete those first, "
                f"with `vincent task rm {above}`"
            )
            raise ConflictError(problem, reason="built_on")
    return family


def _kept_nowhere_else(workspace: Workspace, task: Task) -> str | None:
    """Names the work that would go with the task, and the command that gets it back."""
    with workspace.store.read() as db:
        last = checkpoints.latest(db, task.id)
    if _only_a_checkpoint_has_its_work(workspace.checkout(), task, last):
        return f"work that only its checkpoint keeps, which `vincent task reopen {task.id}` brings back"
    with suppress(GitError):
        return next(iter(stray_work.kept_only_for_the_task(workspace, last.tree if last else None)), None)
    return None


def _only_a_checkpoint_has_its_work(git: Git, task: Task, last: Checkpoint | None) -> bool:
    has_landed = task.merge.landed and not task.merge.has_unmerged_work
    if not (last and last.kept) or task.merge.has_changes is False or has_landed:
        return False
    with suppress(GitError):
        tip = branches.tip(git, task.branch.name)
        on_branch = tip is not None and branches.contains(git, tip, last.head)
        # A lane's branch is deleted once its parent's has all of it.
        return last.tree != trees.of(git, last.head) or not (on_branch or task.lands_with_parent)
    return False
