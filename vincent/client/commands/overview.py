"""The inbox, the merge queue, and usage."""

from vincent.client import lookup
from vincent.client.table import ONLY_PROJECT, PROJECT, Argument, Command, given
from vincent.client.views import overview as views

COMMANDS = (
    Command(
        "inbox",
        "list what needs you, each with its command",
        (ONLY_PROJECT,),
        lambda client, values: client.get("/inbox", project_id=lookup.project_filter(client, values)),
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
            Argument("--since WHEN", "a time ago or a date; 7d by default"),
            Argument("--by BY", "agent (the default), model, project or day"),
            ONLY_PROJECT,
        ),
        lambda client, values: client.get(
            "/usage", **given(values, "since", "by"), project_id=lookup.project_filter(client, values)
        ),
        views.usage,
        key="U",
    ),
)
