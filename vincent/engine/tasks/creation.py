"""Creates a task. Everything that can be refused is refused here, before anything is stored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vincent.engine.services import Services
from vincent.engine.tasks import budget, lanes, naming, position
from vincent.engine.tasks.requests import TaskRequest
from vincent.git import repository
from vincent.git.branches import Base
from vincent.git.command import Git
from vincent.model.errors import InvalidError, NotFoundError, ReasonedError, StorageError
from vincent.model.reasons import QueuedReason
from vincent.model.records import Issue, Project, Task
from vincent.model.report import Report
from vincent.model.states import State
from vincent.settings import project_file
from vincent.settings.config import Config
from vincent.store import idempotency, projects, queue, tasks
from vincent.store.database import Reader, Transaction
from vincent.store.idempotency import Claim
from vincent.workflow import branch_names, fields
from vincent.workflow.context import TaskFacts
from vincent.workflow.prefill import Prefill, prefill
from vincent.workflow.runner_checks import check_runners, unknown_runner
from vincent.workflow.schema import Workflow
from vincent.workflow.shells import exit_status


def create(
    services: Services, draft: TaskRequest, claim: Claim | None, fetch_issue: Callable[[Project, int], Issue]
) -> tuple[int, list[str]]:
    """The task's id, and warnings about it."""
    if not draft.title.strip() and not draft.github_issue:
        raise InvalidError("title: must be given and not empty, unless the task comes from a GitHub issue")
    with services.store.read() as db:
        if claim and (earlier := idempotency.earlier_task(db, claim)):
            return earlier, []
        project = known_project(db, draft.project_id)
        stacked_on = _check_dependencies(db, draft)
    _require_present(project)
    expander = services.expander(project)
    snapshot = expander.snapshot(draft.source(expander, project), draft)
    _require_runners(draft, snapshot.workflow, expander.config)
    issue = fetch_issue(project, draft.github_issue) if draft.github_issue else None
    base_branch = stacked_on.branch_name if stacked_on else draft.base_branch or project.default_branch
    facts = replace(_facts(draft, snapshot.workflow, issue), base_branch=base_branch)
    rule = branch_names.rule(draft.branch_name, project.branch_template, expander.config)
    row = _columns(draft, snapshot.workflow, expander.config)
    commands = project_file.read(project.path)
    row |= {"commands": commands, "github_issue": issue}
    row["env"] = {**(stacked_on.env if stacked_on else {}), **draft.env}  # Its merge runs that task's checks.
    with services.naming:
        with services.store.read() as db:
            if claim and (earlier := idempotency.earlier_task(db, claim)):
                return earlier, []
        facts, base = naming.Namer(services.store, project).name(rule, facts)
        if base is None and not stacked_on:
            raise InvalidError(f"base_branch: {project.name} has no branch, tag or commit {base_branch!r}")
        row["merge_into"] = stacked_on.merge_into if stacked_on else base and base.local_branch
        if not row["merge_into"] and any(step.kind == "merge" for step in snapshot.workflow.steps):
            raise InvalidError(
                f"base_branch: the workflow merges, and {base_branch} has no local branch to merge into"
            )
        with _inserting(services, facts.id, None if draft.after else base) as tx:
            known_project(tx, project.id)
            tasks.insert(tx, {**vars(facts), **row}, snapshot.text)
            queue.add_dependencies(tx, facts.id, draft.after)
            if claim:
                idempotency.remember(tx, claim, facts.id)
    warnings = snapshot.warnings + fields.likely_typos(snapshot.workflow.fields, draft.fields)
    if draft.max_task_cost_usd:
        warnings += budget.unpriced_warnings(snapshot.workflow, draft, services.catalog())
    if hidden := exit_status.caution(commands.check):
        warnings.append(f".vincent/project.yaml: check: {hidden}")
    return facts.id, warnings


def _require_runners(draft: TaskRequest, workflow: Workflow, config: Config) -> None:
    if complaint := unknown_runner(config, draft.runner):
        raise InvalidError(f"runner: {complaint}")
    report = Report()
    check_runners(workflow, config, report, defaults=not draft.runner)
    report.raise_errors(f"workflow {workflow.name!r}")


def _require_present(project: Project) -> None:
    try:
        repository.require_present(Git(Path(project.path)))
    except ReasonedError as error:
        mend = f"vincent project set {project.id} --path NEW"
        raise InvalidError(f"project_id: {error}; run `{mend}`") from error


def _columns(draft: TaskRequest, workflow: Workflow, config: Config) -> dict[str, object]:
    return {
        **naming.override_columns(draft),
        **position.at(workflow, 0, config),
        "project_id": draft.project_id,
        "state": State.PAUSED if draft.paused else State.QUEUED,
        "queued_reason": QueuedReason.DEPENDENCY if draft.after and not draft.paused else None,
        "awaits_dependencies": bool(draft.after),
        "stack": draft.stack,
        "workflow": workflow.name,
        "step_total": len(workflow.steps),
        "priority": draft.priority,
        "restricted": draft.restricted,
        "runner_override": draft.runner or None,
        "max_task_cost_usd": draft.max_task_cost_usd or None,
        "max_task_tokens": draft.max_task_tokens or None,
    }


@contextmanager
def _inserting(services: Services, task_id: int, base: Base | None) -> Iterator[Transaction]:
    """The transaction for a new task, whose commit hands `base` to the scheduler."""
    try:
        with services.store.write() as tx:
            yield tx
            if base:
                services.fresh_bases[task_id] = base.sha
    except StorageError:
        services.fresh_bases.pop(task_id, None)  # The id goes to another task.
        raise


def _facts(draft: TaskRequest, workflow: Workflow, issue: Issue | None) -> TaskFacts:
    """What the draft says wins over the issue, even an empty description or field."""
    filled = prefill(issue, workflow) if issue else Prefill("", "", {})
    return TaskFacts(
        title=draft.title if draft.title.strip() else filled.title,
        description=filled.description if draft.description is None else draft.description,
        fields=lanes.complete_fields(workflow, {**filled.fields, **draft.fields}),
    )


def known_project(db: Reader, project_id: int) -> Project:
    """For an id in a body, where an unknown one is the request's mistake."""
    try:
        return projects.get(db, project_id)
    except NotFoundError as error:
        raise InvalidError(f"project_id: {error}") from error


def _check_dependencies(db: Reader, draft: TaskRequest) -> Task | None:
    """Gives the task that the draft is stacked on, if it is."""
    try:
        dependencies = [tasks.get(db, task_id) for task_id in set(draft.after)]
    except NotFoundError as error:
        raise InvalidError(f"after: {error}") from error
    if not draft.stack:
        return None
    if len(dependencies) != 1 or dependencies[0].project_id != draft.project_id:
        raise InvalidError("stack: needs exactly one task in after, of the same project")
    if draft.base_branch:
        raise InvalidError("base_branch: a stacked task starts from its dependency's branch")
    return dependencies[0]
