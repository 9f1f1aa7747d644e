"""Removes a finished task's worktree, and its lanes'. Nothing is removed until all of them are kept."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from vincent.engine.actions.target import Target
from vincent.engine.evidence import marks
from vincent.engine.workspace import attached, own_branch, teardown
from vincent.engine.workspace.archiving import Archiving
from vincent.engine.workspace.files import Workspace
from vincent.git.command import Git, command_line
from vincent.model.errors import ConflictError, ReasonedError
from vincent.model.reasons import Reason
from vincent.model.replies import without_empty
from vincent.model.replies.actions import Additions, BranchFate, Rescue
from vincent.model.states import SETTLED, Action, State
from vincent.model.task import Task
from vincent.settings.config import Config
from vincent.store import tasks


@dataclass(frozen=True)
class Archival:
    force: bool = False
    keep_remote_branch: bool = False
    delete_branch: bool | None = None  # If all of its work has landed. None leaves it to the config.
    dry_run: bool = False


def archive(target: Target, request: Archival) -> Additions:
    services, git, family = target.services, target.checkout(), _family(target)
    config = services.config()
    if request.delete_branch is None:
        request = replace(request, delete_branch=config.delete_merged_branch_on_archive)
    with ExitStack() as held:
        archivings = [Archiving(Workspace(services, task), held) for task in family]
        if not request.force and (unsaved := next((it for it in archivings if it.unsaved), None)):
            raise _refusal(target, unsaved)
        if request.dry_run:
            landed = bool(request.delete_branch) and own_branch.has_landed(git, target.task)
            return {"dry_run": True, "would_delete_branch": landed}
        for archiving in archivings:
            archiving.keep()
        marked = [marks.of(it.workspace, it.checkpoint) if it.checkpoint else {} for it in archivings]
        for archiving in archivings:
            _tear_down(target, archiving, request.force)
        with services.store.write() as tx:
            for archiving, columns in zip(archivings, marked, strict=True):
                tasks.move(tx, archiving.task.id, Action.ARCHIVE, **columns)
                archiving.record(tx)
    checkouts = {it.id: target.about(it).checkout() for it in family}
    if any(task.worktree.confined_by for task in family):  # Its hooks may have landed in the checkout.
        checkouts = {task_id: it.without_hooks() for task_id, it in checkouts.items()}
    branch = None
    for archiving in archivings:
        archiving.remove()
        attached.remove(services.paths, archiving.task.id)
        branch = _tidy_branch(checkouts[archiving.task.id], archiving, request, config)
    saved = [
        _rescue(checkouts[it.task.id], it.task, it.checkpoint.sha)
        for it in archivings
        if it.rescued and it.checkpoint
    ]
    added: Additions = {"branch": branch} if branch else {}
    added |= {"saved": saved, "warnings": [line for it in archivings for line in it.warnings]}
    return without_empty(added, "saved", "warnings")


def _tidy_branch(git: Git, archiving: Archiving, request: Archival, config: Config) -> BranchFate | None:
    task, fate = archiving.task, None
    if config.delete_empty_branch_on_archive:
        remote_too = config.delete_remote_branch_on_archive and not request.keep_remote_branch
        fate, warnings = own_branch.delete_if_empty(git, task, remote_too=remote_too)
        archiving.warnings += warnings
    if (
        request.delete_branch
        and not (fate and fate["result"] == "deleted")
        and own_branch.has_landed(git, task)
    ):
        return own_branch.delete_landed(git, task)
    return fate


def _family(target: Target) -> list[Task]:
    """The task and its lanes, the lanes first.

    Whether a branch holds work is judged against its parent's, which may then go.
    """
    with target.store.read() as db:
        lanes = [lane for lane in tasks.descendants(db, target.task.id) if lane.state is not State.ARCHIVED]
    family = [*reversed(lanes), target.task]
    for task in family:
        if task.state not in SETTLED:
            raise ConflictError(
                f"its lane, task {task.id}, is {task.state}; end it with `vincent task cancel {task.id}`",
                reason="lane_unfinished",
            )
        target.await_quiet(task)
    return family


def _refusal(target: Target, archiving: Archiving) -> ReasonedError:
    problem = f"task {archiving.task.id} has {archiving.unsaved} in {archiving.workspace.path}"
    forcing = f"`vincent task archive {target.task.id} --force` {archiving.effect_of_force()}"
    return ReasonedError(Reason.WORKTREE_DIRTY, f"{problem}. Save that work first. Otherwise {forcing}")


def _tear_down(target: Target, archiving: Archiving, force: bool) -> None:
    if not (archiving.task.settings.commands.teardown and archiving.present):
        return
    project = target.about(archiving.task).project()
    if problem := teardown.tear_down(target.services, project, archiving.task, archiving.begin()):
        if not force:
            raise ConflictError(f"{problem}. Archive it anyway with --force", reason="teardown_failed")
        archiving.warnings.append(problem)


def _rescue(git: Git, task: Task, sha: str) -> Rescue:
    command = command_line(git.path, "branch", f"rescued-{task.id}", sha)
    return {"task_id": task.id, "sha": sha, "command": command}
