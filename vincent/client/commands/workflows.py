"""Looking at the workflows that the daemon knows."""

from __future__ import annotations

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import AGENT_CHOICE, FIELD, PROJECT, Argument, Command, given
from vincent.client.views import graph
from vincent.client.views import workflows as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Document
    from vincent.client.table import Values

_NAME = Argument("NAME", "the workflow", key="workflow", required=True)


def _list(client: Client, values: Values) -> object:
    return client.get("/workflows", project_id=lookup.workflow_scope(client, values.get("project")))


def _definition(client: Client, values: Values) -> Document:
    project_id = lookup.workflow_scope(client, values.get("project"))
    entry: Document = client.get("/workflows/definition", name=values["workflow"], project_id=project_id)
    return entry


def drawable(entry: Document, values: Values) -> Document:
    if entry["definition"] is None:
        raise InvalidError(
            f"workflow {entry['name']!r} has errors; run `vincent workflow validate {entry['file']}`"
        )
    return entry | ({"mermaid": graph.mermaid(entry["definition"])} if values.get("mermaid") else {})


def _render(client: Client, values: Values) -> object:
    body = {
        "title": "<title>",
        **given(values, "workflow", "title", "description", "agent", "model", "effort"),
    }
    body |= {
        "fields": dict(values.get("fields") or ()),
        "project_id": lookup.workflow_scope(client, values.get("project")),
    }
    return client.post("/workflows/render", body)


COMMANDS = (
    Command("workflow ls", "list workflows, with any errors", (PROJECT,), _list, views.listing),
    Command(
        "workflow show", "show a workflow's fields and steps", (_NAME, PROJECT), _definition, views.detail
    ),
    Command(
        "workflow graph",
        "draw a workflow",
        (_NAME, PROJECT, Argument("--mermaid", "as a Mermaid flowchart", switch=True)),
        lambda client, values: drawable(_definition(client, values), values),
        views.drawing,
    ),
    Command(
        "workflow render",
        "show the prompts and commands that a task would get",
        (
            _NAME,
            PROJECT,
            Argument("--title", "the task's"),
            Argument("--description", "the task's", shown="TEXT"),
            FIELD,
            *AGENT_CHOICE,
        ),
        _render,
        views.rendering,
    ),
)
