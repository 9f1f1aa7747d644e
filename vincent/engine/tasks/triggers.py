"""Adds, changes and removes triggers. A mistake in one is refused here, and not when it fires."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any

from vincent.engine.services import Services
from vincent.engine.tasks import creation, from_forge, trigger_tasks
from vincent.engine.tasks.requests import TaskRequest
from vincent.forges.errors import UnavailableError
from vincent.model import shapes
from vincent.model.cron import Cron, time_zone
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.report import Report
from vincent.model.rules import matching
from vincent.model.triggers import Trigger, TriggerSettings
from vincent.settings import project_file
from vincent.store import triggers
from vincent.store.database import Reader

_NAME = matching(
    r"(?![0-9]+$)\w(?:[\w. -]{0,62}[\w.])?",
    "must be up to 64 letters, digits, spaces, dots, dashes and underscores, and not a number",
)
_TIMING = ("cron", "timezone", "every", "source")


@dataclass(frozen=True, kw_only=True)
class TriggerRequest(TriggerSettings):
    name: Annotated[str, _NAME]
    task: TaskRequest
    enabled: bool = True

    @property
    def settings(self) -> TriggerSettings:
        return TriggerSettings(**{it.name: getattr(self, it.name) for it in fields(TriggerSettings)})


def add(services: Services, body: Any) -> tuple[int, list[str]]:
    """Stores a trigger, and gives its id and the warnings about its task."""
    wanted = _read(body)
    task = _without_nulls(body["task"])
    warnings = _check_task(services, wanted, task)
    with services.store.write() as tx:
        project = creation.known_project(tx, wanted.task.project_id)
        _require_free_name(tx, project.id, wanted.name)
        due = wanted.first_due(time.time()) if wanted.enabled else None
        row = {"project_id": project.id, "name": wanted.name, "settings": wanted.settings, "task": task}
        return triggers.insert(tx, {**row, "due_at": due}).id, warnings


def change(services: Services, trigger_id: int, changes: Any) -> list[str]:
    """Replaces the keys that are given, and those given within `task`. A null clears one."""
    with services.store.read() as db:
        old = triggers.get(db, trigger_id)
    body = _merged(old, changes)
    wanted = _read(body)
    if wanted.task.project_id != old.project_id:
        raise InvalidError("task.project_id: a trigger stays with its project; add another one")
    task = _without_nulls(body["task"])
    # A trigger can be paused or slowed down whatever has become of its workflow.
    is_new = task != old.task or wanted.source != old.settings.source
    resumes = wanted.enabled and not old.enabled
    warnings = _check_task(services, wanted, task) if is_new or resumes else []
    warnings += _unused_text(old, wanted.task)
    row: dict[str, object] = {"name": wanted.name, "settings": wanted.settings, "task": task}
    if not wanted.enabled:
        row["due_at"] = None
    elif resumes or any(getattr(wanted, key) != getattr(old.settings, key) for key in _TIMING):
        row["due_at"] = wanted.first_due(time.time())
    if resumes:
        row |= {"paused_because": None, "failed_firings": 0, "failed_tasks": 0}
    with services.store.write() as tx:
        if triggers.get(tx, old.id).revision != old.revision:
            raise ConflictError(f"the trigger {old.name} has just changed; try again", reason="stale_version")
        if wanted.name != old.name:
            _require_free_name(tx, old.project_id, wanted.name)
        triggers.revise(tx, old, row)
    return warnings


def remove(services: Services, trigger_id: int) -> None:
    """Removes the trigger. Its tasks stay, and go on."""
    with services.store.write() as tx:
        triggers.delete(tx, triggers.get(tx, trigger_id))


def _merged(old: Trigger, changes: Any) -> Any:
    """The body of the trigger as it would be. What has the wrong type is left for `_read` to refuse."""
    if not isinstance(changes, dict):
        return changes
    body = {**shapes.to_data(old.settings), "name": old.name, "enabled": old.enabled, "task": {}, **changes}
    return body | ({"task": {**old.task, **body["task"]}} if isinstance(body["task"], dict) else {})


def _unused_text(old: Trigger, task: TaskRequest) -> list[str]:
    """Warns of a new text that no agent will get, since the task still runs its old command."""
    before, now = old.task.get("run"), task.run
    if not (now and now.prompt and now.command and isinstance(before, dict)):
        return []
    if now.prompt == before.get("prompt") or now.command != before.get("command"):
        return []
    return [
        "its tasks still run their command, and the text is only their title; "
        f'to give the text to an agent, run `vincent trigger set {old.id} --command ""`'
    ]


def _without_nulls(task: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in task.items() if value is not None}


def _read(body: object) -> TriggerRequest:
    wanted, report = shapes.require(TriggerRequest, body), Report()
    for key, check in (("cron", Cron.parse), ("timezone", time_zone)):
        try:
            if (text := getattr(wanted, key)) is not None:
                check(text)
        except ValueError as error:
            report.error((key,), str(error))
    polls, task, is_cron = wanted.source != "schedule", wanted.task, wanted.cron is not None
    mistakes = {
        "cron: give cron, or every with or without issues or command": not (is_cron or wanted.every or polls),
        "cron: a trigger with cron has no interval and no other source; an empty cron clears it": is_cron
        and (wanted.every or polls),
        "command: give issues or command, not both": wanted.issues and wanted.command,
        "every: is required, to say how often to look": polls and not (wanted.every or is_cron),
        "timezone: goes with cron": wanted.timezone and not is_cron,
        "overlap: is for a schedule; each issue or line gets its task": polls and wanted.overlap != "skip",
        "catch_up: is for a schedule; each issue or line gets its task": polls and not wanted.catch_up,
        "task.after: a trigger's tasks wait only for each other, with the overlap queue": task.after,
        "task.branch_name: each task needs its own; set the project's branch_template": task.branch_name,
        "task.stack: a trigger's tasks are not stacked": task.stack,
        "task.caller: a trigger's tasks have none": task.caller,
        "task.issue: the label chooses the issues": wanted.issues and (task.issue or task.github_issue),
        "task.github_pull: the label chooses issues": wanted.issues and task.github_pull,
    }
    for key, _, message in (mistake.partition(": ") for mistake, made in mistakes.items() if made):
        report.error(tuple(key.split(".")), message)
    report.raise_errors()
    return wanted


def _check_task(services: Services, wanted: TriggerRequest, task: Mapping[str, object]) -> list[str]:
    try:
        warnings = trigger_tasks.check(services, wanted.name, wanted, task)
    except InvalidError as error:
        raise InvalidError(_within_task(str(error), wanted.task)) from error
    if wanted.issues:
        with services.store.read() as db:
            project = creation.known_project(db, wanted.task.project_id)
        try:
            from_forge.connect(services, project, project_file.read(project.path), wanted.task.base_branch)
        except UnavailableError as error:
            raise InvalidError(f"issues: {error}", reason=error.reason) from error
    return warnings


def _within_task(problem: str, task: TaskRequest) -> str:
    """A refusal of the task's body, beginning with the key that it is about."""
    if re.match(r"[a-z_]+[\w.\[\]-]*: ", problem):
        return f"task.{problem}"
    return f"task.{'run' if task.run else 'workflow_yaml' if task.workflow_yaml else 'workflow'}: {problem}"


def _require_free_name(db: Reader, project_id: int, name: str) -> None:
    if other := triggers.named(db, project_id, name):
        raise ConflictError(f"name: the project's trigger {other.id} is called {name}", reason="name_taken")
