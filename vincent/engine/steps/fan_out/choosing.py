"""Decides which lanes a fan-out starts."""

from collections.abc import Sequence
from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import decide
from vincent.engine.halts import Blocked
from vincent.engine.steps.dispatch import items_of
from vincent.engine.tasks.history import Place
from vincent.engine.tasks.lanes import DueLane
from vincent.model.reasons import Reason
from vincent.model.task import Task
from vincent.store import projects, tasks
from vincent.workflow.context import LaneFacts
from vincent.workflow.schema import FanOutStep, Lane
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template


def due(step: FanOutStep, job: Job, place: Place, lanes: Sequence[Task]) -> list[DueLane]:
    """The lanes to start: at first those that their guards select, and on a retry those that failed."""
    return _again(step, job, place, lanes) if lanes else _at_first(step, job, place)


def _at_first(step: FanOutStep, job: Job, place: Place) -> list[DueLane]:
    written = [(lane, LaneFacts(lane.id, number)) for number, lane in enumerate(step.lanes, 1)]
    if step.lane:
        items = items_of(step, job, place)
        _require_room(step, job, len(items))
        written = [(step.lane, LaneFacts(f"{step.lane.id}-{n}", n, item)) for n, item in enumerate(items, 1)]
    chosen = []
    for lane, facts in written:
        there = replace(place, lane=facts)
        if not lane.if_ or decide(job, step, there, lane.if_):
            chosen.append(DueLane(lane, facts, _project(step, lane, job, there)))
    return chosen


def _again(step: FanOutStep, job: Job, place: Place, lanes: Sequence[Task]) -> list[DueLane]:
    failures = (run for run in job.history.failures(step, place) if run.failure_reason is Reason.LANE_FAILED)
    reported = {task_id for run in failures for task_id in run.result.split()}
    chosen = []
    for task in lanes:
        # A person may have reopened one since, and seen it through.
        if task.lane and str(task.id) in reported and (step.merge.strategy == "rank" or not task.succeeded):
            with job.store.read() as db:
                project = None if task.lane.joins else projects.get(db, task.project_id).name
            facts = LaneFacts(task.lane.id, task.lane.order + 1, task.lane.item)
            chosen.append(DueLane(step.lane or step.lanes[task.lane.order], facts, project))
    return chosen


def _project(step: FanOutStep, lane: Lane, job: Job, place: Place) -> str | None:
    try:
        return lane.project and template(lane.project).render(job.context(step, place)).strip()
    except TemplateError as error:
        raise Blocked(Reason.TEMPLATE_ERROR, f"The project of lane {lane.id!r} failed: {error}") from error


def _require_room(step: FanOutStep, job: Job, count: int) -> None:
    """Holds computed lanes to the limit on all the lanes below one task."""
    with job.store.read() as db:
        root = [job.task, *tasks.ancestors(db, job.task)][-1]
        below = tasks.descendants(db, root.id)
    others = len({(it.parent_task_id, it.lane_origin, it.lane_id) for it in below})
    if count + others > (limit := job.services.config().fan_out.max_tasks):
        beside = f", beside {others} other lanes" if others else ""
        cause = f"The fan-out {step.id!r} has {count} items{beside}, and fan_out.max_tasks is {limit}"
        raise Blocked(Reason.LOOP_LIMIT, cause)
