"""Runs a step's command or its check in a shell."""

from collections.abc import Callable

from vincent.engine.attempts import verifying
from vincent.engine.attempts.attempt import SUMMARY_BYTES, Attempt
from vincent.engine.attempts.supervision import watching
from vincent.engine.attempts.variables import step_environment
from vincent.engine.evidence.invocations import check_in, prepare
from vincent.engine.recording import Recording
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.keys import Keys
from vincent.model.reasons import Reason
from vincent.model.text import last_bytes, one_line
from vincent.process.interrupt import Clock
from vincent.settings import providers
from vincent.workflow.schema import CommandStep, ProcessStep

_NOT_FOUND = 127


def command_of(attempt: Attempt, step: CommandStep) -> Invocation:
    return prepare(step.run, attempt.context, step.timeout, step.shell, step.env)


def check_of(attempt: Attempt, step: ProcessStep) -> Invocation | None:
    """The step's check, ready to run.

    It is made before the body runs, so that a mistake in it wastes no work.
    """
    return check_in(attempt.context, step)


def run_command(attempt: Attempt, command: Invocation, failure: Reason = Reason.NONZERO_EXIT) -> None:
    recording = Recording(attempt.transcript, "run")
    try:
        _run(attempt, command, recording, failure)
    finally:
        attempt.outcome.result = recording.tails["stdout"].text
        attempt.outcome.result_cut = recording.tails["stdout"].cut
        attempt.outcome.output = recording.both.text
        attempt.outcome.summary = last_bytes(attempt.outcome.output, SUMMARY_BYTES)


def run_check(
    attempt: Attempt, check: Invocation | None, before: Checkpoint | None = None, key: str = ""
) -> None:
    if check is None:
        return
    recording, outcome = Recording(attempt.transcript, "check"), attempt.outcome
    try:
        with verifying.recorded(attempt, check, "check", before, key):
            _run(attempt, check, recording, Reason.CHECK_FAILED)
    except ReasonedError:
        outcome.output = recording.both.text
        outcome.summary = last_bytes(f"{outcome.summary}\n{outcome.output}".strip("\n"), SUMMARY_BYTES)
        raise


def run_as_trial(attempt: Attempt, check: Invocation, wanted: Callable[[], bool] = lambda: True) -> None:
    """Runs a check without recording it as a verification of the task.

    `wanted` is asked whenever the task's thread is woken, and the check is stopped once it says no.
    """
    recording = Recording(attempt.transcript, "check")
    try:
        _run(attempt, check, recording, Reason.CHECK_FAILED, wanted)
    finally:
        attempt.outcome.output = recording.both.text


def _run(
    attempt: Attempt,
    invocation: Invocation,
    recording: Recording,
    failure: Reason,
    wanted: Callable[[], bool] = lambda: True,
) -> None:
    env = step_environment(attempt, invocation.env) | dict(invocation.values)
    recording.keys = Keys(env.get(it, "") for it in providers.key_variables(attempt.config))
    about = {"shell": invocation.shell, "command": invocation.text, "cwd": str(attempt.job.worktree.path)}
    values = {"variables": invocation.values} if invocation.values else {}
    attempt.transcript.note("command_started", phase=recording.phase, **about, **values)
    clock = Clock(invocation.timeout or attempt.config.defaults.command_timeout)
    with watching(attempt, invocation.argv, env, recording, clock, missing=Reason.SHELL_UNAVAILABLE) as watch:
        while watch.running:
            if not wanted():
                raise ReasonedError(Reason.CANCELED, "its result is no longer needed")
            watch.pump()
    if code := watch.child.exit_code:
        subject = (
            f"its check `{one_line(invocation.text, 200)}`" if recording.phase == "check" else "the command"
        )
        fate = "was killed" if code < 0 else f"exited with status {code}"
        raise ReasonedError(failure, f"{subject} {fate}{' (a program was not found)' * (code == _NOT_FOUND)}")
