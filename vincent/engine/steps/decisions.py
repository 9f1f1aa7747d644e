"""Runs `condition` and `break`, which stop the steps after them: one when false, the other when true."""

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts, decide
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks.history import Place
from vincent.model.states import RunState
from vincent.workflow.schema import BreakStep, ConditionStep


@perform.register
def _perform(step: ConditionStep | BreakStep, job: Job, place: Place) -> None:
    for _ in attempts(job, step, place):
        verdict = decide(job, step, place, step.if_ or "")
        stops = verdict == isinstance(step, BreakStep)
        result = str(verdict).lower()
        state = RunState.STOPPED if stops else RunState.SUCCEEDED
        job.record(step, place, state, result=result, result_summary=result)
