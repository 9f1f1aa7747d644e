"""Tries each configured runner, for doctor."""

from pathlib import Path

from vincent.model.replies.doctor import RunnerReply
from vincent.process.runners import sandbox, slurm
from vincent.process.runners.launch import UnavailableError, locate
from vincent.settings.config import Config, RunnerSettings


def survey(config: Config) -> list[RunnerReply]:
    return [_tried(name, settings, config) for name, settings in config.runners.items()]


def _tried(name: str, settings: RunnerSettings, config: Config) -> RunnerReply:
    runner = RunnerReply(name=name, type=settings.type, default=name == config.default_runner, available=True)
    try:
        _try(settings, config)
    except UnavailableError as error:
        return runner | {"available": False, "error": str(error)}
    return runner


def _try(settings: RunnerSettings, config: Config) -> None:
    if settings.type == "sandbox":
        sandbox.probe(sandbox.configured(settings).prefix(Path("/"), ()))
    elif settings.type == "slurm":
        slurm.probe(settings.args, config)
    elif "{" not in settings.command[0]:  # A template names its program only once there is a task.
        locate(settings.command[0])
