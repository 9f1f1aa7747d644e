"""Adding, reading, changing and firing triggers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from vincent.client import attaching, lookup
from vincent.client.api import Client
from vincent.client.commands import drafting
from vincent.client.commands.tasks import CAPS, RUN_FLAGS, TASK_FLAGS, WORKFLOW, own_programs, run_options
from vincent.client.table import (
    AGENT_CHOICE,
    ATTACH,
    FIELD,
    ONLY_PROJECT,
    PROJECT,
    Argument,
    Command,
    Values,
    clearable,
    given,
    refuse_both,
    whole_number,
)
from vincent.client.views import triggers as views
from vincent.model.errors import InvalidError
from vincent.model.text import heading_and_rest, suggestion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.triggers import TriggerDetail, TriggerReply

_WHICH = Argument("TRIGGER", "an id or a name")
SETTINGS = (
    Argument("--cron EXPR", "a task at these times, such as '0 3 * * *' or @daily"),
    Argument("--timezone ZONE", "for --cron, such as Europe/Paris; by default the daemon's"),
    Argument(
        "--every DURATION", "a task this often, such as 6h; with --label or --for-each, how often to look"
    ),
    Argument("--label LABEL", "a task for each open issue that someone with write access gave this label"),
    Argument("--for-each CMD", "a task for each new line that this prints, as the field `item`"),
    Argument("--overlap HOW", "if its last task is unfinished: skip (the default), queue or replace"),
    Argument("--max-per-day N", "the most tasks in a day; 50 by default", convert=whole_number),
    Argument("--no-catch-up", "make no task for times that passed during a sleep or a stop"),
)
# The others are about one task, or one command line.
_TASK_FLAGS = tuple(
    it for it in TASK_FLAGS if it.key not in ("after", "stack", "branch_name", "idempotency_key")
)
_PLAIN = (*AGENT_CHOICE, *CAPS)
_OF_A_RUN = tuple(it for it in RUN_FLAGS if it.key in ("check", "command"))
_OF_ITS_TASK = (
    Argument("--text TEXT", "what the agent should do"),
    *_OF_A_RUN,
    # With a key of its own, so that the TUI does not fill in whichever workflow is on the screen.
    Argument("--workflow NAME", "run this workflow instead", key="new_workflow"),
    FIELD,
    *clearable(*_PLAIN),
)
_SAY_WHAT = ("text", "workflow", "file", "command", "label", "github_issue", "github_pull")


def _changes(values: Values, arguments: Sequence[Argument]) -> Values:
    """Those that were given, with a null for each empty one, which clears it."""
    typed = given(values, *(it.key for it in arguments))
    return {key: None if value == "" else value for key, value in typed.items()}


def _settings(values: Values) -> Values:
    """The trigger's own keys that were given."""
    body = _changes(values, SETTINGS)
    if "label" in body:
        body["issues"] = (label := body.pop("label")) and {"label": label}
    if "for_each" in body:
        body["command"] = body.pop("for_each")
    return body | ({"catch_up": False} if body.pop("no_catch_up", False) else {})


def _add(client: Client, values: Values) -> TriggerDetail:
    if not any(values[key] for key in ("cron", "every", "label", "for_each")):
        raise InvalidError("say when: give --cron '0 3 * * *', or --every 6h")
    if not any(values.get(key) for key in _SAY_WHAT):
        raise InvalidError(
            'say what to do, as in: vincent trigger add nightly "update the lockfile" --every 1d'
        )
    refuse_both(values, "--restricted", "--unrestricted")
    work = drafting.work(values, attended=False, from_forge=bool(values["label"]))
    keys = ("workflow", "workflow_yaml", *(it.key for it in _TASK_FLAGS if it not in (ATTACH, FIELD)))
    task = given(values | work, *work, *keys) | own_programs()
    task |= {"fields": dict(values["fields"])} if values["fields"] else {}
    task |= {"restricted": False} if values["unrestricted"] else {}
    task["project_id"] = lookup.project(client, values["project"], register=True)["id"]
    if "start_from" in task and not values["project"]:
        task["start_from"] = lookup.revision_here(task["start_from"])
    body = {"name": values["name"], **_settings(values), "task": task | attaching.uploaded(client, values)}
    added: TriggerDetail = client.post("/triggers", body | {"enabled": not values["disabled"]})
    return added


def _find(client: Client, values: Values) -> TriggerReply:
    """Of several projects' triggers with one name, that of the repository around the user is meant."""
    word = str(values["trigger"])
    every: list[TriggerReply] = client.get("/triggers")
    found = [it for it in every if word in (str(it["id"]), it["name"])]
    if len(found) > 1:
        with suppress(InvalidError):
            here = lookup.project(client, None)["id"]
            found = [it for it in found if it["project_id"] == here] or found
    if len(found) > 1:
        ids = ", ".join(f"{it['id']} in {it['project_name']}" for it in found)
        raise InvalidError(f"several triggers are called {word!r}; give an id: {ids}")
    if not found:
        hint = suggestion(word, (it["name"] for it in every)) or "; `vincent trigger ls` lists them"
        raise InvalidError(f"trigger {word!r} not found{hint}")
    return found[0]


def _path(client: Client, values: Values) -> str:
    return f"/triggers/{_find(client, values)['id']}"


def _set(client: Client, values: Values) -> TriggerDetail:
    body = _settings(values) | given(values, "name") | ({"catch_up": True} if values["catch_up"] else {})
    path = _path(client, values)
    old = client.get(path)
    if task := _task_changes(old["task"], values):
        body["task"] = task
    if task and not _has_work(old | body, old["task"] | task):
        raise InvalidError(
            "that leaves its tasks with nothing to do; give --text, --command or --workflow too"
        )
    if not body:
        raise InvalidError("give a setting to change; `vincent trigger set --help` lists them")
    refuse_both(values, "--catch-up", "--no-catch-up")
    changed: TriggerDetail = client.send("PATCH", path, body)
    return changed


def _task_changes(task: Values, values: Values) -> Values:
    """The keys of a trigger's task that change. The daemon replaces each whole, `run` and `fields` too."""
    changes, run = _changes(values, _PLAIN), task.get("run")
    if values["fields"]:
        changes["fields"] = (task.get("fields") or {}) | dict(values["fields"])
    if (workflow := values["new_workflow"]) is not None:
        run = (run or {}) if workflow in ("", "run") else None
        changes |= {"workflow": workflow or None, "workflow_yaml": None}
    if values["text"] is not None:
        title, description = heading_and_rest(text := values["text"].strip())
        changes |= {"title": title or None, "description": description or None}
        run = None if run is None else _without_nulls(run | {"prompt": text or None})
    if options := _changes(values, _OF_A_RUN):
        run_options(task | changes | values)  # Refuses them beside a workflow.
        run = _without_nulls((run or {}) | options)
    return changes if run == task.get("run") else changes | {"run": run}


def _has_work(trigger: Values, task: Values) -> bool:
    """Whether something says what the trigger's tasks do, as `trigger add` requires."""
    sources = {**task, **(task.get("run") or {}), "label": trigger["issues"]}
    return any(sources.get(key) for key in (*_SAY_WHAT, "workflow_yaml", "title", "prompt"))


def _without_nulls(keys: Values) -> Values:
    return {key: it for key, it in keys.items() if it is not None}


def _remove(client: Client, values: Values) -> TriggerReply:
    trigger = _find(client, values)
    client.send("DELETE", f"/triggers/{trigger['id']}")
    return trigger


COMMANDS = (
    Command(
        "trigger add",
        "have tasks made on a schedule, from labelled issues, or from a command's lines",
        (
            Argument("NAME", "what to call the trigger"),
            Argument("[TEXT]", "what the agent should do"),
            *SETTINGS,
            PROJECT,
            WORKFLOW,
            *RUN_FLAGS,
            *_TASK_FLAGS,
            Argument("--unrestricted", "with --label, let agents run any command unasked"),
            Argument("--disabled", "add the trigger paused"),
        ),
        _add,
        views.detail,
    ),
    Command(
        "trigger ls",
        "list triggers",
        (ONLY_PROJECT,),
        lambda client, values: client.get("/triggers", project_id=lookup.project_filter(client, values)),
        views.listing,
    ),
    Command(
        "trigger show",
        "show a trigger, its next five times, and what came of each firing",
        (_WHICH,),
        lambda client, values: client.get(_path(client, values)),
        views.detail,
    ),
    Command(
        "trigger set",
        "change a trigger or its task; an empty value clears a setting",
        (
            _WHICH,
            Argument("--name NAME", "another name for it"),
            *clearable(*SETTINGS),
            Argument("--catch-up", "undo --no-catch-up"),
            *_OF_ITS_TASK,
        ),
        _set,
        views.detail,
    ),
    Command(
        "trigger pause",
        "stop a trigger from firing; its tasks go on",
        (_WHICH,),
        lambda client, values: client.send("PATCH", _path(client, values), {"enabled": False}),
        views.next_due,
    ),
    Command(
        "trigger resume",
        "let a paused trigger fire again, from now on",
        (_WHICH,),
        lambda client, values: client.send("PATCH", _path(client, values), {"enabled": True}),
        views.next_due,
    ),
    Command(
        "trigger fire",
        "fire a trigger now, even if it is paused",
        (_WHICH,),
        lambda client, values: client.post(f"{_path(client, values)}/fire"),
        views.fired,
    ),
    Command(
        "trigger rm", "remove a trigger; its tasks stay", (_WHICH,), _remove, views.removed, confirm="Remove"
    ),
)
