"""The commands for triggers that need more than the shared table gives."""

import re

from vincent.cli import drafting
from vincent.cli.console import Console
from vincent.cli.performing import call_and_print
from vincent.client.api import Client, RefusedError
from vincent.client.commands import BY_PATH
from vincent.client.launching import require_daemon
from vincent.client.table import Command, Values
from vincent.model.errors import InvalidError

# As the daemon names a key, which begins a message or follows another.
_KEY = re.compile(r"(?:^|(?<=; ))(task\.(?:run\.)?)?(\w+)(?:\.label|\[\d+\])?(?=: )")
_OWN_KEYS = {"command": "--for-each", "issues": "--label", "catch_up": "--no-catch-up"}


def add(client: Client, console: Console, values: Values) -> int:
    values |= {"text": drafting.typed(values["text"])} | drafting.workflow_file(values)
    require_daemon(client)
    _write(BY_PATH["trigger add"], client, console, values)
    console.note("It fires only while the daemon runs. `vincent service install` starts the daemon at login.")
    return 0


def change(client: Client, console: Console, values: Values) -> int:
    text = values["text"] and (drafting.typed(values["text"]) or None)  # An empty stdin clears nothing.
    _write(BY_PATH["trigger set"], client, console, values | {"text": text})
    return 0


def fire(client: Client, console: Console, values: Values) -> int:
    """Exits 1 if the firing failed."""
    fired = call_and_print("trigger fire", client, console, values)
    return int(any(it["outcome"] == "failed" for it in fired["firings"]))


def _write(command: Command, client: Client, console: Console, values: Values) -> None:
    options = {it.key: it.name for it in command.arguments}

    def as_typed(key: re.Match[str]) -> str:
        return (options if key[1] else options | _OWN_KEYS).get(key[2], key[0])

    try:
        trigger = command.call(client, values)
    except RefusedError as error:
        raise InvalidError(_KEY.sub(as_typed, str(error).removeprefix("task.run: "))) from error
    console.warn(trigger["warnings"])
    console.answer(trigger, command.view(trigger, console.width))
