"""Moves past whatever holds a task: a gate, a step, a revision, a follow-up, its setup or a dependency."""

import shlex
from collections.abc import Iterator

from vincent.engine.actions.gates import AboutRun, close_gate, onward
from vincent.engine.actions.target import Extras, Target
from vincent.engine.tasks import position, revisions
from vincent.engine.tasks.history import Place, row_for
from vincent.engine.workspace import merging
from vincent.model.errors import ConflictError
from vincent.model.reasons import Reason
from vincent.model.states import Action, RunState, State
from vincent.model.task import Task
from vincent.model.text import one_line
from vincent.store import proofs, queue, steers, step_runs, tasks, visits
from vincent.store.database import Transaction
from vincent.workflow.schema import BaseStep

_NO_WORKTREE = (Reason.PROJECT_PATH_MISSING, Reason.WORKTREE_PATH_OCCUPIED)


def skip(target: Target, request: AboutRun) -> Extras:
    task = target.task
    with target.store.read() as db:  # Before any file changes.
        request.require_current(db, task.id, Action.SKIP)
    gives_up_revision = task.progress.revising and task.block_reason is not Reason.SETUP_FAILED
    if task.state is State.BLOCKED and not gives_up_revision:
        merging.abandon(target.workspace)
    if task.state is State.AWAITING_GATE:
        way = _gate
    elif gives_up_revision:
        way = _revision
    elif task.block_reason is Reason.DEPENDENCY_FAILED:
        way = _dependency
    elif task.block_reason is Reason.SETUP_FAILED:
        way = _setup
    else:
        way = _follow_up if task.follow_up else _step
    with target.store.write() as tx:
        request.require_current(tx, task.id, Action.SKIP)
        warnings = revisions.give_up(tx, task) if way is _revision else []
        if way in (_step, _follow_up):
            _accept_verdict(tx, task)
        way(tx, target)
        if way is _follow_up:
            warnings += _left_by_the_round(tx, task)
    return {"warnings": warnings} if warnings else None


def _left_by_the_round(tx: Transaction, task: Task) -> Iterator[str]:
    for it in steers.revisions(tx, task.id):
        yield (
            f"this request is waiting; `vincent task revise {task.id} --all` sends it: "
            f"{one_line(it.text, 200)}"
        )
    if (tried := task.branch.merge_into) != tasks.get(tx, task.id).branch.merge_into:
        again = shlex.join(["vincent", "task", "merge", str(task.id), "--into", tried or ""])
        yield f"task {task.id} has its old target again; `{again}` tries the other once more"


def _accept_verdict(tx: Transaction, task: Task) -> None:
    """Records that a person has accepted the verdict that blocks a `prove` step, if one does."""
    blocked = position.blocked_run(tx, task) if task.block_reason is Reason.NOT_PROVEN else None
    if blocked and blocked.step_type == "prove":
        proofs.accept(tx, task, [it for it in proofs.of_task(tx, task.id) if it.run_id == blocked.id][-1])


def _gate(tx: Transaction, target: Target) -> None:
    close_gate(tx, target.task, RunState.SKIPPED, "")
    tasks.move(tx, target.task.id, Action.SKIP, **onward(tx, target))


def _revision(tx: Transaction, target: Target) -> None:
    """Lets the task go on without the changes that were asked for. Its step is not skipped."""
    task = target.task
    if task.follow_up and not task.follow_up.workflow_yaml:
        _follow_up(tx, target)
    else:
        tasks.move(tx, task.id, Action.SKIP)


def _dependency(tx: Transaction, target: Target) -> None:
    task = target.task
    below = next(iter(queue.stacked_on(tx, task)), None)
    queue.drop_failed_dependencies(tx, task.id)
    if below and queue.stacked_on(tx, task):  # That one has been reopened, so the task waits for it again.
        tasks.move(tx, task.id, Action.SKIP)
    else:
        tasks.move(tx, task.id, Action.SKIP, stack=False, base_branch=(below or task).branch.base_branch)


def _setup(tx: Transaction, target: Target) -> None:
    _record(tx, target.task, position.setup_step(""), 0)
    tasks.move(tx, target.task.id, Action.SKIP)


def _follow_up(tx: Transaction, target: Target) -> None:
    back = target.task.follow_up
    assert back
    tasks.give_up_round(tx, target.task)
    tasks.move(
        tx, target.task.id, Action.SKIP, back.returns_to, current_step=back.returns_to_step, step_name=""
    )


def _step(tx: Transaction, target: Target) -> None:
    task = target.task
    assert task.block
    if (
        task.worktree.since is None
        or task.block_reason in _NO_WORKTREE
        or task.progress.current_step == task.progress.step_total
    ):
        raise ConflictError(
            f"no step blocks task {task.id}, so none can be skipped: {task.block.message}", state=task.state
        )
    index, blocked = task.progress.current_step, position.blocked_run(tx, task)
    if blocked and blocked.step_id == position.NEEDS:
        _record(tx, task, position.needs_step(), 0)
        tasks.move(tx, task.id, Action.SKIP)
        return
    if blocked and blocked.step_type == "machine" and (visit := visits.open_at(tx, task.id, index)):
        visits.leave(tx, task, visit, RunState.SKIPPED)  # All of the machine is skipped, and not one state.
    step = position.step_at(tx, task, target.workflow())
    assert step
    _record(tx, task, step, index)
    tasks.move(tx, task.id, Action.SKIP, **onward(tx, target))


def _record(tx: Transaction, task: Task, step: BaseStep, index: int) -> None:
    row = row_for(step, Place(index), step_runs.next_attempt(tx, task.id, index, step.id))
    step_runs.record(tx, task, RunState.SKIPPED, **row, passed=True)
