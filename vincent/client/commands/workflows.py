"""Looking at the workflows that the daemon knows."""

from __future__ import annotations

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import AGENT_CHOICE, FIELD, PROJECT, Argument, Command, Values, given
from vincent.client.views import graph
from vincent.client.views import workflows as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.workflows import (
        Chart,
        DefinedWorkflow,
        DrawnWorkflow,
        RenderedWorkflow,
        WorkflowList,
    )

_NAME = Argument("NAME", "the workflow", key="workflow")


def _list(client: Client, values: Values) -> WorkflowList:
    listed: WorkflowList = client.get(
        "/workflows", project_id=lookup.workflow_scope(client, values.get("project"))
    )
    return listed


def _definition(client: Client, values: Values) -> DefinedWorkflow:
    project_id = lookup.workflow_scope(client, values.get("project"))
    entry: DefinedWorkflow = client.get(
        "/workflows/definition", name=values["workflow"], project_id=project_id
    )
    return entry


def drawable(entry: DefinedWorkflow, values: Values) -> DrawnWorkflow:
    if entry["definition"] is None:
        command = f"validate {entry['file']}" if entry["file"] else f"show {entry['name']}"
        raise InvalidError(f"workflow {entry['name']!r} has errors; run `vincent workflow {command}`")
    chart: Chart = {"mermaid": graph.mermaid(entry["definition"])} if values.get("mermaid") else {}
    return {**entry, **chart}


def _render(client: Client, values: Values) -> RenderedWorkflow:
    body = {
        "title": "<title>",
        **given(values, "workflow", "title", "description", "agent", "model", "effort"),
        "fields": dict(values.get("fields") or ()),
        "project_id": lookup.workflow_scope(client, values.get("project")),
    }
    rendered: RenderedWorkflow = client.post("/workflows/render", body)
    return rendered


COMMANDS = (
    Command("workflow ls", "list workflows, with any errors", (PROJECT,), _list, views.listing),
    Command(
        "workflow show", "show a workflow's fields and steps", (_NAME, PROJECT), _definition, views.detail
    ),
    Command(
        "workflow graph",
        "draw a workflow",
        (_NAME, PROJECT, Argument("--mermaid", "as a Mermaid flowchart")),
        lambda client, values: drawable(_definition(client, values), values),
        views.drawing,
    ),
    Command(
        "workflow render",
        "show the prompts and commands that a task would get",
        (
            _NAME,
            PROJECT,
            Argument("--title TITLE", "the task's"),
            Argument("--description TEXT", "the task's"),
            FIELD,
            *AGENT_CHOICE,
        ),
        _render,
        views.rendering,
    ),
)
