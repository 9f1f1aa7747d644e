"""The project's own `setup`, once in each new worktree, and its `teardown` before one is removed."""

from contextlib import suppress

from vincent.engine import shell
from vincent.engine.cursor import setup_step
from vincent.engine.halts import Blocked
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts
from vincent.engine.services import Services
from vincent.engine.supervision import GRACE
from vincent.engine.variables import task_environment
from vincent.model.errors import ConflictError
from vincent.model.reasons import Reason
from vincent.model.records import Project, Task
from vincent.model.text import last_bytes
from vincent.process import environment
from vincent.process.brood import Brood, new_marker
from vincent.process.capture import capture


def set_up(job: Job) -> None:
    if not job.task.commands.setup:
        return
    step = setup_step(job.task)
    try:
        for attempt in attempts(job, step, Place(0, since=job.task.worktree_since or 0, aside=True)):
            with attempt.opened():
                attempt.note_start()
                shell.run_command(attempt, step, shell.script(attempt, step, step.run), Reason.SETUP_FAILED)
    except Blocked as blocked:
        raise Blocked(Reason.SETUP_FAILED, blocked.cause, blocked.run_id) from blocked


def tear_down(services: Services, project: Project, task: Task) -> None:
    """Raises ConflictError if it fails, since what it should have stopped may still be using the worktree."""
    worktree, config = services.paths.worktree(task.id), services.config()
    if not (task.commands.teardown and task.has_worktree and worktree.is_dir()):
        return
    brood = Brood(new_marker())
    env = (
        task_environment(environment.under(config.environment), services.paths, project, task)
        | brood.variables()
    )
    problem = "could not start"
    with suppress(OSError):
        script = f"exec >&2\n{task.commands.teardown}"  # Of stderr, only the tail is kept.
        done = capture(["/bin/sh", "-c", script], worktree, env, config.defaults.command_timeout)
        brood.stop(GRACE[None])
        if not done.exit_code:
            return
        fate = "ran out of time" if done.stopped else f"exited with status {done.exit_code}"
        problem = f"{fate}: {last_bytes(done.stderr, 2000)}".removesuffix(": ")
    message = f"the teardown of task {task.id} {problem}. Archive it anyway with --force"
    raise ConflictError(message, reason="teardown_failed")
