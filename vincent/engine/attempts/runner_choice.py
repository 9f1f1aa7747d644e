"""Chooses the runner for an attempt's processes."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.workspace import sandboxing
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.process.runners import sandbox, slurm
from vincent.process.runners.launch import Launch, UnavailableError, prefixed
from vincent.settings import status_access
from vincent.settings.config import Config
from vincent.workflow.resolution import defaults_of
from vincent.workflow.runner_checks import unknown_runner
from vincent.workflow.schema import BaseStep, ParallelStep, ProcessStep

# What a command's templates gave. Where one is lost, `rm -r build/{{ name }}` would run with nothing there.
_VALUE = re.compile(r"VINCENT_V\d+")


@dataclass(frozen=True)
class ChosenRunner:
    runner: str | None
    launch: Launch
    env: Mapping[str, str]


def choose(attempt: Attempt, program: str, env: Mapping[str, str], missing: Reason) -> ChosenRunner:
    """Chooses the runner, and how to start a process with it.

    If that runner is unavailable it raises UnavailableError, and never falls back.
    """
    job, config = attempt.job, attempt.config
    if (name := _runner_name(attempt)) is None:
        return ChosenRunner(None, Launch(), env)
    if complaint := unknown_runner(config, name):
        raise UnavailableError(complaint)
    if (settings := config.runners[name]).type == "prefix":
        command = [attempt.render(word) for word in settings.command]
        return ChosenRunner(name, prefixed(command, [it for it in env if _VALUE.fullmatch(it)]), env)
    if settings.type == "slurm":
        known_as = slurm.job_name(job.processes.marker, attempt.run_id)
        return ChosenRunner(name, slurm.launch(settings.args, known_as, config), env)
    if (found := shutil.which(program, path=env.get("PATH"))) is None:
        raise ReasonedError(missing, f"cannot start {program}: it is not installed")
    services, needed = job.services, [found, *sandbox.needed_by(env)]
    prefix = sandboxing.prefix(services, job.task, name, job.worktree.path, needed)
    if job.worktree.path == services.paths.worktree(job.task.id):  # A reviewer's checkout is thrown away.
        sandboxing.confine(services, job.task, name)
    token = status_access.token(services.paths.token.read_bytes().strip(), str(job.task.id))
    return ChosenRunner(name, Launch(prefix), {**env, status_access.VARIABLE: token})


def confine_if_sandboxed(attempt: Attempt) -> None:
    """Binds the task to the sandbox that the attempt would run in, for a command that runs outside one."""
    if (name := _runner_name(attempt)) and _confines(name, attempt.config):
        sandboxing.confine(attempt.job.services, attempt.job.task, name)


def is_sandboxed(attempt: Attempt) -> bool:
    return _confines(_runner_name(attempt), attempt.config)


def _confines(name: str | None, config: Config) -> bool:
    return name is not None and name in config.runners and config.runners[name].type == "sandbox"


def _runner_name(attempt: Attempt) -> str | None:
    job, group, config = attempt.job, attempt.place.group, attempt.config

    def own(step: BaseStep) -> str | None:
        """The runner that the step itself names.

        An attempt's step has the defaults filled in, and those yield to the task.
        """
        written = job.written_steps.get(step.id)
        return written.runner if isinstance(written, ProcessStep) else None

    def wanted(step: BaseStep) -> str | None:
        defaults = (it.runner for it in defaults_of(step, job.workflow))
        choices = (own(step), job.task.settings.runner, *defaults, config.default_runner)
        return next(filter(None, choices), None)

    name = wanted(attempt.step)
    beside = map(wanted, group.steps) if isinstance(group, ParallelStep) else ()
    sandboxes = (it for it in beside if _confines(it, config))
    bound = sandboxing.confined_by(job.services, job.task) or next(sandboxes, None)
    if bound is None or (name and name not in config.runners):
        return name
    if not _confines(bound, config):
        raise UnavailableError(f"the task is confined to {bound!r}, and config.yaml has no such sandbox")
    if own(attempt.step) is None:
        return bound
    if not _confines(name, config):
        raise UnavailableError(
            f"it would run what the sandbox {bound!r} wrote, and its runner {name!r} is no sandbox"
        )
    return name
