"""Poking a task, and looking at its machine."""

from __future__ import annotations

import json

from vincent.client.api import Client
from vincent.client.table import ID, Argument, Command, Values, given, whole_number
from vincent.client.views import automation as views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.automation import MachineSnapshot

_SHOWN_TRANSITIONS = 20


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"""must be JSON, such as '{{"tag": "v2"}}', not {text[:80]!r}""") from None


def _machine(client: Client, values: Values) -> MachineSnapshot:
    query = {"limit": _SHOWN_TRANSITIONS, **given(values, "limit", "step")}
    snapshot: MachineSnapshot = client.get(f"/tasks/{values['id']}/machine", **query)
    return snapshot


COMMANDS = (
    Command(
        "task poke",
        "end the `wait` step that a task is at, or else its next one",
        (
            ID,
            Argument("[MESSAGE]", "becomes the wait's result"),
            Argument("--data JSON", "becomes the wait's output", convert=_json),
            Argument("--request-id KEY", "repeating the command with this key pokes only once", guard=True),
        ),
        lambda client, values: client.post(
            f"/tasks/{values['id']}/poke",
            {key: it for key in ("message", "data", "request_id") if (it := values.get(key)) is not None},
        ),
        views.poked,
        key="Z",
    ),
    Command(
        "task machine",
        "draw a task's machine, with its current state and its latest transitions",
        (
            ID,
            Argument("--step ID", "which machine, if it has several"),
            Argument(
                "--limit N", f"how many transitions; {_SHOWN_TRANSITIONS} by default", convert=whole_number
            ),
        ),
        _machine,
        views.machine,
    ),
)
