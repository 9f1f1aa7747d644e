"""A shell command, then its check."""

from vincent.engine import shell
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts
from vincent.engine.steps.dispatch import perform
from vincent.workflow.schema import CommandStep


@perform.register
def _perform(step: CommandStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            command, check = shell.script(attempt, step, step.run), shell.check_script(attempt, step)
            shell.run_command(attempt, step, command)
            shell.run_check(attempt, step, check)
