"""Removes a project, after pausing its triggers, and cancelling and archiving its tasks."""

import logging
from collections.abc import Iterable, Sequence

from vincent.engine.actions import Actions, deletion
from vincent.engine.services import Services
from vincent.engine.workspace import own_branch
from vincent.git.command import Git
from vincent.model.errors import ConflictError
from vincent.model.records import Project
from vincent.model.states import HOLDS_SLOT, Action, State
from vincent.model.task import Task
from vincent.model.text import first_few
from vincent.store import projects, tasks, triggers
from vincent.store.database import Reader

log = logging.getLogger(__name__)


def remove(services: Services, actions: Actions, project: Project, force: bool) -> None:
    with services.store.read() as db:
        every = tasks.of_project(db, project.id)
        names = [trigger.name for trigger in triggers.every(db, project.id)]
        _require_no_ties(db, project, every)
    left = [task for task in every if task.state is not State.ARCHIVED]
    if running := [str(task.id) for task in left if task.state in HOLDS_SLOT]:
        message = f"{project.name} has running tasks; end them with `vincent task cancel {' '.join(running)}`"
        raise ConflictError(message, reason="project_has_running_tasks")
    if left and not force:
        message = (
            f"{project.name} has {len(left)} task(s) that are not archived; archive them, or use --force"
        )
        raise ConflictError(message, reason="project_has_tasks")
    if names and not force:
        message = f"{project.name} has triggers ({first_few(names)}); remove them, or use --force"
        raise ConflictError(message, reason="project_has_triggers")
    with services.store.write() as tx:
        for trigger in triggers.every(tx, project.id):
            triggers.revise(tx, trigger, {"due_at": None, "paused_because": "its project was to be removed"})
    # All are cancelled before the slow part, so that none is admitted meanwhile.
    _act_on_each(actions, left, Action.CANCEL, {})
    _act_on_each(actions, left, Action.ARCHIVE, {"force": True, "keep_remote_branch": True})
    if services.config().delete_empty_branch_on_archive:
        _sweep_branches(services.checkout(project), every)
    with services.store.write() as tx:
        every = tasks.of_project(tx, project.id)
        if any(task.state is not State.ARCHIVED for task in every):
            raise ConflictError(f"{project.name} has just been given a task", reason="project_has_tasks")
        for trigger in triggers.every(tx, project.id):
            triggers.delete(tx, trigger)
        projects.delete(tx, project)
    deletion.remove_traces(services.paths, services.checkout(project), every)


def _require_no_ties(db: Reader, project: Project, every: Iterable[Task]) -> None:
    """Refuses while a fan-out reaches into or out of the project, and the task on its other side is open."""
    for task in every:
        parent = [tasks.get(db, task.parent_task_id)] if task.parent_task_id else []
        for other in (*parent, *(() if task.lands_with_parent else tasks.descendants(db, task.id))):
            if other.project_id != project.id and other.state is not State.ARCHIVED:
                problem = f"its task {task.id} shares a fan-out with task {other.id} of another project"
                raise ConflictError(
                    f"{problem}; first run `vincent task archive {other.id}`", reason="project_has_tasks"
                )


def _act_on_each(actions: Actions, chosen: Iterable[Task], action: Action, body: object) -> None:
    """Acts on each task whose state still allows it. A parent may have taken a lane along."""
    for task in chosen:
        try:
            actions.act(task.id, action, body)
        except ConflictError as error:
            if "state" not in error.details:
                raise


def _sweep_branches(git: Git, owners: Sequence[Task]) -> None:
    """Deletes the tasks' empty branches, the newest first.

    A lane or a stacked task is judged against an older task's branch, which may then go.
    """
    for task in reversed(owners):
        fate, _ = own_branch.delete_if_empty(git, task)
        if fate and (error := fate.get("error")):
            log.warning("the branch %s stays: %s", task.branch.name, error)
