"""The registry, validation, and what a task that does not exist yet would run."""

from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine.tasks import sources, workflow_for_run
from vincent.engine.tasks.creation import known_project
from vincent.engine.tasks.requests import WorkflowRequest
from vincent.engine.tasks.template_facts import project_facts
from vincent.model import shapes
from vincent.model.errors import NotFoundError
from vincent.model.records import Project
from vincent.model.replies.workflows import (
    ChosenValue,
    RenderedWorkflow,
    ResolvedBranch,
    ResolvedStep,
    ResolvedWorkflow,
    WorkflowList,
)
from vincent.model.rules import max_bytes
from vincent.model.units import MIB
from vincent.server.exchange import LARGE_BODY, Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.settings import project_file
from vincent.store import tasks
from vincent.workflow import branch_names, definition, fields, preview
from vincent.workflow.context import ProjectFacts, Scene, TaskFacts
from vincent.workflow.expansion import Expander
from vincent.workflow.loading import from_snapshot, parse
from vincent.workflow.resolution import resolve
from vincent.workflow.schema import AgentStep, Step, Workflow

_STAND_IN_ID = 987654321


@dataclass(frozen=True)
class _Source:
    yaml: Annotated[str, max_bytes(MIB)]


@dataclass(frozen=True, kw_only=True)
class _Candidate(WorkflowRequest):
    project_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class _Resolvable(_Candidate):
    expand: bool = False


class WorkflowRoutes(Resource):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/workflows", self._list),
            Route("GET", "/workflows/definition", self._definition),
            Route("POST", "/workflows/validate", self._validate, LARGE_BODY),
            Route("POST", "/workflows/render", self._render, LARGE_BODY),
            Route("GET", "/tasks/{id}/workflow", self._of_task),
            Route("POST", "/resolve", self._resolve, LARGE_BODY),
        ]

    def _list(self, request: Request) -> Reply:
        project_id, view = self._view(request)
        entries = [
            definition.entry_document(it, project_id, view.config, view.catalog)
            for it in view.registry.entries()
        ]
        return document(WorkflowList(workflows=entries))

    def _definition(self, request: Request) -> Reply:
        name = request.text("name")
        project_id, view = self._view(request)
        if (entry := view.registry.find(name)) is None:
            raise NotFoundError(view.registry.not_found(name))
        return document(definition.definition_document(entry, project_id, view.config, view.catalog))

    def _validate(self, request: Request) -> Reply:
        catalog, parsed = self.services.catalog(), parse(request.body(_Source).yaml)
        judged = definition.validation_document(parsed, catalog.config, catalog)
        if request.flag("definition") and judged["valid"]:
            judged["definition"] = shapes.to_data(parsed.workflow)
        return document(judged)

    def _of_task(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            return document(shapes.to_data(from_snapshot(tasks.snapshot(db, tasks.get(db, request.id).id))))

    def _resolve(self, request: Request) -> Reply:
        candidate = request.body(_Resolvable)
        project, expander, workflow = self._expand(candidate)
        if not (candidate.expand or request.flag("expand")):
            # As written, so that a client can pair these steps with those that the registry lists.
            workflow = _source(candidate, expander, project).parsed.workflow or workflow

        steps = [_resolved(step, candidate, workflow, expander) for step in workflow.steps]
        branch = (
            _branch(candidate, _facts(candidate, workflow, project), project, expander) if project else None
        )
        return document(ResolvedWorkflow(workflow=workflow.name, steps=steps, branch=branch))

    def _render(self, request: Request) -> Reply:
        candidate = request.body(_Candidate)
        project, expander, workflow = self._expand(candidate)
        facts = _facts(candidate, workflow, project)
        branch = _branch(candidate, facts, project, expander)["value"] if project else "<branch>"
        about = project_facts(project) if project else ProjectFacts("<project>", "<project path>", "<base>")
        scene = Scene(workflow, replace(facts, id=0, branch_name=branch), about, "<worktree>")
        steps = preview.preview(scene, candidate, expander.catalog)
        return document(RenderedWorkflow(workflow=workflow.name, steps=steps))

    def _view(self, request: Request) -> tuple[int | None, Expander]:
        project = self.project_in_query(request)
        return project.id if project else None, self.services.expander(project)

    def _expand(self, candidate: _Candidate) -> tuple[Project | None, Expander, Workflow]:
        with self.services.store.read() as db:
            project = None if candidate.project_id is None else known_project(db, candidate.project_id)
        expander = self.services.expander(project)
        return project, expander, _source(candidate, expander, project).snapshot(expander, candidate).workflow


def _source(candidate: _Candidate, expander: Expander, project: Project | None) -> sources.Source:
    builds = project and (candidate.run or candidate.workflow_name(project) == workflow_for_run.NAME)
    return sources.of(
        candidate, expander, project, project_file.read(project.path).check if project and builds else ""
    )


def _resolved(step: Step, candidate: _Candidate, workflow: Workflow, expander: Expander) -> ResolvedStep:
    agent = model = effort = None
    if isinstance(step, AgentStep):
        chosen = resolve(step, candidate, workflow, expander.catalog)
        agent, model, effort = (
            ChosenValue(value=it.value, source=it.source)
            for it in (chosen.agent, chosen.model, chosen.effort)
        )
    return {
        "id": step.id,
        "name": step.label,
        "type": step.kind,
        "agent": agent,
        "model": model,
        "effort": effort,
    }


def _facts(candidate: _Candidate, workflow: Workflow, project: Project | None) -> TaskFacts:
    base = candidate.base_branch or (project.default_branch if project else "<base>")
    values = fields.with_defaults(workflow.fields, candidate.fields)
    return TaskFacts(_STAND_IN_ID, candidate.title, candidate.description or "", values, base)


def _branch(candidate: _Candidate, facts: TaskFacts, project: Project, expander: Expander) -> ResolvedBranch:
    rule = branch_names.rule(candidate.branch_name, project.branch_template, expander.config)
    name = rule.name(facts, project_facts(project))
    uses_id = name != rule.name(replace(facts, id=1), project_facts(project))
    value = name.replace(str(_STAND_IN_ID), "<id>") if uses_id else name
    return {"value": value, "source": rule.source, "placeholder": uses_id}
