"""A person's verdict at a gate."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine import cursor
from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.halts import Blocked
from vincent.model.reasons import Reason
from vincent.model.records import StepRun, Task
from vincent.model.rules import max_bytes
from vincent.model.states import Action, RunState
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.store import step_runs, tasks
from vincent.store.database import Transaction


@dataclass(frozen=True)
class Verdict:
    comment: Annotated[str, max_bytes(64 * KIB)] = ""


def approve(subject: Subject, verdict: Verdict) -> Extras:
    position = onward(subject)
    with subject.services.store.write() as tx:
        close_gate(tx, subject.task, RunState.APPROVED, verdict.comment)
        tasks.move(tx, subject.task.id, Action.APPROVE, **position)
    return None


def reject(subject: Subject, verdict: Verdict) -> Extras:
    with subject.services.store.write() as tx:
        run = close_gate(tx, subject.task, RunState.REJECTED, verdict.comment)
        why = f": {one_line(verdict.comment, 1000)}" if verdict.comment.strip() else ""
        blocked = Blocked(Reason.REJECTED, f"The gate {run.step_id!r} was rejected{why}", run.id)
        blocked.record(tx, subject.task, Action.REJECT)
    return None


def onward(subject: Subject) -> dict[str, object]:
    """The cursor past the current step. A follow-up's does not move: its rows alone say where it is."""
    task = subject.task
    return (
        {}
        if task.follow_up
        else cursor.at(subject.workflow(), task.current_step + 1, subject.services.config())
    )


def close_gate(tx: Transaction, task: Task, state: RunState, comment: str) -> StepRun:
    (gate,) = step_runs.still_open(tx, task.id)
    rejected = state is RunState.REJECTED
    said = {"result": comment, "result_summary": comment} if comment else {}
    reason = Reason.REJECTED if rejected else None
    return step_runs.finish(tx, task, gate.id, state, passed=not rejected, failure_reason=reason, **said)
