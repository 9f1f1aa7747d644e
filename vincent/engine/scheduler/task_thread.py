"""Runs a task while it holds a slot: prepares the worktree, runs the steps, and records how it stopped."""

import logging
import time
from dataclasses import replace

from vincent.engine.attempts.disk_wait import retry_until_there_is_room
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.questions import Questions
from vincent.engine.evidence import marks
from vincent.engine.halts import Blocked, Finished, Halt, Repaired, Requeue
from vincent.engine.scheduler.recovery import close_open_runs
from vincent.engine.scheduler.triggers import task_outcomes
from vincent.engine.services import Services
from vincent.engine.steps import answer, before_step, checking, repair, revision, setup
from vincent.engine.steps.dispatch import run_step
from vincent.engine.steps.fan_out import needs
from vincent.engine.steps.prove import proving, unasked
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import attached, building, by_person, committing, content, transactions
from vincent.engine.workspace.files import Workspace
from vincent.git import heads, repository
from vincent.model.errors import ReasonedError, StorageError
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.states import HOLDS_SLOT, RunState
from vincent.model.task import Task
from vincent.process.interrupt import GRACE, Interrupt
from vincent.process.process_tree import ProcessTree
from vincent.store import events, tasks, visits
from vincent.workflow.context import HOST_OS, runs_here
from vincent.workflow.schema import MergeStep, PullRequestStep, Step

log = logging.getLogger(__name__)

_DISK_RETRY = 10.0  # Each try may leave a row, so they are further apart than a wait to write.


class TaskThread:
    def __init__(self, services: Services, task: Task, processes: ProcessTree) -> None:
        self.task = task
        self.interrupt = Interrupt()
        self.questions = Questions(services.store, task.id, self.interrupt)
        self._services = services
        self._processes = processes
        self._workspace = Workspace(services, task, processes.variables(), self.interrupt)

    def run(self, fresh_base: str | None) -> None:
        halt = self._work(fresh_base)
        if self.task.checking and isinstance(halt, Blocked):
            halt = checking.Checked(self._services.paths, halt)
        ends = isinstance(halt, Finished) or (
            isinstance(halt, checking.Checked) and self.task.ended_as is not None
        )
        overran = isinstance(halt, Blocked) and halt.reason is Reason.TIMEOUT
        if ends or overran or self.interrupt.reason is Reason.PAUSED:
            self._processes.stop(GRACE[None])
        alone = ends or not self._processes.lives()
        try:
            retry_until_there_is_room(lambda: self._conclude(halt, alone), self.interrupt)
        except StorageError:
            pass
        except Exception as error:
            bug = self._bug(error)
            self._conclude(checking.Checked(self._services.paths, bug) if self.task.checking else bug, alone)

    def _bug(self, error: Exception) -> Blocked:
        log.exception("task %d hit a bug", self.task.id)
        return Blocked(Reason.INTERNAL_ERROR, f"vincent failed with {error!r}")

    def _work(self, fresh_base: str | None) -> Halt:
        try:
            return _carry_out(self._prepare(fresh_base))
        except Blocked as blocked:
            return self._with_root_cause(blocked)
        except Halt as halt:
            return halt
        except ReasonedError as error:
            return Requeue() if self.interrupt.reason else self._with_root_cause(Blocked.by(error))
        except StorageError as error:
            log.error("task %d: %s", self.task.id, error)
            return Requeue(QueuedReason.DISK_LOW, time.time() + _DISK_RETRY)
        except Exception as error:
            return self._bug(error)

    def _with_root_cause(self, blocked: Blocked) -> Blocked:
        """The block, or `project_path_missing` if the repository has gone, which explains any other."""
        try:
            repository.require_present(self._workspace.checkout())
        except ReasonedError as error:
            return replace(Blocked.by(error), run_id=blocked.run_id)
        return blocked

    def _prepare(self, fresh_base: str | None) -> Job:
        if not self.task.ask:
            building.prepare(self._workspace, fresh_base)
            by_person.note_edits(self._workspace)
        attached.write(self._services, self.task.id)
        job = Job(self._workspace, self._processes, self.interrupt, self.questions)
        was_cut_off = job.history.newest_state is RunState.INTERRUPTED
        if was_cut_off and not (self.task.ask or self._processes.lives()):
            heads.clear_locks(job.worktree.path, job.task.branch.name)
        if not runs_here(job.workflow):
            raise ReasonedError(Reason.PLATFORM_UNSUPPORTED, f"the task's workflow does not run on {HOST_OS}")
        return job

    def _conclude(self, halt: Halt, alone: bool) -> None:
        stopping = self.interrupt.reason is Reason.INTERRUPTED
        columns = {} if stopping else self._keep_files()
        if stopping and isinstance(halt, Finished | checking.Checked):
            halt = Requeue()  # The next daemon finishes it, and has the time to see how its files stand.
        with self._services.store.write() as tx:
            task = tasks.get(tx, self.task.id)
            if columns:
                tasks.update(tx, task.id, **columns)
            broken = isinstance(halt, Blocked) and halt.reason is Reason.INTERNAL_ERROR
            reason = Reason.INTERNAL_ERROR if broken else self.interrupt.reason or Reason.INTERRUPTED
            close_open_runs(tx, task, reason)
            if alone:
                tasks.update(tx, task.id, marker=None)
            if task.state in HOLDS_SLOT:  # Otherwise it was cancelled, and that stands.
                halt.record(tx, task)
                task_outcomes.note_stop(tx, task)

    def _keep_files(self) -> dict[str, object]:
        """Leaves the files whole and kept. Gives the columns that say how they stand."""
        workspace, kept, clean = Workspace(self._services, self.task), None, False
        transactions.try_to_settle(workspace)
        try:
            if workspace.exists() and not content.before_changes(workspace):
                kept = workspace.keep_at_rest()
                clean = kept is None
        except ReasonedError as error:
            log.warning("task %d stops without a checkpoint: %s", self.task.id, error)
        base = workspace.task().branch.base
        left_as = kept.tree if kept else base.head if clean and base else None
        return marks.of(workspace, kept, clean=clean) | ({} if self.task.checking else {"left_as": left_as})


def _carry_out(job: Job) -> Halt:
    """Does what the task was queued for."""
    task = job.task
    if task.ask:
        answer.run(job, task.ask)
        return Finished()
    if task.checking:
        _set_up(job, for_a_proof=task.checking.proof is not None)
        checking.run(job, task.checking)
        return checking.Checked(job.services.paths)
    if task.repair:
        repair.run(job, task.repair)
        return Repaired()
    if task.progress.revising and setup.has_failed(job):
        revision.run_if_asked(job, checked=False)
    if not task.progress.revising:  # It may be there to resolve a conflict between them.
        needs.take_in(job)
    _set_up(job, for_a_proof=task.only_proves)
    if task.progress.revising:
        revision.run_if_asked(job)
        needs.take_in(job)
    try:
        _run_steps(job)
    except Blocked as blocked:
        raise unasked.with_baseline(job, blocked) from None
    revision.run_if_asked(job)
    if task.parent_task_id:  # Until the join, which may be days away, only its branch is safe.
        committing.commit(job.workspace, job.commit_message(task.title))
    if not any(isinstance(it, MergeStep | PullRequestStep) for it in job.workflow.steps):
        unasked.prove_if_due(job)
    return Finished()


def _set_up(job: Job, *, for_a_proof: bool) -> None:
    try:
        setup.set_up(job)
    except Blocked as blocked:
        if for_a_proof:
            reason = f"the project's setup failed. {blocked.cause}"
            unasked.as_a_row(job, lambda attempt: proving.record_no_answer(attempt, reason))
        raise


def _run_steps(job: Job) -> None:
    """Runs the steps from the task's position on. A follow-up's all share one index, past the workflow's."""
    task = job.task
    for number, step in enumerate(job.workflow.steps):
        if not task.follow_up and number < task.progress.current_step:
            continue
        place = Place(task.progress.current_step, aside=True) if task.follow_up else Place(number)
        if task.follow_up or number > task.progress.current_step:
            _advance(job, step, place)
        before_step.prepare(step, job, place)
        goes_on = run_step(step, job, place)
        committing.require_own_branch(job.workspace)
        if not goes_on or step is job.workflow.steps[-1]:
            if not isinstance(step, MergeStep | PullRequestStep):  # Those have looked already.
                committing.require_nothing_hidden(job.workspace)
            return


def _advance(job: Job, step: Step, place: Place) -> None:
    with job.advancing() as tx:
        in_a_state = visits.open_at(tx, job.task.id, place.index)  # Which has given the task its name.
        showing = {} if in_a_state else position.showing(step, job.services.config())
        waiver = {} if place.aside else {"quota_waived": False}  # It was for the step that a person retried.
        tasks.update(tx, job.task.id, current_step=place.index, **showing, **waiver)
        if not place.aside:
            events.append_for(tx, job.task, "task.step_advanced", {"current_step": place.index})
