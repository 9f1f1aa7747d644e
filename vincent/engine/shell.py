"""Runs a step's command or its check in a shell."""

from vincent.engine.attempt import SUMMARY_BYTES, Attempt
from vincent.engine.recording import Recording
from vincent.engine.supervision import watching
from vincent.engine.variables import step_environment
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import last_bytes, one_line
from vincent.process import environment
from vincent.process.interrupt import Clock
from vincent.workflow import shells
from vincent.workflow.schema import CommandStep, ProcessStep
from vincent.workflow.shells.script import Script
from vincent.workflow.templates.template import template


def script(attempt: Attempt, step: ProcessStep, source: str) -> Script:
    return shells.assemble(_shell(step), template(source).parts(attempt.context))


def check_script(attempt: Attempt, step: ProcessStep) -> Script | None:
    """Made before the body runs, so that a mistake in it wastes no work."""
    return script(attempt, step, step.check) if step.check else None


def run_command(
    attempt: Attempt, step: CommandStep, command: Script, failure: Reason = Reason.NONZERO_EXIT
) -> None:
    recording = Recording(attempt.transcript, "run")
    try:
        _run(attempt, step, command, recording, step.timeout, failure)
    finally:
        attempt.outcome.result = recording.tails["stdout"].text
        attempt.outcome.result_cut = recording.tails["stdout"].cut
        attempt.outcome.output = recording.both.text
        attempt.outcome.summary = last_bytes(attempt.outcome.output, SUMMARY_BYTES)


def run_check(attempt: Attempt, step: ProcessStep, check: Script | None) -> None:
    if check is None:
        return
    recording, outcome = Recording(attempt.transcript, "check"), attempt.outcome
    try:
        _run(attempt, step, check, recording, step.check_timeout, Reason.CHECK_FAILED)
    except ReasonedError:
        outcome.output = recording.both.text
        outcome.summary = last_bytes(f"{outcome.summary}\n{outcome.output}".strip("\n"), SUMMARY_BYTES)
        raise


def _run(
    attempt: Attempt,
    step: ProcessStep,
    script: Script,
    recording: Recording,
    timeout: float | None,
    failure: Reason,
) -> None:
    config = attempt.job.services.config()
    env = step_environment(attempt, step, environment.under(config.environment)) | {**script.variables}
    about = {"shell": _shell(step), "command": script.text, "cwd": str(attempt.job.worktree.path)}
    values = {"variables": script.variables} if script.variables else {}
    attempt.transcript.note("command_started", phase=recording.phase, **about, **values)
    clock = Clock(timeout or config.defaults.command_timeout)
    with watching(attempt, script.argv, env, recording, clock, missing=Reason.SHELL_UNAVAILABLE) as watch:
        while watch.running:
            watch.pump()
    if code := watch.child.exit_code:
        subject = f"its check `{one_line(script.text, 200)}`" if recording.phase == "check" else "the command"
        raise ReasonedError(
            failure, f"{subject} {'was killed' if code < 0 else f'exited with status {code}'}"
        )


def _shell(step: ProcessStep) -> str:
    return step.shell if isinstance(step, CommandStep) else "sh"
