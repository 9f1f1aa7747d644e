"""A repository's own `.vincent/project.yaml`."""

from pathlib import Path

from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.records import ProjectCommands
from vincent.model.report import Report
from vincent.settings import strict_yaml


def read(checkout: str | Path) -> ProjectCommands:
    path, report = Path(checkout, ".vincent", "project.yaml"), Report()
    try:
        with open(path, "rb") as file:
            data = strict_yaml.load(file.read(strict_yaml.MAX_BYTES + 1), report)
    except (FileNotFoundError, NotADirectoryError):
        data = None
    except OSError as error:
        raise InvalidError(f"cannot read {path}: {error.strerror}") from error
    commands = ProjectCommands() if data is None else shapes.read(ProjectCommands, data, report)
    report.raise_errors(str(path))
    return commands
