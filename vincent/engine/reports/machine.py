"""Where a task's machine stands, and how it got there."""

from vincent.engine.tasks import position
from vincent.model.automation import Visit
from vincent.model.errors import NotFoundError
from vincent.model.replies.automation import (
    MachineEnd,
    MachineSnapshot,
    MachineSpend,
    MachineState,
    MachineTransition,
)
from vincent.model.states import HOLDS_SLOT, RunState, State
from vincent.model.task import Task
from vincent.store import step_runs, tasks, visits
from vincent.store.database import Reader
from vincent.workflow import machines
from vincent.workflow.loading import from_snapshot
from vincent.workflow.schema import MachineStep, Step, walk

_NOTIFICATIONS = 50


def snapshot(db: Reader, task: Task, step_id: str, limit: int) -> MachineSnapshot:
    """The machine with this id. Without one, the last that the task has entered, or else its first."""
    index, machine = _chosen(db, task, step_id)
    entered = {it.id: visits.latest_to(db, task.id, index, machine.id, it.id) for it in machine.states}
    last = max(filter(None, entered.values()), key=lambda it: it.number, default=None)
    current, ended = last.state if last else machine.initial, _ended(db, task, index, machine, last)
    inside = {it.id for it in walk(machine.states)}
    left = visits.transitions(db, task.id, last, limit) if last else []
    return {
        "task_id": task.id,
        "machine": machine.id,
        "initial": machine.initial,
        "current": current,
        "states": [_state(it, it.id == current, entered[it.id] is not None) for it in machine.states],
        "transitions": [_transition(it) for it in left],
        "transition_count": last.seq if last else 0,
        "max_transitions": machine.max_transitions,
        "ended": ended,
        "notifications": [
            {"ts": ts, "state": state, "message": message, "level": level}
            for ts, state, message, level in step_runs.notifications(db, task.id, _NOTIFICATIONS)
            if state in inside
        ],
        "spend": _spend(db, task, index, last),
    }


def _chosen(db: Reader, task: Task, step_id: str) -> tuple[int, MachineStep]:
    own = enumerate(from_snapshot(tasks.snapshot(db, task.id)).steps)
    later = position.workflow_of(db, task).steps if task.follow_up else ()
    steps = (*own, *((task.progress.current_step, it) for it in later))
    found = [(index, it) for index, it in steps if isinstance(it, MachineStep) and step_id in ("", it.id)]
    if not found:
        named = f" {step_id[:200]!r}" if step_id else ""
        raise NotFoundError(
            f"task {task.id} has no machine{named}; `vincent task show {task.id}` lists its steps"
        )
    last = visits.latest(db, task.id)
    return next(
        (it for it in found if last and (it[0], it[1].id) == (last.step_index, last.machine)), found[0]
    )


def _state(state: Step, is_current: bool, is_visited: bool) -> MachineState:
    return {
        "name": state.id,
        "kind": state.kind,
        "is_current": is_current,
        "is_visited": is_visited,
        "mark": "▶" if is_current else "·" if is_visited else " ",
        "edges": [{"label": label, "goto": goto} for label, goto in machines.edges(state)],
    }


def _transition(visit: Visit) -> MachineTransition:
    assert visit.label
    assert visit.goto
    line = f"{visit.state} --{visit.label}--> {visit.goto}" + (f" ({visit.detail})" if visit.detail else "")
    return {
        "seq": visit.seq + 1,
        "state": visit.state,
        "label": visit.label,
        "goto": visit.goto,
        "detail": visit.detail,
        "line": line,
    }


def _ended(db: Reader, task: Task, index: int, machine: MachineStep, last: Visit | None) -> MachineEnd | None:
    """How the machine has ended. A block that a person has since retried is no end."""
    state, count = (last.state, last.seq) if last else (machine.initial, 0)
    rows = [it for it in step_runs.of_task(db, task.id) if (it.step_index, it.step_id) == (index, machine.id)]
    if rows and rows[-1].state is RunState.SUCCEEDED:
        return {"status": "ok", "reason": last.detail if last else "", "state": state, "transitions": count}
    if rows and rows[-1].passed:
        return {"status": "stopped", "reason": rows[-1].state.value, "state": state, "transitions": count}
    if rows and rows[-1].id > task.progress.retry_floor:
        reason = (last and last.detail) or rows[-1].failure_message or ""
        return {"status": "failed", "reason": reason, "state": state, "transitions": count}
    if task.ended_as is State.ABORTED and index < task.progress.step_total:
        return {"status": "stopped", "reason": "canceled", "state": state, "transitions": count}
    return None


def _spend(db: Reader, task: Task, index: int, last: Visit | None) -> MachineSpend:
    used, is_partial = step_runs.used_in_visits(db, task.id, index)
    at_work = task.state in HOLDS_SLOT and any(
        it.agent and it.visit for it in step_runs.still_open(db, task.id)
    )
    return {
        "cost_usd": used.cost_usd and round(used.cost_usd, 9),
        "usd_partial": is_partial,
        "text": f"${used.cost_usd or 0:.2f}{'+' * is_partial}",
        "input_tokens": used.input_tokens,
        "output_tokens": used.output_tokens,
        "in_flight_state": last.state if last and last.label is None and at_work else None,
    }
