"""Marks the done tasks that no longer merge cleanly. Each is compared once with each tip of its target."""

import time
from contextlib import suppress
from pathlib import Path

from vincent.engine.services import Services
from vincent.engine.workspace import intake
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, trees
from vincent.git.command import Git
from vincent.model.errors import ReasonedError, StorageError
from vincent.model.task import Task
from vincent.store import projects, tasks

_MOST_SECONDS = 0.5  # A list waits for this. The next one goes on where it stopped.


def refresh(services: Services) -> None:
    deadline = time.monotonic() + _MOST_SECONDS
    with services.store.read() as db:
        targets = [(projects.get(db, project_id), into) for project_id, into in tasks.targets_of_unmerged(db)]
    for project, into in targets:
        with suppress(ReasonedError, StorageError):
            git = Git(Path(project.path))
            tip = branches.tip(git, into)
            while tip and time.monotonic() < deadline:
                with services.store.read() as db:
                    if (task := tasks.not_compared_with(db, project.id, into, tip)) is None:
                        break
                conflicts = _conflicts(services, git, task, tip)
                with services.store.write(sync=False) as tx:
                    if tasks.get(tx, task.id) == task:
                        tasks.TABLE.update(tx, task.id, {"conflicts": conflicts, "compared_with": tip})


def _conflicts(services: Services, git: Git, task: Task, tip: str) -> bool:
    base = task.branch.base
    if base and base.current.commit == tip:
        return False
    with suppress(ReasonedError):
        change = intake.to_land(Workspace(services, task))
        return change is not None and trees.merge(git, change.start, change.tree, tip).conflicted
    return False
