"""One task as the API shows it: on its own, and in detail with its attempts and its workflow's steps."""

from vincent.engine.tasks import position
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.replies import without_empty
from vincent.model.replies.tasks import Details, StepOutline, TaskDetail, TaskReply
from vincent.model.states import State
from vincent.model.task import Task
from vincent.settings.paths import Paths
from vincent.store import comparisons, documents, queue, steers, tasks
from vincent.store.database import Reader
from vincent.workflow.loading import from_snapshot
from vincent.workflow.schema import Step


def single(db: Reader, paths: Paths, task: Task) -> TaskReply:
    """A task on its own, which unlike a row of a list says which run a person's decision is about."""
    shown = documents.task(db, paths, task.id)
    if (run_id := position.waiting_run_id(db, task)) is not None:
        shown["run_id"] = run_id
    return shown


def detail(db: Reader, paths: Paths, task: Task) -> TaskDetail:
    snapshot = tasks.snapshot(db, task.id)
    outline, blocked_step = _outlines(db, task, snapshot)
    shown: Details = {
        "workflow_snapshot": snapshot,
        "steps": documents.step_runs(db, paths, task.id),
        "workflow_steps": outline,
    }
    if children := documents.children(db, task.id):
        shown["children"] = children
    if after := queue.dependencies(db, task.id):
        shown["after"] = list(after)
    if comparison := comparisons.latest(db, task.id):
        shown["comparison"] = shapes.to_data(comparison, defaults=True)
    if pending := steers.pending(db, task.id):
        shown["pending_steers"] = list(pending.values())
    if blocked_step:
        shown["blocked_step"] = blocked_step
    return {**single(db, paths, task), **shown}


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
