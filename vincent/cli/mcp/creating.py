"""Creates a task for an agent, unless that would hand it a decision that is a person's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands import tasks
from vincent.client.table import given
from vincent.model.errors import InvalidError
from vincent.model.text import LAST_COMMAND_COUNTS

_Document = dict[str, Any]

_CAPS = ("max_task_cost_usd", "max_task_tokens")
_COMMAND_KEYS = ("run", "check")
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_RAW = re.compile(r"\braw\b")
_VERBATIM = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}", re.DOTALL)
_TRACEABLE = re.compile(
    r"""\{\{-?\s*
    (?: (?:task\.fields|\.Task\.Fields)\.(?P<dotted>\w+)
      | task\.fields\[['"](?P<quoted>[\w.\ -]+)['"]\]
      | (?:project|worktree|host|workflow)\.\w+ | task\.id | '[^']*' | "[^"]*" )
    (?:\s*\|\s*default\((?:'[^']*'|"[^"]*")\))?
    (?:\s*\|\s*raw)?\s*-?\}\}""",
    re.VERBOSE,
)


def create(client: Client, values: _Document) -> _Document:
    project_id = lookup.project(client, values["project"])["id"]
    sketch = given(values, "workflow", "title", "description", "fields", "agent")
    expanded = client.post("/workflows/render", sketch | {"project_id": project_id})
    name = expanded["workflow"]
    if any(step["type"] == "merge" for step in expanded["steps"]):
        raise InvalidError(f"workflow {name!r} merges, so a person must start it, with `vincent task add`")
    entries = _entries(client, name, project_id)
    for entry in entries:
        _refuse_chosen_commands(entry, values["fields"] or {})
    values = values | {"project": project_id, "workflow": name}
    if caller := _calling_task(client):
        if (caller["project_id"], caller["workflow"]) != (project_id, name):
            _refuse_more_freedom(entries, caller)
        values |= _limits(client, caller)
    return tasks.create(client, values)


def _limits(client: Client, caller: _Document) -> _Document:
    """What a new task takes over from the one that asks for it."""
    line = [caller]
    while parent := line[-1]["parent_task_id"]:  # A lane spends under the caps of the tasks above it.
        line.append(client.get(f"/tasks/{parent}"))
    caps = {key: min((it[key] for it in line if it[key]), default=None) for key in _CAPS}
    # A step can be restricted in a task that is not, so every caller inside a task counts as restricted.
    return {"restricted": True, "runner": caller["confined_by"] or caller["runner_override"], **caps}


def _entries(client: Client, name: str, project_id: int) -> list[_Document]:
    """The workflow, its includes and its lanes' workflows, as written: a rendering shows one branch."""
    entries: dict[str, _Document] = {}
    names = [name]
    while names:
        if (name := names.pop()) not in entries:
            entries[name] = entry = client.get("/workflows/definition", name=name, project_id=project_id)
            if entry["definition"] is None:
                raise InvalidError(
                    f"workflow {name!r} is not valid by itself, so its commands cannot be checked; "
                    "a person can start it with `vincent task add`"
                )
            names += _settings(entry["definition"], "workflow")
    return list(entries.values())


def _settings(data: object, *keys: str) -> Iterator[Any]:
    """What any of `keys` is set to, at any depth."""
    if isinstance(data, list):
        for item in data:
            yield from _settings(item, *keys)
    elif isinstance(data, dict):
        for key, value in data.items():
            if key in keys and value:
                yield value
            elif key not in ("env", "fields"):
                yield from _settings(value, *keys)


def _refuse_chosen_commands(entry: _Document, supplied: dict[str, str]) -> None:
    """What becomes code must plainly not be the caller's. A step's result or a variable may well be."""
    # Validation warns of a command that parses its values again, as `eval` and `sh -c` do.
    cautions = (it for it in entry.get("warnings", ()) if LAST_COMMAND_COUNTS not in it["message"])
    parsed_again = any(it.get("path", "").endswith(_COMMAND_KEYS) for it in cautions)
    for command in _settings(entry["definition"], *_COMMAND_KEYS):
        for tag in _TAG.findall(_VERBATIM.sub("", command)):
            if parsed_again or _RAW.search(tag):
                source = _TRACEABLE.fullmatch(tag)
                if not source or (source["dotted"] or source["quoted"]) in supplied:
                    mend = "leave that field out, or have" if source else "have"
                    raise InvalidError(
                        f"workflow {entry['name']!r} runs {tag} as shell code, which a tool may not choose; "
                        f"{mend} a person run `vincent task add`"
                    )


def _calling_task(client: Client) -> _Document | None:
    """Some agents give their servers a bare environment, so the directory counts too."""
    number = os.environ.get("VINCENT_TASK_ID")
    homes, here = (client.paths.worktrees.resolve(), client.paths.reviews.resolve()), Path.cwd()
    if not number and (checkout := next((it for it in (here, *here.parents) if it.parent in homes), None)):
        number = checkout.name.partition("-")[0]
    if number and not (number.isascii() and number.isdigit()):
        raise InvalidError(f"VINCENT_TASK_ID: must be a task's number, not {number!r}")
    return dict(client.get(f"/tasks/{number}")) if number else None


def _refuse_more_freedom(entries: list[_Document], caller: _Document) -> None:
    """Restricting a task limits neither its commands, which run what an agent wrote, nor allowed tools."""
    for entry in entries:
        if any(_settings(entry["definition"], *_COMMAND_KEYS, "allowed_tools", "runner")):
            raise InvalidError(
                f"workflow {entry['name']!r} has commands, allowed tools or a runner, which could make it "
                f"freer than task {caller['id']}; use that task's own workflow, or one with none of them"
            )
