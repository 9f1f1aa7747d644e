"""Carries out a command from the shared table."""

from __future__ import annotations

import re

from vincent.cli.console import Console
from vincent.cli.program import Program
from vincent.client.api import Client, RefusedError
from vincent.client.commands import BY_PATH
from vincent.client.table import Argument, Values, Verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def extended(path: str, handler: str, *arguments: Argument) -> Program:
    """A shared command that may first need something from the terminal."""
    return Program(path, BY_PATH[path].help, handler, *BY_PATH[path].arguments, *arguments)


def perform(path: str, client: Client, console: Console, values: Values) -> int:
    """Runs the command for each of its tasks. One that refuses does not keep the rest from being tried."""
    command = BY_PATH[path]
    calls = [values | {"id": task_id} for task_id in values["ids"]] if values.get("ids") else [values]
    replies = []
    for call in calls:
        try:
            replies.append(reply := command.call(client, call))
        except RefusedError as error:
            console.complain(as_typed(command, str(error)))
            continue
        if path.startswith("task ") and isinstance(reply, dict):
            console.warn(reply.get("warnings", ()))
        if not console.as_json:
            console.show(command.view(reply, console.width))
    if console.as_json and replies:
        console.answer(replies if len(calls) > 1 else replies[0], ())
    return 0 if len(replies) == len(calls) else 1


def call_and_print(path: str, client: Client, console: Console, values: Values) -> Any:
    """Runs a shared command once, and gives its reply, for a caller that chooses the exit code by it."""
    command = BY_PATH[path]
    reply = command.call(client, values)
    console.answer(reply, command.view(reply, console.width))
    return reply


def as_typed(verb: Verb, refusal: str) -> str:
    """The refusal, with the request's key that begins it written as the option that the user typed."""
    options = {it.key: it.name for it in verb.arguments if it.is_option}
    return re.sub(r"^(?:run\.)?(\w+)(?:\[\d+\])?(?=: )", lambda key: options.get(key[1], key[0]), refusal)
