"""Moves past whatever holds a task: a gate, a step, a follow-up, its setup or a dependency."""

from vincent.engine import cursor
from vincent.engine.actions.gates import AboutRun, close_gate, onward
from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.ledger import Place, row_for
from vincent.engine.workspace import merging
from vincent.model.errors import ConflictError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.states import Action, RunState, State
from vincent.store import queue, step_runs, tasks
from vincent.store.database import Transaction
from vincent.workflow.schema import Step

_NO_WORKTREE = (Reason.PROJECT_PATH_MISSING, Reason.WORKTREE_PATH_OCCUPIED)


def skip(subject: Subject, request: AboutRun) -> Extras:
    task = subject.task
    with subject.services.store.read() as db:  # Before any file changes.
        request.require_current(db, task.id, Action.SKIP)
    if task.state is State.BLOCKED:
        merging.abandon(subject.workspace)
    if task.state is State.AWAITING_GATE:
        way = _gate
    elif task.block_reason is Reason.DEPENDENCY_FAILED:
        way = _dependency
    elif task.block_reason is Reason.SETUP_FAILED:
        way = _setup
    else:
        way = _follow_up if task.follow_up else _step
    with subject.services.store.write() as tx:
        request.require_current(tx, task.id, Action.SKIP)
        way(tx, subject)
    return None


def _gate(tx: Transaction, subject: Subject) -> None:
    close_gate(tx, subject.task, RunState.SKIPPED, "")
    tasks.move(tx, subject.task.id, Action.SKIP, **onward(subject))


def _dependency(tx: Transaction, subject: Subject) -> None:
    task = subject.task
    below = next(iter(queue.dependencies(tx, task.id).values()), None) if task.stack else None
    queue.drop_failed_dependencies(tx, task.id)
    tasks.move(tx, task.id, Action.SKIP, stack=False, base_branch=(below or task).base_branch)


def _setup(tx: Transaction, subject: Subject) -> None:
    _record(tx, subject.task, cursor.setup_step(""), 0)
    tasks.move(tx, subject.task.id, Action.SKIP)


def _follow_up(tx: Transaction, subject: Subject) -> None:
    back = subject.task.follow_up
    assert back
    tasks.keep_unfinished_round(tx, subject.task)
    tasks.move(
        tx, subject.task.id, Action.SKIP, back.returns_to, current_step=back.returns_to_step, step_name=""
    )


def _step(tx: Transaction, subject: Subject) -> None:
    task = subject.task
    if (
        task.worktree_since is None
        or task.block_reason in _NO_WORKTREE
        or task.current_step == task.step_total
    ):
        raise ConflictError(
            f"no step blocks task {task.id}, so none can be skipped: {task.block_message}", state=task.state
        )
    _record(tx, task, subject.workflow().steps[task.current_step], task.current_step)
    tasks.move(tx, task.id, Action.SKIP, **onward(subject))


def _record(tx: Transaction, task: Task, step: Step, index: int) -> None:
    row = row_for(step, Place(index), step_runs.next_attempt(tx, task.id, index, step.id))
    step_runs.record(tx, task, RunState.SKIPPED, **row, passed=True)
