"""Registers repositories as projects, and changes their settings."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from vincent.engine.services import Services
from vincent.engine.tasks import workflow_for_run
from vincent.engine.tasks.requests import Name
from vincent.git import branches, repository, worktrees
from vincent.git.command import Git, GitError
from vincent.model.errors import InvalidError
from vincent.model.records import Project
from vincent.model.report import Report
from vincent.model.rules import NOT_BLANK, Positive, Text, max_bytes
from vincent.store import projects, tasks
from vincent.store.database import Reader
from vincent.workflow import branch_names
from vincent.workflow.registry import Registry

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    path: Annotated[Text, max_bytes(4096)] | None = None
    name: Annotated[Name, NOT_BLANK] | None = None
    default_branch: Name | None = None
    default_workflow: Name | None = None
    max_parallel_tasks: Positive | None = None
    branch_template: Name | None = None


def add(services: Services, settings: Settings) -> Project:
    if settings.path is None:
        raise InvalidError("path: path is required")
    values = _checked(services, settings, vars(settings), Path(settings.path))
    with services.store.write() as tx:
        taken = {project.name for project in projects.every(tx)}
        base = Path(str(values["path"])).name or "root"
        numbered = (base if n == 1 else f"{base}-{n}" for n in range(1, len(taken) + 2))
        values["name"] = settings.name or next(name for name in numbered if name not in taken)
        _require_unique(tx, values, None)
        return projects.insert(tx, values)


def change(services: Services, project: Project, settings: Settings, given: Collection[str]) -> Project:
    """Changes the settings whose keys were `given`. A null one is cleared."""
    for key in ("path", "name"):
        if key in given and getattr(settings, key) is None:
            raise InvalidError(f"{key}: cannot be cleared")
    values = _checked(services, settings, given, Path(project.path))
    with services.store.write() as tx:
        _require_unique(tx, values, project.id)
        changed = projects.update(tx, project.id, values)
        with_worktrees = [task for task in tasks.of_project(tx, project.id) if task.worktree.made]
    for task in with_worktrees if changed.path != project.path else ():
        try:
            worktrees.relink(Git(Path(changed.path)), services.paths.worktree(task.id))
        except GitError as error:
            log.warning("task %d's worktree did not follow its project: %s", task.id, error)
    return changed


def _checked(services: Services, settings: Settings, given: Collection[str], path: Path) -> dict[str, object]:
    values: dict[str, object] = {key: getattr(settings, key) or None for key in given}
    if settings.path:
        path = repository.top_level(settings.path)
        values["path"] = str(path)
    if settings.default_branch and branches.resolve_base(Git(path), settings.default_branch) is None:
        raise InvalidError(f"default_branch: {path} has no branch, tag or commit {settings.default_branch!r}")
    if "default_branch" in given and not settings.default_branch:
        values["default_branch"] = repository.default_branch(Git(path))
    registry = Registry(services.paths.workflows, path)
    named = settings.default_workflow
    if named and named != workflow_for_run.NAME and not registry.find(named):
        raise InvalidError(f"default_workflow: {registry.not_found(named)}")
    report = Report()
    branch_names.check_template(settings.branch_template or "", report)
    report.raise_errors()
    return values


def _require_unique(db: Reader, values: dict[str, object], own_id: int | None) -> None:
    for other in projects.every(db):
        if other.id != own_id and other.path == values.get("path"):
            raise InvalidError(
                f"path: {other.path} is already registered, as {other.name}", project_id=other.id
            )
        if other.id != own_id and other.name == values.get("name"):
            raise InvalidError(f"name: {other.name!r} is already the name of {other.path}")
