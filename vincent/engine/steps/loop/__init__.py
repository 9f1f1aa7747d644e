"""Repeats a body of steps. Each admission walks it from the start, and passes over what has been done."""

from collections.abc import Iterator
from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked
from vincent.engine.steps.dispatch import enter_group, items_of, perform, run_members
from vincent.engine.steps.loop import improving
from vincent.engine.tasks.history import Place
from vincent.model.reasons import Reason
from vincent.model.states import RunState
from vincent.workflow.context import Iteration
from vincent.workflow.resolution import loop_ceiling
from vincent.workflow.schema import BreakStep, ConditionStep, LoopStep


@perform.register
def _perform(step: LoopStep, job: Job, place: Place) -> None:
    if (inside := enter_group(step, job, place)) is None:
        return
    passes = (replace(inside, loop=it) for it in _iterations(step, job, place))
    if step.metric:
        improving.Improving(step, step.metric, job, place).run(passes)
        return
    for here in passes:
        if here.loop.last and _retried_when_exhausted(step, job, here):
            here = replace(here, since=job.task.progress.retry_floor)
        if isinstance(run_members(step, job, here), BreakStep):
            return
        if here.loop.last and step.on_exhausted == "block":
            cause = f"The loop {step.id!r} made all {here.loop.index} of its passes without a break"
            raise Blocked(Reason.LOOP_LIMIT, cause)


def _iterations(step: LoopStep, job: Job, place: Place) -> Iterator[Iteration]:
    ceiling = loop_ceiling(step, job.services.config())
    items = None if step.for_each is None else items_of(step, job, place)
    if items and len(items) > ceiling:
        cause = f"The loop {step.id!r} has {len(items)} items, and its max_iterations is {ceiling}"
        raise Blocked(Reason.LOOP_LIMIT, cause)
    passes = step.count or (ceiling if items is None else len(items))
    for index in range(1, passes + 1):
        yield Iteration(index, items[index - 1] if items else "", index == 1, index == passes)


def _retried_when_exhausted(step: LoopStep, job: Job, last: Place) -> bool:
    """Whether a person has retried the loop after its last pass.

    That pass then runs again, to see whether a repair has worked.
    """
    return step.on_exhausted == "block" and any(
        run.passed
        and run.id <= job.task.progress.retry_floor
        and (
            member is step.steps[-1] or (isinstance(member, ConditionStep) and run.state is RunState.STOPPED)
        )
        for member in step.steps
        for run in job.history.runs(member, last)
    )
