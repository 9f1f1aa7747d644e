"""The workflows that a project can see. Files are read on each look, so a saved one is in force at once."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from vincent.model.report import Report
from vincent.model.text import suggestion
from vincent.settings import strict_yaml
from vincent.workflow.loading import Parsed, parse

Scope = Literal["builtin", "global", "project"]

_ADHOC = Path(__file__).with_name("adhoc.yaml").read_bytes()


@dataclass(frozen=True)
class Entry:
    name: str
    scope: Scope
    file: Path | None
    parsed: Parsed


def project_directory(project_path: str | Path) -> Path:
    return Path(project_path, ".vincent", "workflows")


class Registry:
    """A project's workflows by name.

    Its own hide global ones, which hide built-in ones, even where a file is broken.
    """

    def __init__(self, global_directory: Path, project_path: str | Path | None) -> None:
        self._global_directory = global_directory
        self._project_path = project_path

    @cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        """The entries by name, read on first use. A task that brings its own workflow may need none."""
        scopes = [[Entry("adhoc", "builtin", None, parse(_ADHOC))], _scan(self._global_directory, "global")]
        if self._project_path:
            scopes.append(_scan(project_directory(self._project_path), "project"))
        return {name: named for entries in scopes for name, named in _group(entries).items()}

    def entries(self) -> Iterator[Entry]:
        """By name, the loser of a duplicate name after its winner."""
        for name in sorted(self._by_name):
            yield from self._by_name[name]

    def find(self, name: str) -> Entry | None:
        return self._by_name[name][0] if name in self._by_name else None

    def not_found(self, name: str) -> str:
        hint = suggestion(name, self._by_name) or "; `vincent workflow ls` lists them"
        return f"workflow {name[:200]!r} not found{hint}"


def signature(directory: Path) -> list[tuple[str, int, int]]:
    """A value that changes when a workflow file in the directory does."""
    stats = []
    for path in _files(directory):
        try:
            stat = path.stat()
        except OSError:
            continue
        stats.append((path.name, stat.st_mtime_ns, stat.st_size))
    return stats


def read(path: Path) -> Parsed:
    try:
        return parse(strict_yaml.read_file(path))
    except OSError as error:
        report = Report()
        report.error((), f"cannot read the file: {error.strerror}")
        return Parsed(b"", None, report)


def _files(directory: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(directory))
    except OSError:
        return []
    visible = (directory / name for name in names if not name.startswith("."))
    paths = (path for path in visible if path.suffix.lower() in (".yaml", ".yml"))
    # A broken link is kept, to hold its name as any broken file does.
    return [path for path in paths if os.path.isfile(path) or not os.path.exists(path)]


def _scan(directory: Path, scope: Scope) -> list[Entry]:
    files = ((path, read(path)) for path in _files(directory))
    return [Entry(parsed.name or path.stem, scope, path, parsed) for path, parsed in files]


def _group(entries: list[Entry]) -> dict[str, list[Entry]]:
    """Groups one scope's files by name. The first sound file keeps the name."""
    by_name: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: bool(entry.parsed.report.errors)):
        if earlier := by_name.setdefault(entry.name, []):
            report = entry.parsed.report.copy()
            message = f"duplicate name {entry.name!r}: {earlier[0].file} has it too, and is used"
            report.error(("name",), message)
            entry = replace(entry, parsed=Parsed(b"", entry.parsed.workflow, report))
        earlier.append(entry)
    return by_name
