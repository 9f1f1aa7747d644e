"""Tries each configured runner, for doctor."""

from pathlib import Path

from vincent.process.runners import sandbox, slurm
from vincent.process.runners.launch import UnavailableError, locate
from vincent.settings.config import Config, RunnerSettings


def survey(config: Config) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for name, settings in config.runners.items():
        about = {"name": name, "type": settings.type, "default": name == config.default_runner}
        try:
            _try(settings, config)
            found.append({**about, "available": True})
        except UnavailableError as error:
            found.append({**about, "available": False, "error": str(error)})
    return found


def _try(settings: RunnerSettings, config: Config) -> None:
    if settings.type == "sandbox":
        sandbox.probe(sandbox.configured(settings).prefix(Path("/"), ()))
    elif settings.type == "slurm":
        slurm.probe(settings.args, config)
    elif "{" not in settings.command[0]:  # A template names its program only once there is a task.
        locate(settings.command[0])
