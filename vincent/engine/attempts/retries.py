"""Decides whether a step runs at all, and how many attempts it gets."""

import time
from collections.abc import Iterator

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked, Requeue
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place, failure_row
from vincent.model.reasons import RETRYABLE, QueuedReason, Reason
from vincent.model.records import StepRun
from vincent.model.states import RunState
from vincent.model.text import abridged
from vincent.model.units import Duration
from vincent.workflow.schema import BaseStep, BreakStep, ConditionStep
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import holds

_USUAL_RETRIES = 1


def attempts(job: Job, step: BaseStep, place: Place, *, guarded: bool = True) -> Iterator[Attempt]:
    """Yields attempts, for the caller to open, until the step has passed. Raises Blocked if it never will."""
    max_retries: int | None = getattr(step, "max_retries", 0)
    allowed = 1 + (_USUAL_RETRIES if max_retries is None else max_retries)
    tried = False
    while not job.history.passed(step, place):
        failures = job.history.failures(step, place, job.task.progress.retry_floor)
        by_hand = _tries_since_finished_by_hand(job, step)
        spent = len(failures) >= allowed or (by_hand and failures[-1:] == by_hand)
        if failures and (spent or failures[-1].failure_reason not in RETRYABLE):
            raise _blocked(failures[-1], len(failures))
        if tried and (backoff := getattr(step, "retry_backoff", None)):
            _back_off(job, place, backoff)
        if admits(job, step, place, guarded=guarded):
            tried = True
            stands_on = "finished by hand" if by_hand == [] else _mending_revision(job, step, place)
            yield Attempt(job, step, place, by_hand == [] or len(failures) + 1 >= allowed, stands_on)


def _tries_since_finished_by_hand(job: Job, step: BaseStep) -> list[StepRun] | None:
    """The step's attempts since a person said that they had finished it. None if nobody has."""
    said = job.task.progress.by_hand
    return job.history.ended_after(step.id, said.after_run_id) if said and step.id in said.step_ids else None


def _mending_revision(job: Job, step: BaseStep, place: Place) -> str | None:
    """What the agent said, if the step last failed by its check alone and a revision has passed since."""
    last = next(reversed(job.history.failures(step, place)), None)
    if not last or position.is_revision(last) or last.failure_reason is not Reason.CHECK_FAILED:
        return None
    later = job.history.ended_after(position.REPAIR, last.id)
    return next((it.result for it in reversed(later) if it.passed and position.is_revision(it)), None)


def admits(job: Job, step: BaseStep, place: Place, *, guarded: bool = True) -> bool:
    """Whether the step may start now. A false guard leaves a skipped row."""
    job.stop_if_asked()
    if place.group and place.group_clock and place.group_clock.remaining() <= 0:
        raise Blocked(Reason.TIMEOUT, group_overran(place))
    # The `if` of a condition or a break is what that step decides, and no guard.
    own = None if isinstance(step, ConditionStep | BreakStep) else step.if_
    guards = (*(inclusion.if_ for inclusion in step.included), own) if guarded else ()
    if all(decide(job, step, place, guard) for guard in guards if guard):
        return True
    job.record(step, place, RunState.SKIPPED, skip_reason="condition")
    return False


def decide(job: Job, step: BaseStep, place: Place, guard: str) -> bool:
    """Whether a guard holds. Blocks the task if it is neither true nor false."""
    try:
        return holds(guard, job.context(step, place))
    except TemplateError as error:
        message = f"its `if` cannot be decided: {error}"
    job.record(step, place, RunState.FAILED, **failure_row(Reason.CONDITION_ERROR, message))
    raise _blocked(job.history.runs(step, place)[-1], 1)


def group_overran(place: Place) -> str:
    assert place.group
    return f"the {place.group.kind} step {place.group.id!r} ran past its timeout of {place.group.timeout}"


def _blocked(run: StepRun, failures: int) -> Blocked:
    assert run.failure_reason
    times = f" {failures} times" if failures > 1 else ""
    cause = abridged(run.failure_message or run.failure_reason, 1000)
    name = run.step_name if position.is_revision(run) else run.step_id.removeprefix("__")
    return Blocked(run.failure_reason, f"Step {name!r} failed{times}: {cause}", run.id)


def _back_off(job: Job, place: Place, backoff: Duration) -> None:
    if place.group and place.group.kind == "parallel":
        job.interrupt.sleep(backoff)  # Its siblings still need the slot.
    else:
        raise Requeue(QueuedReason.RETRY_BACKOFF, time.time() + backoff)
