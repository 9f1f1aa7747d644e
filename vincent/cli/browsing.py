"""`workflow ls`, `show` and `graph`. Only looking at a repository's workflows does not register it."""

from __future__ import annotations

from functools import partial

from vincent.cli.console import Console
from vincent.cli.performing import perform
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands import BY_PATH
from vincent.client.commands.workflows import drawable
from vincent.client.table import Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.workflows import DefinedWorkflow, WorkflowList


def _browse(path: str, client: Client, console: Console, values: Values) -> int:
    if values["project"] or not (checkout := lookup.unregistered(client)):
        return perform(path, client, console, values)
    from vincent.cli import authoring  # Slow to import, and the daemon answers for every other repository.

    if path == "workflow ls":
        reply: WorkflowList | DefinedWorkflow = authoring.listed(client.paths, checkout)
    else:
        entry = authoring.defined(client.paths, checkout, values["workflow"])
        reply = drawable(entry, values) if path == "workflow graph" else entry
    console.answer(reply, BY_PATH[path].view(reply, console.width))
    return 0


ls, show, graph = (partial(_browse, f"workflow {name}") for name in ("ls", "show", "graph"))
