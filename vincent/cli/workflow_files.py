"""Writes a new workflow file, in the repository around the user or for every project."""

import itertools
import re
from pathlib import Path

from vincent.client import lookup
from vincent.model.errors import InvalidError
from vincent.settings.paths import Paths


def folder(paths: Paths, *, everywhere: bool) -> Path:
    from vincent.workflow import registry

    return paths.workflows if everywhere else registry.project_directory(lookup.required_checkout("--global"))


def named(text: str, name: str) -> str:
    return re.sub(r"(?m)^name: .*$", f"name: {name}", text, count=1)


def free_path(directory: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise InvalidError("--name: must be letters, digits, '-', '_' or '.'")
    if (path := directory / f"{name}.yaml").exists():
        raise InvalidError(f"{path} already exists; choose another name with --name")
    return path


def unused_name(directory: Path, wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in itertools.count(1))
    return next(it for it in names if not (directory / f"{it}.yaml").exists())


def save(directory: Path, name: str, text: str) -> Path:
    path = free_path(directory, name)
    directory.mkdir(parents=True, exist_ok=True)
    with open(path, "x", encoding="utf-8") as file:
        file.write(text)
    return path
