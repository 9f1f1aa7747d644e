"""The allow-list: which commands are tools, and with which of their arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any

from vincent.cli.mcp import arguments, creating, reading
from vincent.cli.performing import shared
from vincent.cli.verbs import VERBS
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import ID, Argument


@dataclass(frozen=True)
class Call:
    """`over` is set when nobody wants the answer any more."""

    client: Client
    over: Event


Handler = Callable[[Call, dict[str, Any]], object]


@dataclass(frozen=True)
class Tool:
    name: str
    help: str
    arguments: tuple[Argument, ...]
    handler: Handler
    reads_only: bool

    def listing(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.help,
            "inputSchema": arguments.schema(self.arguments),
            "annotations": {"readOnlyHint": self.reads_only},
        }

    def perform(self, call: Call, given: object) -> str:
        return reading.bounded(self.handler(call, arguments.values(self.arguments, given)))


def offered() -> dict[str, Tool]:
    tools = (
        _tool("task ls", "project state archived limit parent_id include_children", _tasks),
        _tool("task show", "id"),
        _tool(
            "task logs",
            "id step run verbose",
            lambda call, values: reading.logs(call.client, values),
            help="read the end of what a task's steps said",
        ),
        _tool("task diff", "id stat run", lambda call, values: reading.diff(call.client, values)),
        _tool("task receipt", "id"),
        _tool("task checkpoints", "id"),
        _tool("task findings", "id"),
        _tool("task compare", "id"),
        _tool("project ls", ""),
        _tool("workflow ls", "project", _in_project("workflow ls")),
        _tool("workflow show", "workflow project", _in_project("workflow show")),
        _tool("agents", ""),
        _tool(
            "task wait",
            "id timeout",
            lambda call, values: reading.wait(call.client, values, call.over),
            help="wait until a task finishes or needs a person; after the timeout (50s by default) the "
            "result has timed_out: true, and the task goes on",
        ),
        _tool("task cancel", "id", reads_only=False),
        _tool(
            "task add",
            "title description project workflow fields agent restricted after idempotency_key",
            lambda call, values: creating.create(call.client, values),
            help="queue a task from a registered workflow that does not merge",
            reads_only=False,
        ),
    )
    return {tool.name: tool for tool in tools}


def _tool(
    path: str, keys: str, handler: Handler | None = None, *, help: str = "", reads_only: bool = True
) -> Tool:
    # A command that takes several tasks is called with one `id` at a time.
    declared = {ID.key: ID} | {it.key: it for it in VERBS[path].arguments}
    return Tool(
        path.replace(" ", "_"),
        help or VERBS[path].help,
        tuple(declared[key] for key in keys.split()),
        handler or (lambda call, values: shared(path).call(call.client, values)),
        reads_only,
    )


def _tasks(call: Call, values: dict[str, Any]) -> object:
    return shared("task ls").call(call.client, values | {"limit": values["limit"] or 20})


def _in_project(path: str) -> Handler:
    """Left to itself, such a command registers the repository around it."""

    def handle(call: Call, values: dict[str, Any]) -> object:
        project = lookup.project(call.client, values["project"])
        return shared(path).call(call.client, values | {"project": project["id"]})

    return handle
