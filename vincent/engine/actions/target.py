"""Gives an action the task that it is about, and the questions that several actions ask of it."""

from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine.scheduler.admission import Scheduler
from vincent.engine.services import Services
from vincent.engine.tasks import position
from vincent.engine.workspace.content import end_tree
from vincent.engine.workspace.files import Workspace
from vincent.git.command import Git
from vincent.model.advice import instead
from vincent.model.errors import ConflictError
from vincent.model.records import Project, StepRun
from vincent.model.replies.actions import Additions
from vincent.model.rules import max_bytes
from vincent.model.states import AT_REST, HOLDS_SLOT, SETTLED
from vincent.model.task import Task
from vincent.store import projects, step_runs, tasks
from vincent.store.database import Reader, Store
from vincent.workflow.schema import Step, Workflow

Extras = Additions | None  # What an action adds to the task in its reply.
ExpectedTree = Annotated[str, max_bytes(255)] | None

LONGEST_STOP = 35.0
_SHORTEST_TREE = 7


@dataclass(frozen=True)
class Nothing:
    """The body of an action that takes none."""


@dataclass(frozen=True)
class Target:
    """The task of an action.

    It allowed the action when it was read, and the write that makes the move checks again.
    """

    services: Services
    scheduler: Scheduler
    task: Task

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.services, self.task)

    def about(self, task: Task) -> "Target":
        """The same action's view of another task, such as a lane, whose project may be another."""
        return replace(self, task=task)

    def project(self) -> Project:
        with self.store.read() as db:
            return projects.get(db, self.task.project_id)

    def checkout(self) -> Git:
        return self.services.checkout(self.project())

    def workflow(self) -> Workflow:
        with self.store.read() as db:
            return position.workflow_of(db, self.task)

    def workflow_of(self, step: Step) -> Workflow:
        """A workflow of one step, with the defaults of the task's own, its permission mode among them."""
        own = self.workflow()
        return Workflow(name=own.name, defaults=own.defaults, steps=(step,))

    def runs(self) -> list[StepRun]:
        with self.store.read() as db:
            return step_runs.ever_of_task(db, self.task.id)

    def passed_steps(self) -> tuple[str, ...]:
        with self.store.read() as db:
            return tuple(run.step_id for run in step_runs.of_task(db, self.task.id) if run.passed)

    def has_been_joined(self, db: Reader) -> bool:
        """Whether the task is a lane whose fan-out is over."""
        lane = self.task.lane
        runs = step_runs.of_task(db, lane.parent_task_id) if lane and lane.joins else ()
        return any(run.passed and f"{run.step_index}:{run.step_id}" == self.task.lane_origin for run in runs)

    def require_tree(self, expected: str | None) -> None:
        """Refuses unless the task's files are the tree that the person saw, which may be abbreviated."""
        if expected is None:
            return
        tree, task_id = end_tree(self.workspace), self.task.id
        if not (tree and len(expected) >= _SHORTEST_TREE and tree.startswith(expected)):
            now = f"they are now {tree}" if tree else "no tree holds all of them"
            raise ConflictError(
                f"the files of task {task_id} are not the tree {expected!r}: {now}. "
                f"Read `vincent task diff {task_id}`, then ask again",
                reason="stale_tree",
                tree=tree,
            )

    def require_still(self, verb: str) -> None:
        """Refuses unless nothing runs in the task's worktree, and no lane is left to join it."""
        task = self.task
        if task.state not in AT_REST:
            advice = instead("undo", task.id, task.state)
            raise ConflictError(
                f"cannot {verb} in task {task.id}: it is {task.state}. {advice}", state=task.state
            )
        with self.store.read() as db:
            if any(lane.state not in SETTLED for lane in tasks.descendants(db, task.id)):
                raise ConflictError(
                    f"task {task.id} has lanes that have not finished", reason="lane_unfinished"
                )
        if task.state in SETTLED:
            self.await_quiet(task)

    def await_quiet(self, task: Task) -> None:
        if not self.scheduler.await_quiet(task.id, LONGEST_STOP):
            raise ConflictError(
                f"task {task.id} still has processes that are being stopped", reason="stopping"
            )


def require_parent_at_rest(db: Reader, task: Task) -> None:
    """Refuses to set a finished lane to work while its parent may be merging it."""
    if (
        task.lane
        and task.lane.joins
        and task.state in SETTLED
        and tasks.state(db, task.lane.parent_task_id) in HOLDS_SLOT
    ):
        message = f"task {task.id} is a lane of task {task.parent_task_id}, which may be joining it now"
        raise ConflictError(
            f"{message}; see `vincent task wait {task.parent_task_id}`", reason="parent_running"
        )
