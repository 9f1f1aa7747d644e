"""Runs a shell command, and then the step's check."""

from contextlib import nullcontext

from vincent.engine.attempts import checkpointing, shell, typed_results, verifying
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks.history import Place
from vincent.workflow.schema import CommandStep


@perform.register
def _perform(step: CommandStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            command, check = shell.command_of(attempt, step), shell.check_of(attempt, step)
            if step.verify:
                with verifying.recorded(attempt, command, "run"):
                    shell.run_command(attempt, command)
                typed_results.read(attempt, step)
                shell.run_check(attempt, check)
            elif attempt.stands_on is not None:
                attempt.outcome.summary = attempt.stands_on
                typed_results.carry_over(attempt, step)
                shell.run_check(attempt, check)
            else:
                # A check makes it an attempt that can be undone, which must take in what the command did.
                with checkpointing.around(attempt, "attempt") if check else nullcontext() as span:
                    shell.run_command(attempt, command)
                typed_results.read(attempt, step)
                shell.run_check(attempt, check, span.after if span else None)
