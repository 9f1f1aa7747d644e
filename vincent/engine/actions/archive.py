"""Removes a finished task's worktree, and its lanes'. Nothing is removed until all of them are kept."""

import shlex
from contextlib import ExitStack
from dataclasses import dataclass

from vincent.engine import provisioning
from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.leaving import Departure
from vincent.git import branches, remotes
from vincent.git.runner import Git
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
    services, git, family = subject.services, subject.checkout(), _family(subject)
    with ExitStack() as held:
        departures = [Departure(Workspace(services, task), held) for task in family]
        if not request.force and (unsaved := next((it for it in departures if it.unsaved), None)):
            raise _refusal(subject, unsaved)
        for departure in departures:
            departure.keep()
        for departure in departures:
            _tear_down(subject, departure, request.force)
        with services.store.write() as tx:
            for departure in departures:
                tasks.move(tx, departure.task.id, Action.ARCHIVE)
                departure.record(tx)
    if any(task.confined_by for task in family):  # Its hooks may have landed in the checkout.
        git = git.without_hooks()
    branch = None
    for departure in departures:
        departure.remove()
        branch = _delete_branch(subject, departure.task, git, request, departure.warnings)
    saved = [_rescue(git, it.task, it.checkpoint.sha) for it in departures if it.rescued and it.checkpoint]
    return shapes.present(
        branch=branch, saved=saved, warnings=[line for it in departures for line in it.warnings]
    )


def _family(subject: Subject) -> list[Task]:
    """Lanes first: whether a branch holds work is judged against its parent's, which may then go."""
    with subject.services.store.read() as db:
        lanes = [lane for lane in tasks.descendants(db, subject.task.id) if lane.state is not State.ARCHIVED]
    family = [*reversed(lanes), subject.task]
    for task in family:
        if task.state not in SETTLED:
            raise ConflictError(f"its lane, task {task.id}, is {task.state}", reason="lane_unfinished")
        subject.await_quiet(task)
    return family


def _refusal(subject: Subject, departure: Departure) -> ReasonedError:
    problem = f"task {departure.task.id} has {departure.unsaved} in {departure.workspace.path}"
    forcing = f"`vincent task archive {subject.task.id} --force` {departure.effect_of_force()}"
    return ReasonedError(Reason.WORKTREE_DIRTY, f"{problem}. Save it; {forcing}")


def _tear_down(subject: Subject, departure: Departure, force: bool) -> None:
    if not (departure.task.commands.teardown and departure.present):
        return
    if problem := provisioning.tear_down(
        subject.services, subject.project(), departure.task, departure.begin()
    ):
        if not force:
            raise ConflictError(f"{problem}. Archive it anyway with --force", reason="teardown_failed")
        departure.warnings.append(problem)


def _rescue(git: Git, task: Task, sha: str) -> dict[str, object]:
    command = shlex.join(["git", "-C", str(git.path), "branch", f"rescued-{task.id}", sha])
    return {"task_id": task.id, "sha": sha, "command": command}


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
