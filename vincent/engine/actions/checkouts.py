"""Opens the project's checkout or a task's worktree, to read it or to change it by hand."""

from collections.abc import Iterator
from contextlib import contextmanager

from vincent.engine.actions.target import Target, require_parent_at_rest
from vincent.engine.evidence import marks
from vincent.engine.services import Services
from vincent.engine.workspace.by_hand import OwnCheckout, TaskCheckout
from vincent.engine.workspace.transactions import settle
from vincent.git import repository
from vincent.git.command import Git
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.records import Project


def of_project(services: Services, project: Project) -> Git:
    repository.require_present(git := services.checkout(project))
    return git


def of_task(project: Project, target: Target) -> Git:
    task, workspace = target.task, target.workspace
    if task.project_id != project.id:
        raise InvalidError(f"task_id: task {task.id} is not of the project {project.name}")
    if not workspace.exists():
        raise ReasonedError(Reason.WORKTREE_MISSING, f"task {task.id} is {task.state}, and has no worktree")
    return workspace.steady


@contextmanager
def changing_project(services: Services, project: Project) -> Iterator[OwnCheckout]:
    git = of_project(services, project)
    with git.exclusive("landing"):
        yield OwnCheckout(git)


@contextmanager
def changing_task(project: Project, target: Target) -> Iterator[TaskCheckout]:
    """The caller has the task's turn."""
    workspace = target.workspace
    of_task(project, target)
    target.require_still("change files")
    with target.store.read() as db:
        require_parent_at_rest(db, target.task)
    with workspace.exclusive():
        settle(workspace)
        yield TaskCheckout(workspace)
        marks.store(workspace, workspace.checkpoint(Checkpoint.UNLISTED))
