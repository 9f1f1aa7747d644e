"""The ways in which a running task gives up its slot. A step raises one, and its thread records it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from vincent.model.block_advice import block_message
from vincent.model.errors import ReasonedError
from vincent.model.reasons import WAITS_TO_LAND, QueuedReason, Reason
from vincent.model.states import Action, Move, State
from vincent.model.task import Task
from vincent.model.text import sentence
from vincent.store import events, merge_queue, steers, step_runs, tasks
from vincent.store.database import Transaction


class Halt(Exception):
    def record(self, tx: Transaction, task: Task) -> None:
        raise NotImplementedError


@dataclass
class Requeue(Halt):
    """The task goes on later from the same place, or pauses there if that was asked for."""

    reason: QueuedReason | None = None
    until: float | None = None
    waits_for: str | None = None  # In words.

    def record(self, tx: Transaction, task: Task) -> None:
        if task.progress.pause_requested:
            tasks.move(tx, task.id, Move.REQUEUE, State.PAUSED)
        elif self.reason in WAITS_TO_LAND and steers.revisions(tx, task.id):
            merge_queue.leave(tx, task)  # Changes were asked for a moment ago, and they come first.
            tasks.move(tx, task.id, Move.REQUEUE)
        else:
            waiting = {
                "queued_reason": self.reason,
                "admit_not_before": self.until,
                "waits_for": self.waits_for,
            }
            tasks.move(tx, task.id, Move.REQUEUE, **waiting)


@dataclass
class Blocked(Halt):
    """Stops the task until a person mends the cause."""

    reason: Reason
    cause: str
    run_id: int | None = None

    @classmethod
    def by(cls, error: ReasonedError) -> Self:
        cause = str(error).encode(errors="replace").decode()
        return cls(error.reason, cause[:1].upper() + cause[1:])

    def record(self, tx: Transaction, task: Task, trigger: Action | Move = Move.BLOCK) -> None:
        step_type = step_runs.get(tx, task.id, self.run_id).step_type if self.run_id else ""
        step_type = "revision" if task.progress.revising else step_type
        cause = self.cause
        if (self.reason, step_type) == (Reason.CHECK_FAILED, "merge") and _has_newer_base(tx, task.id):
            newer = f"A newer {task.branch.merge_into} had come in, and was checked with the work"
            cause = f"{sentence(cause)} {newer}"
        message = block_message(task.id, task.project_id, self.reason, cause, step_type)
        columns = {"block_reason": self.reason, "block_message": message, "blocked_run_id": self.run_id}
        tasks.move(tx, task.id, trigger, **columns, repair=None)
        # A spent budget is no fault of this try, and starting it anew would pay for it twice.
        lost = task.lane and task.lane.expendable and self.reason is not Reason.COST_LIMIT
        stranded = task.lane and self.reason is Reason.DEPENDENCY_FAILED  # Its parent's retry starts both.
        if (lost or stranded or task.only_proves) and not task.follow_up:
            tasks.move(tx, task.id, Action.CANCEL)


def _has_newer_base(tx: Transaction, task_id: int) -> bool:
    """Whether the task's branch holds commits of its base that it did not start with."""
    base = tasks.get(tx, task_id).branch.base
    return base is not None and base.current.history != base.intakes[0].history


class Repaired(Halt):
    """Returns a task to the block that it came from, once its repair has run."""

    def record(self, tx: Transaction, task: Task) -> None:
        assert task.repair
        reason, message = task.repair.block_reason, task.repair.block_message
        tasks.move(tx, task.id, Move.BLOCK, block_reason=reason, block_message=message, repair=None)


@dataclass
class Gate(Halt):
    """Stops the task until a person approves, rejects or skips the step."""

    row: Mapping[str, object] = field(default_factory=dict)

    def record(self, tx: Transaction, task: Task) -> None:
        if steers.revisions(tx, task.id):  # They came a moment ago, and an agent runs for them first.
            Requeue().record(tx, task)
            return
        run = step_runs.start(tx, task, **self.row)
        tasks.move(tx, task.id, Move.OPEN_GATE)
        payload: dict[str, object] = {"step_id": run.step_id, "step_index": run.step_index, "run_id": run.id}
        events.append_for(tx, task, "gate.waiting", payload)


class AwaitLanes(Halt):
    """Gives up the slot until the task's lanes have finished."""

    def record(self, tx: Transaction, task: Task) -> None:
        tasks.move(tx, task.id, Move.AWAIT_LANES)


class Finished(Halt):
    """Ends the task's workflow, or its follow-up."""

    def record(self, tx: Transaction, task: Task) -> None:
        if steers.revisions(tx, task.id):
            Requeue().record(tx, task)
            return
        back = task.follow_up
        state, step = (
            (back.returns_to, back.returns_to_step) if back else (State.DONE, task.progress.step_total)
        )
        tidying = {"to_archive": back.archives} if back else {}
        tasks.move(tx, task.id, Move.FINISH, state, current_step=step, step_name="", **tidying)
        if task.ask:
            tasks.move(tx, task.id, Action.ARCHIVE)
