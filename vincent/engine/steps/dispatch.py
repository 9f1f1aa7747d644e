"""Runs a step of any type, unless its rows say that it has passed."""

from functools import singledispatch

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import admits
from vincent.engine.halts import Blocked
from vincent.engine.tasks.history import Place
from vincent.model.reasons import Reason
from vincent.model.states import RunState
from vincent.process.interrupt import Clock
from vincent.workflow.context import Iteration
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import BaseStep, FanOutStep, GroupStep, LoopStep
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import items


@singledispatch
def perform(step: BaseStep, job: Job, place: Place) -> None:
    """Runs a step until it has passed, or else raises a Halt. Each type of step registers its own."""
    raise NotImplementedError(f"a {step.kind} step cannot run")


def run_step(step: BaseStep, job: Job, place: Place) -> bool:
    """Runs a step unless it has passed. Gives False if it stops the steps after it, as a condition can."""
    if not job.history.passed(step, place):
        perform(with_defaults(step, job.workflow), job, place)
    job.history.pass_group(step)
    row = job.history.passed(step, place)
    return row is None or row.state is not RunState.STOPPED


def run_members(group: GroupStep, job: Job, place: Place) -> BaseStep | None:
    """Runs the steps in order. Gives the one that stopped the rest, if one did."""
    return next((member for member in group.steps if not run_step(member, job, place)), None)


def items_of(step: LoopStep | FanOutStep, job: Job, place: Place) -> list[str]:
    context = {**job.context(step, place), "steps": job.history.whole_results()}
    try:
        return items(step.for_each or (), context)
    except TemplateError as error:
        raise Blocked(
            Reason.TEMPLATE_ERROR, f"The for_each of {step.kind} {step.id!r} failed: {error}"
        ) from error


def enter_group(group: GroupStep, job: Job, place: Place) -> Place | None:
    """The place of the group's members, or None if its guard skips it. One that has begun goes on."""
    firsts = (Place(place.index), Place(place.index, loop=Iteration(1)))
    begun = any(job.history.runs(member, first) for member in group.steps for first in firsts)
    if not begun and not admits(job, group, place):
        return None
    # A loop gives up its slot for a backoff or a pause, and comes back to the time that it had left.
    floor = job.task.progress.retry_floor
    spent = job.history.time_spent(group, place.index, floor) if group.kind == "loop" else 0
    clock = Clock(group.timeout - spent) if group.timeout else None
    return Place(place.index, group, clock, aside=place.aside)
