"""Starts a task that answers a question, or puts one more to the last such task."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from vincent.engine.services import Services
from vincent.engine.tasks import creation, uploads
from vincent.engine.tasks.new_task import NewTask
from vincent.engine.tasks.requests import AgentRequest, Name, Variables
from vincent.engine.tasks.uploads import Uploads
from vincent.engine.workspace import content
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, trees
from vincent.git.command import Git
from vincent.model.errors import ConflictError, InvalidError, NotFoundError
from vincent.model.records import Project, ProjectCommands
from vincent.model.rules import Dollars, Text, max_bytes
from vincent.model.states import Move, State
from vincent.model.task import Ask, Budget, Task, TaskSettings
from vincent.model.text import heading_and_rest, last_bytes
from vincent.model.units import KIB
from vincent.store import step_runs, tasks
from vincent.workflow.context import TaskFacts
from vincent.workflow.loading import parse
from vincent.workflow.resolution import overlay

_WORKFLOW = "{name: ask, steps: [{id: answer, type: agent, prompt: '{{ task.title }}', max_retries: 0}]}"
_PRIORITY = 1000  # Someone is waiting for the answer.


@dataclass(frozen=True, kw_only=True)
class AskRequest(AgentRequest):
    question: Annotated[Text, max_bytes(32 * KIB)]
    project_id: int | None = None
    task_id: int | None = None
    continue_: bool = False
    workflow: bool = False  # The answer is to be a valid workflow that does what `question` says.
    base_branch: Name = ""
    attachments: Uploads = ()
    env: Variables = field(default_factory=dict)
    max_task_cost_usd: Dollars | None = None


def ask(
    services: Services, request: AskRequest, turn: Callable[[int], AbstractContextManager[None]]
) -> tuple[int, list[str]]:
    """Queues the question, and gives the id of its task and warnings."""
    with services.store.read() as db:
        about = tasks.get(db, request.task_id) if request.task_id else None
        if (project_id := about.project_id if about else request.project_id) is None:
            raise InvalidError("project_id: give project_id or task_id")
        project = creation.known_project(db, project_id)
        last = about if about and about.ask else tasks.last_ask(db, project.id, request.task_id)
    creation.require_present(project)
    if not request.continue_:
        return _begin(services, request, project, about)
    if last is None:
        raise ConflictError("there is no earlier question to continue; ask without -c", reason="no_question")
    with turn(last.id):
        return _go_on(services, request, project, last.id)


def _begin(
    services: Services, request: AskRequest, project: Project, about: Task | None
) -> tuple[int, list[str]]:
    expander, base_branch = services.expander(project), request.base_branch or project.default_branch
    # The files of a sandboxed task are read only inside that sandbox.
    runner = about.worktree.confined_by or about.settings.runner if about else None
    choice = overlay(request.choice, about.settings.choice) if about else request.choice
    snapshot = expander.snapshot(parse(_WORKFLOW), choice)
    asked = Ask(
        question=request.question,
        commit=_commit(services, project, base_branch, about),
        about=request.task_id,
        for_a_workflow=request.workflow,
    )
    title, description = heading_and_rest(request.question)
    settings = TaskSettings(
        **vars(choice),
        priority=_PRIORITY,
        runner=runner,
        restricted=False,
        env=request.env,
        commands=ProjectCommands(),
        commit_message=None,
    )
    with services.naming, services.store.write() as tx:
        new = NewTask(
            project_id=creation.known_project(tx, project.id).id,
            facts=TaskFacts(tasks.next_id(tx), title, description, {}, base_branch, ""),
            workflow=snapshot.workflow,
            workflow_yaml=snapshot.text,
            merge_into=None,
            github_issue=None,
            settings=settings,
            budget=Budget(request.max_task_cost_usd or None, None),
            ask=asked,
            uploads=request.attachments,
        )
        return new.insert(tx, expander.config).id, snapshot.warnings


def _go_on(services: Services, request: AskRequest, project: Project, task_id: int) -> tuple[int, list[str]]:
    with services.store.read() as db:
        task = tasks.get(db, task_id)
        assert task.ask
        try:
            about = tasks.get(db, task.ask.about) if task.ask.about else None
        except NotFoundError as error:
            problem = f"the last question was about task {task.ask.about}, which has been deleted"
            raise ConflictError(f"{problem}; ask without -c", reason="no_question") from error
        answers = [
            it.result for it in step_runs.of_task(db, task.id) if it.passed and it.id > task.ask.after_run_id
        ]
    if task.state is not State.ARCHIVED:
        problem = f"the last question, task {task.id}, is {task.state}; see `vincent task show {task.id}`"
        raise ConflictError(problem, state=task.state)
    choice = overlay(request.choice, task.settings.choice)
    warnings = services.expander(project).snapshot(parse(_WORKFLOW), choice).warnings
    earlier = f"{task.ask.earlier}\n\nQuestion: {task.ask.question}\n\nAnswer: {''.join(answers)}".strip()
    commit = _commit(services, project, request.base_branch or task.branch.base_branch, about)
    with services.store.write() as tx:
        newest = step_runs.newest_id(tx, task.id)
        asked = replace(
            task.ask,
            question=request.question,
            commit=commit,
            earlier=last_bytes(earlier, 32 * KIB),
            after_run_id=newest,
        )
        cleared = {"archived_at": None, "archived_from": None, "current_step": 0, "step_name": "answer"}
        runner = about.worktree.confined_by if about and about.worktree.confined_by else task.settings.runner
        tasks.move(
            tx,
            task.id,
            Move.ANSWER_AGAIN,
            ask=asked,
            runner_override=runner,
            **cleared,
            **tasks.choice_columns(choice),
        )
        uploads.attach(tx, task.id, request.attachments)
    return task.id, warnings


def _commit(services: Services, project: Project, base_branch: str, about: Task | None) -> str:
    """The commit to read. For a task, it holds the files as they are now, and its parent is their base."""
    if about:
        change = content.change(Workspace(services, about))
        return trees.unsigned_commit(change.git, change.tree, f"The work of task {about.id}", change.start)
    if (base := branches.resolve_base(Git(Path(project.path)), base_branch)) is None:
        raise InvalidError(f"base_branch: {project.name} has no branch, tag or commit {base_branch!r}")
    return base.sha
