"""Holds what the steps of a running task need: its workspace, its workflow, its history and its processes."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from vincent.engine.attempts.questions import Questions
from vincent.engine.halts import Requeue
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place, row_for
from vincent.engine.tasks.template_facts import scene_of
from vincent.engine.workspace.files import Workspace
from vincent.git.command import Git
from vincent.model.records import AgentChoice
from vincent.model.states import HOLDS_SLOT, RunState
from vincent.process.interrupt import Interrupt
from vincent.process.process_tree import ProcessTree
from vincent.store import projects, step_runs, tasks
from vincent.store.database import Transaction
from vincent.workflow.context import Moment
from vincent.workflow.schema import BaseStep, walk
from vincent.workflow.templates.template import Context


class Job:
    """One spell of a task in a slot. `task` is the row as of when the job, or a machine's visit, began."""

    def __init__(
        self, workspace: Workspace, processes: ProcessTree, interrupt: Interrupt, questions: Questions
    ) -> None:
        self.workspace = workspace
        self.worktree = workspace.git  # Where its steps run.
        self.services = workspace.services
        self.store = workspace.store
        self.task = task = workspace.task()
        self.processes = processes
        self.interrupt = interrupt
        self.questions = questions
        with self.store.read() as db:
            self.project = projects.get(db, task.project_id)
            self.workflow = position.workflow_of(db, task)
            self.history = position.history_of(db, task, self.workflow)
        self.written_steps = {step.id: step for step in walk(self.workflow.steps)}
        self.scene = scene_of(self.workflow, task, self.project, self.worktree.path)

    def reload(self) -> None:
        """Reads the task and its history again, as a new job would."""
        self.workspace.upstream = None
        self.task = self.workspace.task()
        with self.store.read() as db:
            self.history = position.history_of(db, self.task, self.workflow)

    @property
    def choice(self) -> AgentChoice:
        """The task's say in which agent runs."""
        return position.choice(self.task)

    def working_in(self, checkout: Git) -> Self:
        """The same job, with its steps running in another checkout."""
        moved = copy.copy(self)
        moved.worktree = checkout
        return moved

    def commit_message(self, usual: str) -> str:
        """The message for a commit that no step gives one to: the person's, or else `usual`."""
        return self.task.settings.commit_message or usual

    def next_attempt(self, step: BaseStep, place: Place) -> int:
        return len(self.history.runs(step, place)) + 1

    def context(self, step: BaseStep, place: Place) -> Context:
        """What templates see in the attempt that is about to start."""
        failed = next(reversed(self.history.failures(step, place)), None)
        moment = Moment(
            index=place.index,
            attempt=self.next_attempt(step, place),
            loop=place.loop,
            results=self.history.results(place),
            failure_reason=str(failed.failure_reason) if failed else "",
            failure_output=failed.failure_output if failed else "",
            conflicts=place.conflicts,
            metric=place.metric,
            lane=place.lane,
        )
        return self.scene.context(step, moment)

    def stop_if_asked(self) -> None:
        """Gives up the slot if the task is to pause or stop. It is called between attempts."""
        with self.store.read() as db:
            goes_on = tasks.may_go_on(db, self.task.id)
        if self.interrupt.reason or not goes_on:
            raise Requeue

    @contextmanager
    def advancing(self, *, sync: bool = False) -> Iterator[Transaction]:
        """Opens a write that takes the task further. It raises Requeue if the task has been cancelled."""
        with self.store.write(sync=sync) as tx:
            if tasks.state(tx, self.task.id) not in HOLDS_SLOT:
                raise Requeue
            yield tx

    def record(self, step: BaseStep, place: Place, state: RunState, **values: object) -> None:
        """Writes the row of an attempt that takes no time."""
        with self.recording(step, place, state, **values):
            pass

    @contextmanager
    def recording(
        self, step: BaseStep, place: Place, state: RunState, /, **values: object
    ) -> Iterator[Transaction]:
        """As `record`, with the block in the same transaction."""
        row = row_for(step, place, self.next_attempt(step, place)) | {"passed": state is not RunState.FAILED}
        with self.advancing() as tx:
            run = step_runs.record(tx, self.task, state, **row, **values)
            yield tx
        self.history.add(run)
