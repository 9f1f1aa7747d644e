"""A shell command, then its check."""

from contextlib import nullcontext

from vincent.engine import shell
from vincent.engine.evidence import verification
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
            command, check = shell.command_of(attempt, step), shell.check_of(attempt, step)
            with verification.recorded(attempt, command, "run") if step.verify else nullcontext():
                shell.run_command(attempt, command)
            shell.run_check(attempt, check)
