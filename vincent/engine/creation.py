"""Creates a task. Everything that can be refused is refused here, before anything is stored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from vincent.engine import allowance, cursor, lanes, naming
from vincent.engine.services import Services
from vincent.git import repository
from vincent.git.branches import Base
from vincent.git.runner import Git
from vincent.model.errors import InvalidError, NotFoundError, ReasonedError, StorageError
from vincent.model.reasons import QueuedReason
from vincent.model.records import AgentChoice, Issue, Project, Task
from vincent.model.report import Report
from vincent.model.rules import Count, Dollars, Positive, Rule, Text, VariableName, max_bytes, max_entries
from vincent.model.states import State
from vincent.model.units import KIB, MIB
from vincent.settings import project_file
from vincent.settings.config import Config
from vincent.store import idempotency, projects, queue, tasks
from vincent.store.database import Reader, Transaction
from vincent.store.idempotency import Claim
from vincent.workflow import branch_names, fields
from vincent.workflow.context import TaskFacts
from vincent.workflow.expansion import Expander
from vincent.workflow.loading import Parsed, parse
from vincent.workflow.prefill import Prefill, prefill
from vincent.workflow.runner_checks import check_runners, unknown_runner
from vincent.workflow.schema import Workflow
from vincent.workflow.shells import exit_status

Name = Annotated[str, max_bytes(512)]
Fields = Annotated[
    Mapping[Annotated[Text, max_bytes(256)], Annotated[str, max_bytes(64 * KIB)]], max_entries(100)
]
# A system starts no process whose environment is too large.
_STARTABLE = Rule(
    lambda env: sum(len(f"{name}={value}".encode()) for name, value in env.items()) <= 64 * KIB,
    f"must be at most {64 * KIB} bytes in all",
)
Variables = Annotated[Mapping[VariableName, str | None], max_entries(100), _STARTABLE]


@dataclass(frozen=True, kw_only=True)
class Choosing(AgentChoice):
    """A request's say in which agent runs."""

    agent: Name | None = None
    model: Name | None = None
    effort: Name | None = None


@dataclass(frozen=True, kw_only=True)
class Sketch(Choosing):
    """As much of a task as decides what it would run."""

    workflow: Name = ""
    workflow_yaml: Annotated[str, max_bytes(MIB)] = ""
    description: Annotated[str, max_bytes(64 * KIB)] | None = None
    title: Annotated[str, max_bytes(KIB)] = ""
    fields: Fields = field(default_factory=dict)
    base_branch: Name = ""
    branch_name: Name = ""

    def source(self, expander: Expander, project: Project | None) -> Parsed:
        if self.workflow and self.workflow_yaml:
            raise InvalidError("workflow_yaml: give a workflow's name or its text, not both")
        if self.workflow_yaml:
            return parse(self.workflow_yaml)
        return expander.named(self.workflow or (project.default_workflow if project else None) or "adhoc")


@dataclass(frozen=True, kw_only=True)
class Draft(Sketch):
    project_id: int
    github_issue: Positive | None = None
    priority: int = 0
    restricted: bool = False
    runner: Name = ""
    env: Variables = field(default_factory=dict)
    paused: bool = False
    after: Annotated[tuple[int, ...], max_entries(100)] = ()
    stack: bool = False
    max_task_cost_usd: Dollars | None = None
    max_task_tokens: Count | None = None


def create(
    services: Services, draft: Draft, claim: Claim | None, fetch_issue: Callable[[Project, int], Issue]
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
        warnings += allowance.unpriced_warnings(snapshot.workflow, draft, services.catalog())
    if hidden := exit_status.caution(commands.check):
        warnings.append(f".vincent/project.yaml: check: {hidden}")
    return facts.id, warnings


def _require_runners(draft: Draft, workflow: Workflow, config: Config) -> None:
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


def _columns(draft: Draft, workflow: Workflow, config: Config) -> dict[str, object]:
    return {
        **naming.override_columns(draft),
        **cursor.at(workflow, 0, config),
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


def _facts(draft: Draft, workflow: Workflow, issue: Issue | None) -> TaskFacts:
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


def _check_dependencies(db: Reader, draft: Draft) -> Task | None:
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
