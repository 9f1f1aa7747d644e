"""The inbox, the merge queue, and usage."""

from __future__ import annotations

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import PROJECT, Argument, Command, given
from vincent.client.views import overview as views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values

_PROJECT = Argument("--project", "only this project's, by id or name")


def _scope(client: Client, values: Values) -> Values:
    return {"project_id": lookup.project(client, values["project"])["id"]} if values.get("project") else {}


COMMANDS = (
    Command(
        "inbox",
        "list what needs you, each with its command",
        (_PROJECT,),
        lambda client, values: client.get("/inbox", **_scope(client, values)),
        views.inbox,
    ),
    Command(
        "queue",
        "list the merges that wait for their turn",
        (PROJECT,),
        lambda client, values: client.get(
            f"/projects/{lookup.project(client, values.get('project'))['id']}/merge_queue"
        ),
        views.merge_queue,
    ),
    Command(
        "usage",
        "add up cost, tokens and time, and what came of them",
        (
            Argument("--since", "a time ago or a date; 7d by default", shown="WHEN"),
            Argument("--by", "agent (the default), model, project or day"),
            _PROJECT,
        ),
        lambda client, values: client.get("/usage", **given(values, "since", "by"), **_scope(client, values)),
        views.usage,
        key="U",
    ),
)
