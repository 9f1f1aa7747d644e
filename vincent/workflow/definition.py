"""Workflows as the API shows them: registry entries, definitions as authored, and problems."""

from vincent.model import shapes
from vincent.model.report import Problem
from vincent.settings.config import Config
from vincent.workflow.context import runs_here
from vincent.workflow.expansion import includes
from vincent.workflow.loading import Parsed
from vincent.workflow.registry import Entry
from vincent.workflow.resolution import Catalog, requires_input
from vincent.workflow.schema import AgentStep, Field, Step, Workflow


def entry_document(
    entry: Entry, project_id: int | None, config: Config, catalog: Catalog
) -> dict[str, object]:
    """A broken file is described as far as it could be read."""
    report = entry.parsed.validate(config, catalog)
    workflow = entry.parsed.workflow or Workflow(name=entry.name, steps=())
    return {
        "name": entry.name,
        "scope": entry.scope,
        "project_id": project_id if entry.scope == "project" else None,
        "file": str(entry.file) if entry.file else None,
        "description": workflow.description,
        "fields": [_field(field) for field in workflow.fields],
        "steps": [_step(step, workflow) for step in workflow.steps],
        "platform_supported": runs_here(workflow),
        "requires_input": requires_input(workflow),
        **shapes.present(
            platforms=list(workflow.platforms),
            includes=includes(workflow),
            errors=_problems(report.errors),
            warnings=_problems(report.warnings),
            error="; ".join(map(str, report.errors)),
        ),
    }


def definition_document(
    entry: Entry, project_id: int | None, config: Config, catalog: Catalog
) -> dict[str, object]:
    document = entry_document(entry, project_id, config, catalog)
    if "errors" in document:
        return document | {"definition": None}
    return document | {"definition": shapes.to_data(entry.parsed.workflow) | {"fields": document["fields"]}}


def validation_document(parsed: Parsed, config: Config, catalog: Catalog) -> dict[str, object]:
    report = parsed.validate(config, catalog)
    return {
        "valid": not report.errors,
        **shapes.present(name=parsed.name),
        "errors": _problems(report.errors),
        "warnings": _problems(report.warnings),
    }


def _field(field: Field) -> dict[str, object]:
    return {"name": field.name, "type": field.type, "required": field.required, **shapes.to_data(field)}


def _step(step: Step, workflow: Workflow) -> dict[str, object]:
    agent = (step.agent or workflow.defaults.agent) if isinstance(step, AgentStep) else None
    return {"id": step.id, "name": step.label, "type": step.kind, "agent": agent}


def _problems(problems: list[Problem]) -> list[dict[str, object]]:
    return [shapes.present(**vars(problem)) for problem in problems]
