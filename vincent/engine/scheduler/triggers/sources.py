"""Finds what a trigger that polls has not dealt with: labelled issues, or the lines that a command prints."""

import hashlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vincent.engine.services import Services
from vincent.engine.tasks import creation, remotes
from vincent.git.command import Git
from vincent.model.errors import ConflictError
from vincent.model.reasons import Reason
from vincent.model.records import Issue, Project
from vincent.model.text import last_bytes
from vincent.model.triggers import Trigger
from vincent.model.units import MIB, Duration
from vincent.process import environment
from vincent.process.capture import capture
from vincent.process.interrupt import GRACE, Interrupt
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.settings import project_file
from vincent.store import projects, triggers

_MOST_OUTPUT = MIB
_MOST_WAITING = 10_000


def issues(services: Services, trigger: Trigger, interrupt: Interrupt) -> Iterator[tuple[str, Issue, str]]:
    """The open issues with the label, oldest first: each one's key, and why it gets no task if it does not.

    A refusal has a key of its own, so the issue still gets its task once a writer gives the label.
    """
    assert trigger.settings.issues
    project, label = _project(services, trigger), trigger.settings.issues.label.strip()
    git, base = Git(Path(project.path)), trigger.task.get("base_branch") or project.default_branch
    remote = remotes.of_project(git, project_file.read(project.path), base)
    forge = services.forge(git, remote, interrupt).forge

    def is_new(key: str) -> bool:
        with services.store.read() as db:
            return not triggers.has_met(db, trigger.id, key)

    # An issue that is opened between two pages puts another on both.
    for number, issue in sorted({it.number: it for it in forge.issues("open", label)}.items()):
        if interrupt.reason or not is_new(key := f"issue {number}"):
            continue
        giver = forge.giver_of(number, label)
        if giver and forge.may_write(giver):
            yield key, issue, ""
        elif is_new(key := f"{key}, labelled by {giver.author if giver else ''}"):
            unknown = f"{forge.name} does not say who gave it the label"
            yield key, issue, f"{giver.author} gave it the label without write access" if giver else unknown


def lines(services: Services, trigger: Trigger, interrupt: Interrupt) -> list[tuple[str, str]]:
    """Runs the command, and gives every line that has no task yet, with its key.

    New lines are stored first, since the command may never print them again.
    """
    text = _output(services, trigger, interrupt).decode("utf-8-sig", "replace").replace("\0", "\ufffd")
    printed = filter(None, map(str.strip, text.split("\n")))
    keyed = {hashlib.sha256(line.encode()).hexdigest(): line for line in printed}
    with services.store.read() as db:
        new = {key: line for key, line in keyed.items() if not triggers.has_met(db, trigger.id, key)}
        waiting = triggers.waiting_lines(db, trigger.id) | new
    if len(waiting) > _MOST_WAITING:
        raise ConflictError(f"over {_MOST_WAITING} of the command's lines would wait for a task")
    if new:
        with services.store.write() as tx:
            triggers.add_lines(tx, triggers.get(tx, trigger.id).id, new)
    return list(waiting.items())


def _output(services: Services, trigger: Trigger, interrupt: Interrupt) -> bytes:
    project, config, paths = _project(services, trigger), services.config(), services.paths
    processes, own = ProcessTree(new_marker()), Interrupt()
    base = environment.under(config, environment.with_changes(trigger.task.get("env", {})))
    env = {
        **base,
        **paths.variables(),
        **processes.variables(),
        "PATH": f"{paths.bin}{os.pathsep}{base.get('PATH') or os.defpath}",
        "PWD": project.path,
        "VINCENT_PROJECT_NAME": project.name,
        "VINCENT_TRIGGER": trigger.name,
    }
    with services.store.write(sync=False) as tx:
        triggers.note(tx, trigger.id, marker=processes.marker)
    argv, timeout = ["/bin/sh", "-c", trigger.settings.command or ""], config.defaults.command_timeout
    output = _Bounded(own)
    try:
        with interrupt.waking(lambda: own.stop(Reason.INTERRUPTED)):
            if interrupt.reason:
                raise ConflictError("the command was not started")
            done = capture(argv, project.path, env, timeout, stdout=output, interrupt=own)
    except OSError as error:
        raise ConflictError(f"the command cannot start: {error.strerror}") from error
    finally:
        processes.stop(GRACE[None])
        with services.store.write(sync=False) as tx:
            triggers.note(tx, trigger.id, marker=None)
    if output.tell() > _MOST_OUTPUT:
        raise ConflictError(f"the command printed more than {_MOST_OUTPUT // MIB} MB")
    if done.stopped or done.exit_code:
        fate = f"ran for over {Duration(timeout)}" if done.stopped else f"exited with status {done.exit_code}"
        raise ConflictError(f"the command {fate}: {last_bytes(done.stderr, 500)}".removesuffix(": "))
    return output.getvalue()


class _Bounded(io.BytesIO):
    """Takes a command's output, and has the command stopped once that is too long."""

    def __init__(self, interrupt: Interrupt) -> None:
        super().__init__()
        self._interrupt = interrupt

    def write(self, data: Any) -> int:
        if self.tell() <= _MOST_OUTPUT:
            return super().write(data)
        self._interrupt.stop(Reason.CANCELED)
        return 0


def _project(services: Services, trigger: Trigger) -> Project:
    with services.store.read() as db:
        project = projects.get(db, trigger.project_id)
    creation.require_present(project)
    return project
