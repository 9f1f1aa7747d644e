"""Repeats a body of steps. Each admission walks it from the start, and passes over what has been done."""

from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked
from vincent.engine.steps.dispatch import enter_group, perform, run_step
from vincent.engine.tasks.history import Place
from vincent.engine.tasks.position import loop_ceiling
from vincent.model.reasons import Reason
from vincent.model.states import RunState
from vincent.workflow.context import Iteration
from vincent.workflow.schema import BreakStep, ConditionStep, LoopStep
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template


@perform.register
def _perform(step: LoopStep, job: Job, place: Place) -> None:
    if (inside := enter_group(step, job, place)) is None:
        return
    items = None if step.count else _items(step, job, place)
    passes = step.count or len(items or ())
    for index in range(1, passes + 1):
        here = replace(
            inside, loop=Iteration(index, items[index - 1] if items else "", index == 1, index == passes)
        )
        if index == passes and _retried_when_exhausted(step, job, here):
            here = replace(here, since=job.task.progress.retry_floor)
        stopper = next((member for member in step.steps if not run_step(member, job, here)), None)
        if isinstance(stopper, BreakStep):
            return
    if passes and step.on_exhausted == "block":
        raise Blocked(
            Reason.LOOP_LIMIT, f"The loop {step.id!r} made all {passes} of its passes without a break"
        )


def _items(step: LoopStep, job: Job, place: Place) -> list[str]:
    context = {**job.context(step, place), "steps": job.history.whole_results()}
    entries = (step.for_each,) if isinstance(step.for_each, str) else step.for_each or ()
    try:
        text = "\n".join(template(entry).render(context, lists_as_lines=True) for entry in entries)
    except TemplateError as error:
        raise Blocked(Reason.TEMPLATE_ERROR, f"The for_each of loop {step.id!r} failed: {error}") from error
    items = [item for line in text.replace("\0", "\ufffd").split("\n") if (item := line.strip())]
    if len(items) > (ceiling := loop_ceiling(step, job.services.config())):
        cause = f"The loop {step.id!r} has {len(items)} items, and its max_iterations is {ceiling}"
        raise Blocked(Reason.LOOP_LIMIT, cause)
    return items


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
