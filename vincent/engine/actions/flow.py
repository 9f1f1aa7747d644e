"""Actions that hold a task, let it go on, or end it."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine import cursor
from vincent.engine.actions.subject import Extras, Nothing, Subject
from vincent.engine.halts import Blocked
from vincent.engine.ledger import Place, row_for
from vincent.engine.recovery import close_open_runs
from vincent.git import commits
from vincent.git.runner import Git
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.records import StepRun, Task
from vincent.model.rules import max_bytes
from vincent.model.states import SETTLED, Action, RunState, State
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.store import events, queue, step_runs, tasks
from vincent.store.database import Transaction
from vincent.workflow.schema import Step

_CANCEL_PATIENCE = 1.0  # Most processes end at once, and the reply can then show it.


@dataclass(frozen=True)
class Verdict:
    comment: Annotated[str, max_bytes(64 * KIB)] = ""


def cancel(subject: Subject, _: Nothing) -> Extras:
    with subject.services.store.write() as tx:
        lanes = [lane for lane in tasks.descendants(tx, subject.task.id) if lane.state not in SETTLED]
        doomed = [tasks.get(tx, subject.task.id), *lanes]
        for task in doomed:
            if task.state is State.AWAITING_GATE:
                close_open_runs(tx, task, Reason.CANCELED)
            back = {"current_step": task.follow_up.returns_to_step} if task.follow_up else {}
            tasks.move(tx, task.id, Action.CANCEL, awaits_dependencies=False, **back)
    for task in doomed:
        if runner := subject.scheduler.runner(task.id):
            runner.interrupt.stop(Reason.CANCELED)
    subject.scheduler.await_quiet(subject.task.id, _CANCEL_PATIENCE)
    return None


def pause(subject: Subject, _: Nothing) -> Extras:
    with subject.services.store.write() as tx:
        task = tasks.allowing(tx, subject.task.id, Action.PAUSE)
        if task.state is State.QUEUED:
            # Someone who pauses and resumes a task that waits on a usage limit wants it tried now.
            tasks.move(tx, task.id, Action.PAUSE, quota_waived=task.queued_reason is QueuedReason.USAGE_LIMIT)
        elif not task.pause_requested:
            tasks.update(tx, task.id, pause_requested=True)
            events.append_for(tx, task, "task.pause_requested", {})
    return None


def resume(subject: Subject, _: Nothing) -> Extras:
    with subject.services.store.write() as tx:
        tasks.move(tx, subject.task.id, Action.RESUME)
    return None


def approve(subject: Subject, verdict: Verdict) -> Extras:
    onward = _onward(subject)
    with subject.services.store.write() as tx:
        _close_gate(tx, subject, RunState.APPROVED, verdict.comment)
        tasks.move(tx, subject.task.id, Action.APPROVE, **onward)
    return None


def reject(subject: Subject, verdict: Verdict) -> Extras:
    with subject.services.store.write() as tx:
        run = _close_gate(tx, subject, RunState.REJECTED, verdict.comment)
        why = f": {one_line(verdict.comment, 1000)}" if verdict.comment.strip() else ""
        blocked = Blocked(Reason.REJECTED, f"The gate {run.step_id!r} was rejected{why}", run.id)
        tasks.move(tx, subject.task.id, Action.REJECT, **blocked.columns(subject.task))
    return None


def skip(subject: Subject, _: Nothing) -> Extras:
    task = subject.task
    if task.block_reason is Reason.DEPENDENCY_FAILED:
        return _skip_dependency(subject)
    if task.block_reason is Reason.SETUP_FAILED:
        with subject.services.store.write() as tx:
            _record_skip(tx, task, cursor.setup_step(task), 0)
            tasks.move(tx, task.id, Action.SKIP)
        return None
    if task.block_reason is Reason.MERGE_CONFLICT:
        _abandon_merge(Git(subject.services.paths.worktree(task.id)))
    onward, steps = _onward(subject), subject.workflow().steps
    with subject.services.store.write() as tx:
        if task.state is State.AWAITING_GATE:
            _close_gate(tx, subject, RunState.SKIPPED, "")
        elif task.follow_up:
            back = task.follow_up
            tasks.move(
                tx, task.id, Action.SKIP, back.returns_to, current_step=back.returns_to_step, step_name=""
            )
            return None
        elif task.current_step < len(steps):
            _record_skip(tx, task, steps[task.current_step], task.current_step)
        tasks.move(tx, task.id, Action.SKIP, **onward)
    return None


def _record_skip(tx: Transaction, task: Task, step: Step, index: int) -> None:
    row = row_for(step, Place(index), step_runs.next_attempt(tx, task.id, index, step.id))
    step_runs.record(tx, task, RunState.SKIPPED, **row, passed=True)


def _onward(subject: Subject) -> dict[str, object]:
    """The cursor past the current step. A follow-up's does not move: its rows alone say where it is."""
    task = subject.task
    if task.follow_up:
        return {}
    return cursor.at(
        subject.workflow(), min(task.current_step + 1, task.step_total), subject.services.config()
    )


def _close_gate(tx: Transaction, subject: Subject, state: RunState, comment: str) -> StepRun:
    (gate,) = step_runs.still_open(tx, subject.task.id)
    rejected = state is RunState.REJECTED
    said = {"result": comment, "result_summary": comment} if comment else {}
    reason = Reason.REJECTED if rejected else None
    return step_runs.finish(
        tx, subject.task, gate.id, state, passed=not rejected, failure_reason=reason, **said
    )


def _skip_dependency(subject: Subject) -> Extras:
    task = subject.task
    with subject.services.store.write() as tx:
        below = next(iter(queue.dependencies(tx, task.id).values()), None) if task.stack else None
        queue.drop_failed_dependencies(tx, task.id)
        tasks.move(tx, task.id, Action.SKIP, stack=False, base_branch=(below or task).base_branch)
    return None


def _abandon_merge(worktree: Git) -> None:
    """Otherwise a later step would commit the conflict markers. The lanes' branches keep their work."""
    if worktree.path.is_dir() and commits.merging(worktree):
        worktree.run("merge", "--abort")
