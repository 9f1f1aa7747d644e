"""Runs the project's `setup`, once in each new worktree."""

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.halts import Blocked
from vincent.engine.tasks.history import Place
from vincent.engine.tasks.position import setup_step
from vincent.engine.workspace import left_out, restoring
from vincent.engine.workspace.transactions import transaction
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.model.workspace import IntentKind
from vincent.workflow.schema import CommandStep


def set_up(job: Job) -> None:
    if not (command := job.task.settings.commands.setup):
        return
    try:
        run_setup(job, command, Place(0, since=job.task.worktree.since or 0, aside=True))
    except Blocked as blocked:
        if blocked.reason is Reason.RUNNER_UNAVAILABLE:
            raise Blocked(blocked.reason, blocked.cause) from blocked
        raise Blocked(Reason.SETUP_FAILED, blocked.cause, blocked.run_id) from blocked


def has_failed(job: Job) -> bool:
    """Whether the setup has been tried in this worktree, and has yet to pass."""
    step, place = setup_step(""), Place(0, since=job.task.worktree.since or 0)
    return bool(job.history.failures(step, place)) and not job.history.passed(step, place)


def run_setup(job: Job, command: str, place: Place) -> None:
    """Runs the setup as a step. What it leaves untracked is recorded as its own, and is never committed."""
    step = setup_step(command)
    for attempt in attempts(job, step, place):
        with attempt.opened():
            _run_once(attempt, step)


def _run_once(attempt: Attempt, step: CommandStep) -> None:
    def tell(what: str) -> None:
        attempt.warn(f"the setup {what}")

    workspace = attempt.job.workspace
    before = workspace.checkpoint(Checkpoint.UNLISTED)
    with (
        transaction(workspace, IntentKind.SETUP, before),
        left_out.saving_ignored_files(workspace, tell),
        left_out.by_a_tool(workspace),
    ):
        shell.run_command(attempt, shell.command_of(attempt, step), Reason.SETUP_FAILED)
        if kept := restoring.finish_setup(workspace, workspace.steady, before):
            tell(f"changed the task's own work, which has been put back: {first_few(kept)}")
