"""A task while it holds a slot: what its steps need to know, and to reach."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vincent.engine import cursor
from vincent.engine.desk import Desk
from vincent.engine.halts import Requeue
from vincent.engine.ledger import Ledger, Place, row_for
from vincent.engine.workspace.files import Workspace
from vincent.model.records import AgentChoice, Project, Task
from vincent.model.states import HOLDS_SLOT, RunState
from vincent.process.brood import Brood
from vincent.process.interrupt import Interrupt
from vincent.store import projects, step_runs, tasks
from vincent.store.database import Transaction
from vincent.workflow.context import Moment, ProjectFacts, Scene, TaskFacts
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import BaseStep, Workflow, walk
from vincent.workflow.templates.template import Context


class Job:
    """`task` is the row as it was when the job began."""

    def __init__(self, workspace: Workspace, brood: Brood, interrupt: Interrupt, desk: Desk) -> None:
        self.workspace = workspace
        self.worktree = workspace.git  # Where its steps run.
        self.services = workspace.services
        self.store = workspace.store
        self.task = task = workspace.task()
        self.brood = brood
        self.interrupt = interrupt
        self.desk = desk
        with self.store.read() as db:
            self.project = projects.get(db, task.project_id)
            self.ledger = Ledger(step_runs.of_task(db, task.id))
            self.workflow = cursor.workflow_of(db, task)
        self.written_steps = {step.id: step for step in walk(self.workflow.steps)}
        self.scene = scene_of(self.workflow, task, self.project, self.worktree.path)

    @property
    def choice(self) -> AgentChoice:
        """The task's say in which agent runs."""
        return overlay(self.task.follow_up or AgentChoice(), self.task.overrides)

    def commit_message(self, usual: str) -> str:
        """For a commit that no step gives a message to."""
        return self.task.commit_message or usual

    def next_attempt(self, step: BaseStep, place: Place) -> int:
        return len(self.ledger.runs(step, place)) + 1

    def context(self, step: BaseStep, place: Place) -> Context:
        """What templates see in the attempt that is about to start."""
        failed = next(reversed(self.ledger.failures(step, place)), None)
        moment = Moment(
            index=place.index,
            attempt=self.next_attempt(step, place),
            loop=place.loop,
            results=self.ledger.results(place),
            failure_reason=str(failed.failure_reason) if failed else "",
            failure_output=failed.failure_output if failed else "",
            conflicts=place.conflicts,
        )
        return self.scene.context(step, moment)

    def boundary(self) -> None:
        """Between attempts, where a pause takes effect."""
        with self.store.read() as db:
            state, pause_requested = tasks.standing(db, self.task.id)
        if self.interrupt.reason or pause_requested or state not in HOLDS_SLOT:
            raise Requeue

    @contextmanager
    def advancing(self, *, sync: bool = False) -> Iterator[Transaction]:
        """A write that takes the task further, and so must not follow its cancellation."""
        with self.store.write(sync=sync) as tx:
            if tasks.standing(tx, self.task.id)[0] not in HOLDS_SLOT:
                raise Requeue
            yield tx

    def record(self, step: BaseStep, place: Place, state: RunState, **values: object) -> None:
        """Writes the row of an attempt that takes no time."""
        row = row_for(step, place, self.next_attempt(step, place)) | {"passed": state is not RunState.FAILED}
        with self.advancing() as tx:
            run = step_runs.record(tx, self.task, state, **row, **values)
        self.ledger.add(run)


def scene_of(workflow: Workflow, task: Task, project: Project, worktree: Path) -> Scene:
    return Scene(workflow, task_facts(task), project_facts(project), str(worktree), task.github_issue)


def task_facts(task: Task) -> TaskFacts:
    return TaskFacts(task.id, task.title, task.description, task.fields, task.base_branch, task.branch_name)


def project_facts(project: Project) -> ProjectFacts:
    return ProjectFacts(project.name, project.path, project.default_branch)
