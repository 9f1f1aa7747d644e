"""One task as the API shows it in detail, with its attempts and its workflow's steps."""

import json

from vincent.engine.tasks import lanes, position
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.reasons import QueuedReason
from vincent.model.records import SteerKind
from vincent.model.replies import without_empty
from vincent.model.replies.tasks import Details, StepOutline, TaskDetail
from vincent.model.states import SETTLED, WAITS_FOR_PERSON, State
from vincent.model.task import Task
from vincent.settings.paths import Paths
from vincent.store import (
    attachments,
    comparisons,
    documents,
    events,
    queue,
    steers,
    step_runs,
    tasks,
    visits,
    waits,
)
from vincent.store.database import Reader
from vincent.workflow.loading import from_snapshot
from vincent.workflow.schema import Step

_SHOWN_VISITS = 100  # A machine may run for years, and clients read the detail after each event.


def detail(db: Reader, paths: Paths, task: Task) -> TaskDetail:
    snapshot = tasks.snapshot(db, task.id)
    outline, blocked_step = _outlines(db, task, snapshot)
    left_out = max(visit.number - _SHOWN_VISITS, 0) if (visit := visits.latest(db, task.id)) else 0
    shown: Details = {
        "workflow_snapshot": snapshot,
        "steps": documents.step_runs(db, paths, task.id, after_visit=left_out),
        "proof_steps": documents.step_runs(db, paths, task.id, of_proofs=True, after_visit=left_out),
        "workflow_steps": outline,
    }
    if visit:
        shown["has_machine"] = True
    if left_out:
        shown["visits_left_out"] = left_out
    if pokes := waits.kept_pokes(db, task.id):
        shown["kept_pokes"] = pokes
    if children := documents.children(db, task.id):
        shown["children"] = children
        if alone := lanes.fates(db, task):
            shown["lanes_alone"] = alone
    if comparison := comparisons.latest(db, task.id):
        shown["comparison"] = shapes.to_data(comparison, defaults=True)
    if pending := steers.of_task(db, task.id, SteerKind.STEER, SteerKind.REVISION):
        shown["pending_steers"] = [it.text for it in pending]
    if said := step_runs.last_message(db, task.id):
        shown["last_message"] = said
    if files := attachments.of_task(db, task.id):
        shown["attachments"] = [{"name": it.name, "bytes": it.bytes} for it in files]
    if task.state in SETTLED and (last := events.latest(db, task.id)) and last.type == "task.tidied":
        shown["tidied"] = json.loads(last.payload)
    if others := _dependencies(db, task):
        shown["dependencies"] = [{"id": it.id, "state": it.state} for it in others]
    if holder := _held_up_by(db, task):
        shown["held_up_by"] = {"id": holder.id, "state": holder.state}
    if blocked_step:
        shown["blocked_step"] = blocked_step
    return {**documents.task(db, paths, task.id), **shown}


def _dependencies(db: Reader, task: Task) -> list[Task]:
    return list(filter(None, queue.dependencies(db, task.id).values()))


def _held_up_by(db: Reader, task: Task) -> Task | None:
    """A task or a lane that needs a person before this one can start."""
    chain, seen = [task], set()
    while chain:
        if (waiter := chain.pop()).waiting.reason is not QueuedReason.DEPENDENCY or waiter.id in seen:
            continue
        seen.add(waiter.id)
        for other in (it for it in _dependencies(db, waiter) if it.state not in SETTLED):
            for it in (other, *tasks.descendants(db, other.id)):
                if it.state in WAITS_FOR_PERSON:
                    return it
            chain.append(other)
    return None


def _outlines(db: Reader, task: Task, snapshot: str) -> tuple[list[StepOutline], StepOutline | None]:
    """Outlines the workflow's steps, and the one that blocks. A snapshot that no longer loads has none."""
    try:
        workflow = from_snapshot(snapshot)
    except ReasonedError:
        return [], None
    outline = [_outline(index, step) for index, step in enumerate(workflow.steps)]
    if task.state is State.BLOCKED and not task.follow_up:
        blocked = position.blocked_step(db, task, workflow)
        return outline, _outline(task.progress.current_step, blocked) if blocked else None
    return outline, None


def _outline(index: int, step: Step) -> StepOutline:
    outline: StepOutline = {
        "index": index,
        "id": step.id,
        "type": step.kind,
        "prompt": getattr(step, "prompt", ""),
        "run": getattr(step, "run", ""),
        "instructions": getattr(step, "instructions", ""),
        "resolved_from": [inclusion.workflow for inclusion in step.included],
    }
    return without_empty(outline, "prompt", "run", "instructions", "resolved_from")
