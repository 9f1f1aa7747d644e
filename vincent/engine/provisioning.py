"""The project's own `setup`, once in each new worktree, and its `teardown` before one is removed."""

from vincent.engine import sandboxing, shell
from vincent.engine.cursor import setup_step
from vincent.engine.halts import Blocked
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts
from vincent.engine.services import Services
from vincent.engine.supervision import GRACE
from vincent.engine.variables import task_environment
from vincent.engine.workspace import left_out, restoring
from vincent.engine.workspace.transactions import transaction
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.records import Project, Task
from vincent.model.text import first_few, last_bytes
from vincent.model.workspace import IntentKind
from vincent.process.brood import Brood
from vincent.process.capture import capture
from vincent.process.runners.launch import UnavailableError
from vincent.process.runners.sandbox import needed_by


def set_up(job: Job) -> None:
    if not job.task.commands.setup:
        return
    try:
        run_setup(job, job.task.commands.setup, Place(0, since=job.task.worktree_since or 0, aside=True))
    except Blocked as blocked:
        if blocked.reason is Reason.RUNNER_UNAVAILABLE:
            raise Blocked(blocked.reason, blocked.cause) from blocked
        raise Blocked(Reason.SETUP_FAILED, blocked.cause, blocked.run_id) from blocked


def run_setup(job: Job, command: str, place: Place) -> None:
    """What it leaves untracked is recorded as the setup's, however it ends, and is never committed."""
    step, workspace = setup_step(command), job.workspace
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            before = workspace.checkpoint(Checkpoint.UNLISTED)
            with transaction(workspace, IntentKind.SETUP, before), left_out.by_a_tool(workspace):
                shell.run_command(attempt, shell.command_of(attempt, step), Reason.SETUP_FAILED)
                if kept := restoring.finish_setup(workspace, workspace.steady, before):
                    told = f"put back the task's own work, which the setup had changed: {first_few(kept)}"
                    attempt.transcript.output("run", "stdout", [told])


def tear_down(services: Services, project: Project, task: Task, brood: Brood) -> str | None:
    """Gives what went wrong, if anything did."""
    config = services.config()
    env = task_environment(config, services.paths, project, task, {}) | brood.variables()
    script = f"exec >&2\n{task.commands.teardown}"  # Of stderr, only the tail is kept.
    worktree, sandbox = services.paths.worktree(task.id), sandboxing.confined_by(services, task)
    try:
        prefix = sandboxing.prefix(services, task, sandbox, worktree, needed_by(env)) if sandbox else []
        done = capture([*prefix, "/bin/sh", "-c", script], worktree, env, config.defaults.command_timeout)
    except UnavailableError as error:
        return f"the teardown of task {task.id} cannot start: {error}"
    except OSError as error:
        return f"the teardown of task {task.id} cannot start: {error.strerror}"
    brood.stop(GRACE[None])
    if not (done.exit_code or done.stopped):
        return None
    fate = "ran out of time" if done.stopped else f"exited with status {done.exit_code}"
    return f"the teardown of task {task.id} {fate}: {last_bytes(done.stderr, 2000)}".removesuffix(": ")
