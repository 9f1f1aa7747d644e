"""Approves or rejects the gate that a task waits at."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import ExpectedTree, Target
from vincent.engine.halts import Blocked
from vincent.engine.tasks import position
from vincent.model.errors import ConflictError
from vincent.model.reasons import Reason
from vincent.model.records import StepRun
from vincent.model.rules import max_bytes
from vincent.model.states import Action, RunState, State
from vincent.model.task import Task
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.store import step_runs, tasks, visits
from vincent.store.database import Reader, Transaction
from vincent.workflow.machines import edge


@dataclass(frozen=True)
class AboutRun:
    """The body of an action that may name the gate or the block that it is meant for."""

    run_id: int | None = None

    def require_current(self, db: Reader, task_id: int, action: Action) -> None:
        task = tasks.allowing(db, task_id, action)
        if self.run_id not in (None, current := step_runs.waiting_id(db, task.id)):
            raise ConflictError(
                f"task {task.id} waits at step run {current}, not at {self.run_id}. "
                f"Read `vincent task show {task.id}`, then decide again",
                reason="stale_run",
                run_id=current,
            )


@dataclass(frozen=True)
class Decision(AboutRun):
    comment: Annotated[str, max_bytes(64 * KIB)] = ""


@dataclass(frozen=True)
class Approval(Decision):
    expected_tree: ExpectedTree = None


def approve(target: Target, decision: Approval) -> None:
    target.require_tree(decision.expected_tree)
    with target.store.write() as tx:
        decision.require_current(tx, target.task.id, Action.APPROVE)
        close_gate(tx, target.task, RunState.APPROVED, decision.comment)
        tasks.move(tx, target.task.id, Action.APPROVE, **onward(tx, target))


def reject(target: Target, decision: Decision) -> None:
    workflow = target.workflow()
    with target.store.write() as tx:
        decision.require_current(tx, target.task.id, Action.REJECT)
        run = close_gate(tx, target.task, RunState.REJECTED, decision.comment)
        state = position.step_at(tx, target.task, workflow)
        if state and edge(state, "rejected"):
            tasks.move(tx, target.task.id, Action.REJECT, State.QUEUED)
            return
        why = f": {one_line(decision.comment, 1000)}" if decision.comment.strip() else ""
        blocked = Blocked(Reason.REJECTED, f"The gate {run.step_id!r} was rejected{why}", run.id)
        blocked.record(tx, target.task, Action.REJECT)


def onward(db: Reader, target: Target) -> dict[str, object]:
    """The columns that put the task past its current step.

    In a follow-up or a machine none change, since rows alone say where it is.
    """
    task = target.task
    if task.follow_up or visits.open_at(db, task.id, task.progress.current_step):
        return {}
    return position.at(target.workflow(), task.progress.current_step + 1, target.services.config())


def close_gate(tx: Transaction, task: Task, state: RunState, comment: str) -> StepRun:
    (gate,) = step_runs.still_open(tx, task.id)
    rejected = state is RunState.REJECTED
    said = {"result": comment, "result_summary": comment} if comment else {}
    reason = Reason.REJECTED if rejected else None
    return step_runs.finish(tx, task, gate.id, state, passed=not rejected, failure_reason=reason, **said)
