"""A repository's own `.vincent/project.yaml`."""

from pathlib import Path

from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.records import ProjectCommands
from vincent.model.report import Report
from vincent.settings import strict_yaml

NAME = ".vincent/project.yaml"


def read(checkout: str | Path) -> ProjectCommands:
    path = Path(checkout, NAME)
    source = strict_yaml.read_optional_file(path)
    # Workflows may end in .yml, so users try it here, and their check must not be passed over in silence.
    if not source and (misnamed := path.with_suffix(".yml")).is_file():
        raise InvalidError(f"{misnamed} is not read; rename it to {path.name}")
    return parse(source, str(path))


def parse(source: bytes, where: str) -> ProjectCommands:
    data = strict_yaml.load(source, report := Report())
    commands = ProjectCommands() if data is None else shapes.read(ProjectCommands, data, report)
    report.raise_errors(where)
    return commands
