"""Records a message as an event, which the notifiers send on."""

import json

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks.history import Place
from vincent.model.states import RunState
from vincent.model.text import abridged
from vincent.store import events
from vincent.workflow.schema import NotifyStep
from vincent.workflow.templates.errors import TemplateError

_LONGEST = 4000


@perform.register
def _perform(step: NotifyStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        try:
            message = abridged(attempt.render(step.message).strip(), _LONGEST)
        except TemplateError as error:
            attempt.fail(error)
            continue
        said = {"result": message, "result_summary": message, "output": json.dumps({"level": step.level})}
        with job.recording(step, place, RunState.SUCCEEDED, **said) as tx:
            payload: dict[str, object] = {"step_id": step.id, "message": message, "level": step.level}
            events.append_for(tx, job.task, "task.notified", payload)
