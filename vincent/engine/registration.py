"""Registers repositories as projects, changes them, and removes them."""

import logging
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from vincent.engine.actions import Actions
from vincent.engine.creation import Name
from vincent.engine.services import Services
from vincent.git import branches, repository, snapshots, worktrees
from vincent.git.runner import Git, GitError
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.records import Project, Task
from vincent.model.report import Report
from vincent.model.rules import NOT_BLANK, Positive, Text, max_bytes
from vincent.model.states import HOLDS_SLOT, Action, State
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
    """Of the keys that were `given`, a null one is cleared."""
    for key in ("path", "name"):
        if key in given and getattr(settings, key) is None:
            raise InvalidError(f"{key}: cannot be cleared")
    values = _checked(services, settings, given, Path(project.path))
    with services.store.write() as tx:
        _require_unique(tx, values, project.id)
        changed = projects.update(tx, project.id, values)
        with_worktrees = [task for task in tasks.of_project(tx, project.id) if task.has_worktree]
    for task in with_worktrees if changed.path != project.path else ():
        try:
            worktrees.relink(Git(Path(changed.path)), services.paths.worktree(task.id))
        except GitError as error:
            log.warning("task %d's worktree did not follow its project: %s", task.id, error)
    return changed


def remove(services: Services, actions: Actions, project: Project, force: bool) -> None:
    with services.store.read() as db:
        every = tasks.of_project(db, project.id)
    left = [task for task in every if task.state is not State.ARCHIVED]
    if running := [str(task.id) for task in left if task.state in HOLDS_SLOT]:
        message = f"{project.name} has running tasks; end them with `vincent task cancel {' '.join(running)}`"
        raise ConflictError(message, reason="project_has_running_tasks")
    if left and not force:
        message = (
            f"{project.name} has {len(left)} task(s) that are not archived; archive them, or use --force"
        )
        raise ConflictError(message, reason="project_has_tasks")
    # All are cancelled before the slow part, so that none is admitted meanwhile.
    _act_on_each(actions, left, Action.CANCEL, {})
    _act_on_each(actions, left, Action.ARCHIVE, {"force": True, "keep_remote_branch": True})
    if services.config().delete_empty_branch_on_archive:
        _sweep_branches(Git(Path(project.path)), every)
    with services.store.write() as tx:
        every = tasks.of_project(tx, project.id)
        if any(task.state is not State.ARCHIVED for task in every):
            raise ConflictError(f"{project.name} has just been given a task", reason="project_has_tasks")
        projects.delete(tx, project)
    with suppress(GitError):  # As when the repository has gone, and its refs with it.
        snapshots.release(Git(Path(project.path)), [task.id for task in every])
    for task in every:
        # Nothing can read these without their rows. Whatever stays is an orphan, for doctor and gc.
        shutil.rmtree(services.paths.transcripts / str(task.id), ignore_errors=True)


def _act_on_each(actions: Actions, chosen: Iterable[Task], action: Action, body: object) -> None:
    """Passes over a task whose state has no need of it, as when its parent took it along."""
    for task in chosen:
        try:
            actions.act(task.id, action, body)
        except ConflictError as error:
            if "state" not in error.details:
                raise


def _sweep_branches(git: Git, owners: Sequence[Task]) -> None:
    """Newest first: a lane or a stacked task is judged against an older task's branch, which may then go."""
    for task in (it for it in reversed(owners) if it.base_sha):
        if (deletion := branches.delete_if_empty(git, task.branch_name, task.base_branch)) and deletion.error:
            log.warning("the branch %s stays: %s", deletion.name, deletion.error)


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
    if settings.default_workflow and not registry.find(settings.default_workflow):
        raise InvalidError(f"default_workflow: {registry.not_found(settings.default_workflow)}")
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
