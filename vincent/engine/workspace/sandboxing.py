"""Builds a task's sandbox. Once a step has run in one, so does everything else that runs the task's files."""

import os
import sys
import threading
from dataclasses import replace
from pathlib import Path

import vincent
from vincent.engine.services import Services
from vincent.engine.workspace import attached
from vincent.git import confinement, layout
from vincent.model.task import Task
from vincent.process import environment
from vincent.process.runners import sandbox
from vincent.process.runners.launch import UnavailableError
from vincent.process.runners.sandbox import Sandbox
from vincent.settings import status_access
from vincent.settings.paths import own_command
from vincent.store import confined, projects, tasks

_GIT_NEEDS = ("PATH", "HOME", "XDG_CONFIG_HOME", "GIT_", "LANG", "LC_", "EMAIL", "PYTHONPATH")
_confining = threading.Lock()  # The members of a parallel group all arrive at once.


def confined_by(services: Services, task: Task) -> str | None:
    """The sandbox that the task is bound to by now."""
    with services.store.read() as db:
        return confined.own_runner(db, task.id)


def inherited(services: Services, task: Task) -> str | None:
    """The sandbox that the task must start in: its own, or that of a task whose files it takes."""
    with services.store.read() as db:
        return confined.runner_of(db, tasks.get(db, task.id))


def confine(services: Services, task: Task, name: str) -> None:
    """Binds the task, and git in its worktree, to a sandbox. The first one stands."""
    with _confining:
        if (bound := confined_by(services, task)) is None:
            with services.store.write() as tx:
                tasks.update(tx, task.id, confined_by=name)
        if bound in (None, name):
            box = _sandbox(services, task, name)
            # A hook must not see what the config keeps from steps.
            offered = environment.with_changes(task.settings.env)
            kept_back = offered.keys() - environment.under(services.config(), offered)
            withheld = sorted(it for it in kept_back if not it.startswith(_GIT_NEEDS))
            read_only = (*box.read_only, str(services.paths.python_hook))
            box = replace(box, withheld=(*box.withheld, *withheld), read_only=read_only)
            confinement.confine(services.paths.worktree(task.id), task.branch.name, box)


def prefix(services: Services, task: Task, name: str, directory: Path, needed: list[str]) -> list[str]:
    """The words that start a process in the sandbox.

    `directory` is the worktree, or a reviewer's checkout.
    """
    paths, box = services.paths, _sandbox(services, task, name)
    with services.store.read() as db:
        home = Path(projects.get(db, task.project_id).path) if task.ask else paths.worktree(task.id)
    try:
        (home / ".git").stat()  # Raises if the worktree has lost it.
        repository = layout.common_directory(home)
    except OSError as error:
        raise UnavailableError(f"the sandbox needs {error.filename}: {error.strerror}") from error
    visible = (
        directory / ".git",
        repository,
        paths.bin,
        paths.transcripts / str(task.id),
        attached.directory(paths, task.id),
    )
    box = replace(
        box, writable=(*box.writable, str(directory)), read_only=(*box.read_only, *map(str, visible))
    )
    ourselves = [*own_command(), sys.prefix, sys.base_prefix, str(Path(vincent.__file__).parents[1])]
    words = box.prefix(
        directory,
        [*needed, *ourselves],
        *("--ro-bind", str(paths.status_socket.parent), os.path.dirname(status_access.SOCKET)),
    )
    sandbox.probe(words)
    return words


def _sandbox(services: Services, task: Task, name: str) -> Sandbox:
    paths, settings = services.paths, services.config().runners.get(name)
    if settings is None or settings.type != "sandbox":
        raise UnavailableError(f"the task is confined to {name!r}, and config.yaml has no such sandbox")
    with services.store.read() as db:
        checkout = projects.get(db, task.project_id).path
    keys = (Path.home() / ".ssh", Path.home() / ".gnupg")
    return replace(
        sandbox.configured(settings),
        read_only=(checkout,),
        hidden=tuple(map(str, (paths.data_dir, paths.config_dir, *keys))),
        withheld=("SSH_AUTH_SOCK",),
    )
