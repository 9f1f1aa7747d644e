"""Opens a gate. Its row stays open until a person approves, rejects or skips it."""

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.halts import Gate
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks.history import Place, row_for
from vincent.workflow.schema import ManualStep
from vincent.workflow.templates.errors import TemplateError


@perform.register
def _perform(step: ManualStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        try:
            instructions = attempt.render(step.instructions)
        except TemplateError as error:
            attempt.fail(error)
        else:
            raise Gate(row_for(step, place, attempt.number) | {"result_summary": instructions})
