"""Gives a lane, before its first step, the work of the lanes that it needs."""

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.steps import conflicts
from vincent.engine.steps.fan_out import joining
from vincent.engine.tasks import lanes, position
from vincent.engine.tasks.history import Place
from vincent.store import queue
from vincent.workflow.schema import AgentStep


def take_in(job: Job) -> None:
    """Merges the needed lanes. The result is the commit where its own work starts, then their tips."""
    task = job.task
    if not task.lands_with_parent or task.follow_up:
        return
    with job.store.read() as db:
        needed = [it for it in queue.dependencies(db, task.id).values() if it and it.lands_with_parent]
    if not needed:
        return
    for attempt in attempts(job, position.needs_step(), Place(0, aside=True)):
        with attempt.opened():
            merger = conflicts.Merger(attempt, task.settings.commit_message, _resolver(job))
            merger.commit_pending(f"{task.title}\n\nBefore its lanes merge.")
            tips = [(lane, joining.tip_of(job, lane)) for lane in joining.in_order(job, needed)]
            for lane, tip in tips:
                joining.merge(attempt, merger, lane, tip)
            attempt.outcome.result = "\n".join([job.workspace.head(), *(tip for _, tip in tips if tip)])
            attempt.outcome.summary = f"starts from {', '.join(lane.lane_id for lane, _ in tips)}"


def _resolver(job: Job) -> AgentStep | None:
    """The agent that resolves the conflicts of the lane's fan-out."""
    assert job.task.lane
    with job.store.read() as db:
        step = lanes.fan_out_of(db, job.task.lane)
    return step.merge.agent if step else None
