"""Ends a task's wait. A poke that comes before the wait is kept for it."""

import json
from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Extras, Target
from vincent.model.advice import instead
from vincent.model.errors import ConflictError
from vincent.model.reasons import QueuedReason
from vincent.model.rules import Rule, max_bytes
from vincent.model.states import SETTLED
from vincent.model.task import Task
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.store import events, tasks, waits
from vincent.store.database import Reader
from vincent.workflow.schema import WaitStep, Workflow, walk

_MOST_KEPT = 1000
_SMALL = Rule(lambda data: len(_as_json(data).encode()) <= 64 * KIB, f"must be at most {64 * KIB} bytes")


@dataclass(frozen=True)
class PokeRequest:
    message: Annotated[str, max_bytes(64 * KIB)] = ""
    data: Annotated[object, _SMALL] = None
    request_id: Annotated[str, max_bytes(255)] = ""  # A second poke with the same one changes nothing.


def poke(target: Target, request: PokeRequest) -> Extras:
    workflow = target.workflow()
    with target.store.write() as tx:
        task = tasks.get(tx, target.task.id)
        if request.request_id and waits.poke_with(tx, task.id, request.request_id):
            return {"poke": "repeated"}
        _require_a_wait(tx, task, workflow)
        data = None if request.data is None else _as_json(request.data)
        waits.add_poke(tx, task.id, request.message, data, request.request_id or None)
        events.append_for(tx, task, "task.poked", {"summary": one_line(request.message, 200)})
        if task.waiting.reason is not QueuedReason.WAITING:
            return {"poke": "kept"}
        tasks.end_wait(tx, task)
    return {"poke": "woke"}


def _require_a_wait(db: Reader, task: Task, workflow: Workflow) -> None:
    """Refuses a poke that nothing would ever read."""
    if task.state in SETTLED:
        advice = instead("poke", task.id, task.state)
        raise ConflictError(f"cannot poke task {task.id}: it is {task.state}. {advice}", state=task.state)
    ahead = workflow.steps if task.follow_up else workflow.steps[task.progress.current_step :]
    if not any(isinstance(step, WaitStep) for step in walk(ahead)):
        way = f"`vincent task revise {task.id} TEXT` reaches its agent"
        raise ConflictError(f"task {task.id} has no wait step ahead of it; {way}", reason="no_wait")
    if waits.kept_pokes(db, task.id) >= _MOST_KEPT:
        problem = f"task {task.id} has {_MOST_KEPT} pokes that no wait has taken yet"
        raise ConflictError(
            f"{problem}; `vincent task show {task.id}` says what holds it", reason="too_many_pokes"
        )


def _as_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
