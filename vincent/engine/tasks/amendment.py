"""Changes a task's priority or its caps, or what it is to do before it has started."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine.services import Services
from vincent.engine.tasks import field_values, sources
from vincent.engine.tasks.requests import Description, Fields, RunRequest, Title, WorkflowRequest
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.rules import NOT_BLANK, Count, Dollars
from vincent.model.states import SETTLED, State
from vincent.model.task import Task
from vincent.model.text import whole_request
from vincent.store import events, projects, tasks
from vincent.store.database import Reader, Transaction
from vincent.workflow import fields
from vincent.workflow.loading import from_snapshot

_CAPS = ("max_task_cost_usd", "max_task_tokens")


@dataclass(frozen=True)
class Amendment:
    priority: int | None = None
    max_task_cost_usd: Dollars | None = None
    max_task_tokens: Count | None = None
    title: Annotated[Title, NOT_BLANK] | None = None
    description: Description | None = None
    fields: Fields | None = None  # Laid over those that the task has.


@dataclass(frozen=True)
class _Edit:
    columns: dict[str, object]
    warnings: list[str]
    rebuilt: tuple[str, RunRequest] | None = None  # The workflow of a run, whose prompt was the old words.


def amend(services: Services, task_id: int, amendment: Amendment, given: Collection[str]) -> list[str]:
    """Applies the amendment, and gives warnings. A cap that is `given` as null or 0 is removed."""
    caps = {key: getattr(amendment, key) or None for key in _CAPS if key in given}
    with services.store.read() as db:
        edit = _edit(services, db, tasks.get(db, task_id), amendment)
    if amendment.priority is None and not caps and not edit:
        raise InvalidError(f"give priority, {', '.join(_CAPS)}, title, description or fields")
    with services.store.write() as tx:
        task = tasks.get(tx, task_id)
        if amendment.priority is not None:
            _prioritise(tx, task, amendment.priority)
        if caps:
            tasks.update(tx, task.id, **caps)
            events.append_for(tx, task, "task.budget_changed", dict(caps))
        if edit:
            _store(tx, task, edit)
    return edit.warnings if edit else []


def _prioritise(tx: Transaction, task: Task, priority: int) -> None:
    if task.state not in (State.QUEUED, State.PAUSED):
        message = f"task {task.id} is {task.state}, and only a queued or paused task's priority can change"
        raise ConflictError(message, state=task.state)
    if priority != task.settings.priority:
        tasks.update(tx, task.id, priority=priority)
        events.append_for(
            tx, task, "task.priority_changed", {"priority": priority, "previous": task.settings.priority}
        )


def _edit(services: Services, db: Reader, task: Task, wanted: Amendment) -> _Edit | None:
    if (wanted.title, wanted.description, wanted.fields) == (None, None, None):
        return None
    _require_unstarted(task)
    workflow, typed = from_snapshot(tasks.snapshot(db, task.id)), wanted.fields or {}
    title = (wanted.title or task.title).strip()
    description = task.description if wanted.description is None else wanted.description
    values = field_values.complete_fields(workflow, {**task.fields, **typed})
    edit = _Edit(
        {"title": title, "description": description, "fields": values},
        fields.likely_typos(workflow.fields, typed),
    )
    run = sources.run_of(db, task.id)
    if run is None or (title, description) == (task.title, task.description):
        return edit
    if run.prompt.split() not in ([], whole_request(task.title, task.description).split()):
        return replace(edit, warnings=["the task was given a prompt of its own, which stays as it is"])
    run, project = replace(run, prompt=""), projects.get(db, task.project_id)
    expander = services.expander(project)
    request = WorkflowRequest(run=run, title=title, description=description)
    source = sources.of(
        request, expander, project, task.settings.commands.check, from_issue=bool(task.github_issue)
    )
    return replace(edit, rebuilt=(source.snapshot(expander, task.settings.choice).text, run))


def _store(tx: Transaction, task: Task, edit: _Edit) -> None:
    _require_unstarted(task)
    tasks.update(tx, task.id, **edit.columns)
    if edit.rebuilt:
        tasks.set_snapshot(tx, task.id, edit.rebuilt[0])
        tasks.set_run_request(tx, task.id, edit.rebuilt[1])
    events.append_for(tx, task, "task.edited", {"title": edit.columns["title"]})


def _require_unstarted(task: Task) -> None:
    if task.started_at or task.ask:
        advice = f"ask for changes with `vincent task revise {task.id} TEXT`"
        raise ConflictError(f"task {task.id} has started, so it cannot be edited; {advice}", state=task.state)
    if task.state in SETTLED:
        raise ConflictError(
            f"task {task.id} is {task.state}; run `vincent task reopen {task.id}` first", state=task.state
        )
