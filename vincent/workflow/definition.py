"""Workflows as the API shows them: registry entries, definitions as authored, and problems."""

from vincent.model import shapes
from vincent.model.replies import without_empty
from vincent.model.replies.workflows import (
    DefinedWorkflow,
    FieldReply,
    ListedStep,
    ProblemReply,
    ValidationReply,
    WorkflowEntry,
)
from vincent.model.report import Problem, Report
from vincent.settings.config import Config
from vincent.workflow.context import runs_here
from vincent.workflow.expansion import includes
from vincent.workflow.loading import Parsed
from vincent.workflow.registry import Entry
from vincent.workflow.resolution import Catalog, requires_input
from vincent.workflow.schema import AgentStep, Field, Step, Workflow


def entry_document(entry: Entry, project_id: int | None, config: Config, catalog: Catalog) -> WorkflowEntry:
    """A registry entry as the API lists it. A broken file is described as far as it could be read."""
    report = entry.parsed.validate(config, catalog)
    workflow = entry.parsed.workflow or Workflow(name=entry.name, steps=())
    shown: WorkflowEntry = {
        "name": entry.name,
        "scope": entry.scope,
        "project_id": project_id if entry.scope == "project" else None,
        "file": str(entry.file) if entry.file else None,
        "description": workflow.description,
        "fields": [_field(field) for field in workflow.fields],
        "steps": [_step(step, workflow) for step in workflow.steps],
        "platform_supported": runs_here(workflow),
        "requires_input": requires_input(workflow),
        "platforms": list(workflow.platforms),
        "includes": includes(workflow),
        "errors": _problems(report.errors),
        "warnings": _problems(report.warnings),
        "error": "; ".join(map(str, report.errors)),
    }
    return without_empty(shown, "platforms", "includes", "errors", "warnings", "error")


def definition_document(
    entry: Entry, project_id: int | None, config: Config, catalog: Catalog
) -> DefinedWorkflow:
    document = entry_document(entry, project_id, config, catalog)
    if "errors" in document:
        return {**document, "definition": None}
    return {**document, "definition": shapes.to_data(entry.parsed.workflow) | {"fields": document["fields"]}}


def validation_document(parsed: Parsed, config: Config, catalog: Catalog) -> ValidationReply:
    return report_document(parsed.validate(config, catalog), parsed.name)


def report_document(report: Report, name: str = "") -> ValidationReply:
    shown: ValidationReply = {
        "valid": not report.errors,
        "name": name,
        "errors": _problems(report.errors),
        "warnings": _problems(report.warnings),
    }
    return without_empty(shown, "name")


def _field(field: Field) -> FieldReply:
    written: FieldReply = shapes.to_data(field)
    return FieldReply(name=field.name, type=field.type, required=field.required) | written


def _step(step: Step, workflow: Workflow) -> ListedStep:
    agent = (step.agent or workflow.defaults.agent) if isinstance(step, AgentStep) else None
    return {"id": step.id, "name": step.label, "type": step.kind, "agent": agent}


def _problems(problems: list[Problem]) -> list[ProblemReply]:
    shown = (ProblemReply(message=it.message, path=it.path or "", line=it.line or 0) for it in problems)
    return [without_empty(it, "path", "line") for it in shown]
