"""Registering and changing projects."""

from __future__ import annotations

import os

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import Argument, Command, Values, clearable, given, whole_number
from vincent.client.views import projects as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.projects import ProjectReply

_WHICH = Argument("[PROJECT]", "an id or a name; by default the repository around you")
_SETTINGS = (
    Argument("--name NAME", "by default the directory's"),
    Argument("--default-branch REF", "what tasks start from"),
    Argument("--workflow NAME", "what tasks run unless they name another", key="default_workflow"),
    Argument(
        "--max-parallel N",
        "how many of its tasks run at once",
        key="max_parallel_tasks",
        convert=whole_number,
    ),
    Argument("--branch-template TEMPLATE", "such as 'agent/{{ id }}-{{ slug }}'"),
)


def _settings(values: Values) -> Values:
    """The body of a change to a project. An empty value, or a 0, clears a setting."""
    body = {key: value or None for key, value in given(values, *(it.key for it in _SETTINGS)).items()}
    if values.get("path"):
        body["path"] = os.path.abspath(os.path.expanduser(values["path"]))
    return body


def _set(client: Client, values: Values) -> ProjectReply:
    if not (body := _settings(values)):
        raise InvalidError("give a setting to change; `vincent project set --help` lists them")
    project = lookup.project(client, values.get("project"))
    changed: ProjectReply = client.send("PATCH", f"/projects/{project['id']}", body)
    return changed


def _remove(client: Client, values: Values) -> ProjectReply:
    project = lookup.project(client, values.get("project"))
    client.send("DELETE", f"/projects/{project['id']}", query=given(values, "force"))
    return project


COMMANDS = (
    Command(
        "project add",
        "register a repository",
        (Argument("PATH", "its checkout"), *_SETTINGS),
        lambda client, values: client.post("/projects", _settings(values)),
        views.detail,
    ),
    Command("project ls", "list projects", (), lambda client, _: client.projects(), views.listing),
    Command(
        "project show",
        "show a project",
        (_WHICH,),
        lambda client, values: lookup.project(client, values.get("project")),
        views.detail,
    ),
    Command(
        "project set",
        "change a project; an empty value or 0 clears a setting",
        (_WHICH, *clearable(*_SETTINGS), Argument("--path PATH", "where the repository has moved to")),
        _set,
        views.detail,
    ),
    Command(
        "project rm",
        "forget a project and its tasks; the repository stays",
        (_WHICH, Argument("--force", "archive its tasks first, discarding uncommitted work")),
        _remove,
        views.removed,
        confirm="Remove",
    ),
)
