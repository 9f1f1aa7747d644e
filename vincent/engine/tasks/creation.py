"""Creates a task. Everything that can be refused is refused here, before anything is stored."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from vincent.agents import roster
from vincent.agents.catalog import Catalog
from vincent.engine.services import Services
from vincent.engine.tasks import (
    agent_limits,
    budget,
    field_values,
    from_forge,
    lanes,
    naming,
    sources,
    uploads,
    workflow_for_run,
)
from vincent.engine.tasks.new_task import NewTask
from vincent.engine.tasks.requests import RunRequest, TaskRequest
from vincent.git import branches, repository
from vincent.git.branches import Base
from vincent.git.command import Git
from vincent.model.errors import InvalidError, NotFoundError, ReasonedError, StorageError
from vincent.model.permissions import PermissionMode
from vincent.model.records import Issue, Project, ProjectCommands
from vincent.model.report import Report
from vincent.model.task import Budget, StartFrom, Task, TaskSettings, TriggeredBy
from vincent.settings import project_file
from vincent.settings.config import Config
from vincent.store import idempotency, projects, tasks
from vincent.store.database import Reader, Transaction
from vincent.store.idempotency import Claim
from vincent.workflow import branch_names, fields
from vincent.workflow.context import TaskFacts
from vincent.workflow.expansion import Expander, Snapshot
from vincent.workflow.prefill import Prefill, prefill
from vincent.workflow.runner_checks import check_runners, unknown_runner
from vincent.workflow.schema import Workflow, walk
from vincent.workflow.shells import exit_status


@dataclass(frozen=True)
class FromTrigger:
    """The trigger that asks for a task. `record` is given the task's transaction and its id."""

    by: TriggeredBy
    record: Callable[[Transaction, int], None]


def create(
    services: Services,
    request: TaskRequest,
    claim: Claim | None,
    *,
    only_proved: bool = False,
    trigger: FromTrigger | None = None,
) -> tuple[int, list[str]]:
    """Creates the task, and gives its id and the warnings about it."""
    request = replace(request, github_issue=request.issue or request.github_issue)
    if not (request.title.strip() or request.github_issue or request.github_pull):
        raise InvalidError("title: must be given and not empty, unless the task comes from a GitHub issue")
    with services.store.read() as db:
        if claim and (earlier := idempotency.earlier_task(db, claim)):
            return earlier, []
        project = known_project(db, request.project_id)
        stacked_on = _check_dependencies(db, request)
    require_present(project)
    expander, commands = services.expander(project), project_file.read(project.path)
    pull = None
    if request.github_pull and not request.caller:
        request, pull = from_forge.on_pull_request(services, project, commands, request)
    source = sources.of(request, expander, project, commands.check, from_issue=bool(request.github_issue))
    if request.caller:
        request = agent_limits.apply(services.store, expander, project, request, source)
    snapshot = _snapshot(source, expander, request)
    lanes.require_known_projects(services.store, snapshot.workflow)
    issue = None
    if request.github_issue:
        issue = from_forge.connect(services, project, commands, request.base_branch).forge.issue(
            request.github_issue
        )
    request = from_forge.on_fetched_base(project, commands, request)
    base_branch = stacked_on.branch.name if stacked_on else request.base_branch or project.default_branch
    facts = replace(_facts(request, snapshot.workflow, issue), base_branch=base_branch)
    rule = branch_names.rule(request.branch_name, project.branch_template, expander.config)
    with services.naming:
        with services.store.read() as db:
            if claim and (earlier := idempotency.earlier_task(db, claim)):
                return earlier, []
        facts, base = naming.Namer(services.store, project).name(rule, facts)
        if base is None and not stacked_on:
            raise _no_base(project, base_branch)
        new = NewTask(
            project_id=project.id,
            facts=facts,
            workflow=snapshot.workflow,
            workflow_yaml=snapshot.text,
            merge_into=stacked_on.branch.merge_into if stacked_on else base.local_branch if base else None,
            github_issue=issue,
            pull_request=pull,
            settings=_settings(request, commands, stacked_on),
            budget=Budget(request.max_task_cost_usd or None, request.max_task_tokens or None),
            paused=request.paused,
            after=request.after,
            stack=request.stack,
            start_from=_existing_work(project, request, base, only_proved),
            uploads=request.attachments,
            triggered_by=trigger.by if trigger else None,
        )
        _require_target(snapshot.workflow, new.merge_into, base_branch)
        from_forge.require_upstream(project, request, new.merge_into, base_branch)
        with _inserting(services, facts.id, None if request.after or new.start_from else base) as tx:
            known_project(tx, project.id)
            new.insert(tx, expander.config)
            if source.run:
                tasks.set_run_request(tx, facts.id, source.run)
            if claim:
                idempotency.remember(tx, claim, facts.id)
            if trigger:
                trigger.record(tx, facts.id)
    warnings = _warnings(services, request, snapshot, commands) + ([base.lag] if base and base.lag else [])
    if any(step.kind == "pull_request" for step in walk(snapshot.workflow.steps)) and not stacked_on:
        warnings += from_forge.warnings(services, project, commands, request.base_branch)
    if source.run:
        return facts.id, _for_a_run(warnings, source.run, commands)
    if commands.check.strip() and _is_adhoc(expander, project, request):
        warnings.append(
            f"the workflow adhoc leaves out the project's check, until `vincent task check {facts.id}` or a "
            "merge. With `--workflow run` the agent is held to it"
        )
    return facts.id, warnings


def check(
    services: Services, request: TaskRequest, issue: Issue | None, filled_later: Collection[str]
) -> list[str]:
    """Refuses a request that is to be made again and again, as far as that needs no remote.

    It stores nothing, and gives the warnings. The fields in `filled_later` may be missing.
    """
    with services.store.read() as db:
        project = known_project(db, request.project_id)
        uploads.require_present(db, request.attachments)
    require_present(project)
    expander, commands = services.expander(project), project_file.read(project.path)
    from_issue = bool(request.issue or request.github_issue)
    source = sources.of(request, expander, project, commands.check, from_issue=from_issue)
    snapshot = _snapshot(source, expander, request)
    lanes.require_known_projects(services.store, snapshot.workflow)
    base_branch = request.base_branch or project.default_branch
    _facts(request, snapshot.workflow, issue, filled_later)
    if (base := branches.resolve_base(Git(Path(project.path)), base_branch)) is None:
        raise _no_base(project, base_branch)
    _require_target(snapshot.workflow, base.local_branch, base_branch)
    from_forge.require_upstream(project, request, base.local_branch, base_branch)
    _existing_work(project, request, base, only_proved=False)
    warnings = _warnings(services, request, snapshot, commands)
    if request.restricted:
        used = dict(budget.agents_of(snapshot.workflow, request, catalog := services.catalog()))
        warnings += (
            f"{it.name} cannot be restricted, so each task will block; choose another agent with --agent"
            for it in catalog.agents()
            if it.name in used and PermissionMode.RESTRICTED not in it.adapter.modes
        )
    return _for_a_run(warnings, source.run, commands) if source.run else warnings


def _snapshot(source: sources.Source, expander: Expander, request: TaskRequest) -> Snapshot:
    if source.run and source.run.allow and not request.restricted:
        raise InvalidError("--allow goes with --restricted; without it every tool is allowed")
    snapshot = source.snapshot(expander, request)
    _require_runners(request, snapshot.workflow, expander.config)
    return snapshot


def _no_base(project: Project, base_branch: str) -> InvalidError:
    return InvalidError(f"base_branch: {project.name} has no branch, tag or commit {base_branch!r}")


def _require_target(workflow: Workflow, merge_into: str | None, base_branch: str) -> None:
    if not merge_into and any(step.kind == "merge" for step in walk(workflow.steps)):
        raise InvalidError(
            f"base_branch: the workflow merges, and {base_branch} has no local branch to merge into"
        )


def _for_a_run(warnings: list[str], run: RunRequest, commands: ProjectCommands) -> list[str]:
    if run.check is None and not commands.check.strip():
        unchecked = "nothing will be checked; give --check CMD, or have `vincent init` find the project's"
        warnings = [*warnings, unchecked]
    return workflow_for_run.plain_warnings(warnings)


def _existing_work(
    project: Project, request: TaskRequest, base: Base | None, only_proved: bool
) -> StartFrom | None:
    if not request.start_from:
        return None
    if request.stack or base is None:
        raise InvalidError("start_from: a stacked task starts from its dependency's branch")
    git = Git(Path(project.path))
    if (start := branches.resolve_base(git, request.start_from)) is None:
        raise InvalidError(f"start_from: {project.name} has no branch, tag or commit {request.start_from!r}")
    if (common := branches.common_ancestor(git, start.sha, base.sha)) is None:
        problem = f"{request.start_from!r} shares no history with its base"
        raise InvalidError(f"start_from: {problem}; in a shallow clone, run `git fetch --unshallow`")
    return StartFrom(start.sha, common, only_proved)


def _is_adhoc(expander: Expander, project: Project, request: TaskRequest) -> bool:
    entry = None if request.workflow_yaml else expander.registry.find(request.workflow_name(project))
    return entry is not None and entry.scope == "builtin"


def _settings(request: TaskRequest, commands: ProjectCommands, stacked_on: Task | None) -> TaskSettings:
    inherited = stacked_on.settings.env if stacked_on else {}  # Its merge runs that task's checks.
    return TaskSettings(
        **vars(request.choice),
        priority=request.priority,
        runner=request.runner or None,
        restricted=request.restricted,
        env={**inherited, **request.env},
        commands=commands,
        commit_message=None,
    )


def _warnings(
    services: Services, request: TaskRequest, snapshot: Snapshot, commands: ProjectCommands
) -> list[str]:
    warnings = snapshot.warnings + fields.likely_typos(snapshot.workflow.fields, request.fields)
    caps = Budget(request.max_task_cost_usd, request.max_task_tokens)
    warnings += budget.cap_warnings(caps, snapshot.workflow, request, services.catalog())
    warnings += _missing_agents(snapshot.workflow, request, services.catalog())
    if hidden := exit_status.caution(commands.check):
        warnings.append(f".vincent/project.yaml: check: {hidden}")
    return warnings


def _missing_agents(workflow: Workflow, request: TaskRequest, catalog: Catalog) -> Iterator[str]:
    """A warning for each agent that cannot start. A reviewer would show that only after all the work."""
    for name, model in dict(budget.agents_of(workflow, request, catalog)).items():
        agent = roster.find(catalog.config, name)
        if agent and not agent.locate():
            yield f"the agent {name} is not installed, so its steps will fail; see `vincent agents`"
        elif agent and agent.facts and agent.facts.not_set_up and not model:
            yield f"the steps of the agent {name} will fail: {agent.facts.not_set_up}"


def _require_runners(request: TaskRequest, workflow: Workflow, config: Config) -> None:
    if complaint := unknown_runner(config, request.runner):
        raise InvalidError(f"runner: {complaint}")
    report = Report()
    check_runners(workflow, config, report, defaults=not request.runner)
    report.raise_errors(f"workflow {workflow.name!r}")


def require_present(project: Project) -> None:
    try:
        repository.require_present(Git(Path(project.path)))
    except ReasonedError as error:
        mend = f"vincent project set {project.id} --path NEW"
        raise InvalidError(f"project_id: {error}; run `{mend}`") from error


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


def _facts(
    request: TaskRequest, workflow: Workflow, issue: Issue | None, filled_later: Collection[str] = ()
) -> TaskFacts:
    """The task's title, description and fields. The request wins over the issue, even where it is empty."""
    filled = prefill(issue, workflow) if issue else Prefill("", "", {})
    return TaskFacts(
        title=request.title if request.title.strip() else filled.title,
        description=filled.description if request.description is None else request.description,
        fields=field_values.complete_fields(
            workflow, {**filled.fields, **request.fields}, filled_later=filled_later
        ),
    )


def known_project(db: Reader, project_id: int) -> Project:
    """The project that a request's body names. An unknown one is a 400, and not a 404."""
    try:
        return projects.get(db, project_id)
    except NotFoundError as error:
        raise InvalidError(f"project_id: {error}") from error


def _check_dependencies(db: Reader, request: TaskRequest) -> Task | None:
    """Checks `after` and `stack`, and gives the task that the new one is stacked on, if any."""
    try:
        dependencies = [tasks.get(db, task_id) for task_id in set(request.after)]
    except NotFoundError as error:
        raise InvalidError(f"after: {error}") from error
    if not request.stack:
        return None
    if len(dependencies) != 1 or dependencies[0].project_id != request.project_id:
        raise InvalidError("stack: needs exactly one task in after, of the same project")
    if request.base_branch:
        raise InvalidError("base_branch: a stacked task starts from its dependency's branch")
    return dependencies[0]
