"""Runs the project's `teardown` in a worktree, or a checkout for trials, that is about to be removed."""

from vincent.engine.services import Services
from vincent.engine.workspace import sandboxing
from vincent.engine.workspace.environments import task_environment
from vincent.git.command import Git
from vincent.model.records import Project
from vincent.model.task import Task
from vincent.model.text import last_bytes
from vincent.process.capture import capture
from vincent.process.interrupt import GRACE
from vincent.process.process_tree import ProcessTree
from vincent.process.runners.launch import UnavailableError
from vincent.process.runners.sandbox import needed_by


def tear_down(
    services: Services, project: Project, task: Task, processes: ProcessTree, checkout: Git | None = None
) -> str | None:
    """Runs the teardown, in `checkout` if one is given. Gives what went wrong, if anything did."""
    config, worktree = services.config(), checkout.path if checkout else services.paths.worktree(task.id)
    env = task_environment(config, services.paths, project, task, {}) | processes.variables()
    env |= {
        **(checkout.variables if checkout else {}),
        "PWD": str(worktree),
        "VINCENT_WORKTREE": str(worktree),
    }
    script = f"exec >&2\n{task.settings.commands.teardown}"  # Of stderr, only the tail is kept.
    sandbox = sandboxing.confined_by(services, task)
    try:
        prefix = sandboxing.prefix(services, task, sandbox, worktree, needed_by(env)) if sandbox else []
        done = capture([*prefix, "/bin/sh", "-c", script], worktree, env, config.defaults.command_timeout)
    except UnavailableError as error:
        return f"the teardown of task {task.id} cannot start: {error}"
    except OSError as error:
        return f"the teardown of task {task.id} cannot start: {error.strerror}"
    processes.stop(GRACE[None])
    if not (done.exit_code or done.stopped):
        return None
    fate = "ran out of time" if done.stopped else f"exited with status {done.exit_code}"
    return f"the teardown of task {task.id} {fate}: {last_bytes(done.stderr, 2000)}".removesuffix(": ")
