"""Puts a gate, or an agent's question, to the person at the terminal."""

from __future__ import annotations

import termios
from contextlib import suppress

from vincent.cli import patches
from vincent.cli.console import Console, OvertakenError
from vincent.cli.performing import perform, shared
from vincent.client.api import Client, RefusedError
from vincent.client.views import diff, tasks
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Document
    from vincent.client.table import Values


def answer(client: Client, console: Console, values: Values) -> int:
    if not (values["answers"] or values["allow"] or values["deny"]) and console.can_ask:
        task = client.get(f"/tasks/{values['id']}")
        try:
            with console.while_relevant(lambda: _unchanged(client, task)):
                values |= _replies(console, task["pending_input"]) if "pending_input" in task else {}
        except EOFError:
            raise InvalidError("no answer was given") from None
    return perform(shared("task answer"), client, console, values)


def attend(client: Client, console: Console, task: Document) -> None:
    """For a task at a gate or with a question. Raises EOFError if the person would rather leave it."""
    with suppress(termios.error):
        termios.tcflush(0, termios.TCIFLUSH)  # Keys that were pressed while output scrolled are no answer.
    console.tell([[]])
    try:
        with console.while_relevant(lambda: _unchanged(client, task)):
            if task["state"] == "awaiting_gate":
                action, values = _verdict(client, console, task)
            else:
                action, values = "answer", _replies(console, task["pending_input"])
        shared(f"task {action}").call(client, values | {"id": task["id"]})
    except (OvertakenError, RefusedError) as error:
        console.note(str(error))


def _unchanged(client: Client, task: Document) -> bool:
    """An approval that was meant for one gate or request must not reach the next."""

    def standing(it: Document) -> object:
        return (
            it["state"],
            it.get("pending_input"),
            [run["id"] for run in it["steps"] if run["step_type"] == "manual"],
        )

    return standing(client.get(f"/tasks/{task['id']}")) == standing(task)


def _verdict(client: Client, console: Console, task: Document) -> tuple[str, Values]:
    console.tell(tasks.gate(task))
    while True:
        match _choose(console, "approve", "reject", "skip", "diff", "leave"):
            case "diff":
                console.tell(line for _, line in diff.walk(patches.lines(client, task["id"])))
            case "leave":
                raise EOFError
            case "reject":
                return "reject", {"comment": console.ask("Why (optional)?")}
            case action:
                return action, {}


def _replies(console: Console, pending: Document) -> Values:
    if "permission" in pending:
        console.tell(tasks.enquiry(pending))
        return {_choose(console, "allow", "deny"): True}
    return {"answers": [_reply(console, question) for question in pending["questions"]]}


def _reply(console: Console, question: Document) -> str:
    console.tell(tasks.question(question))
    numbers = "Numbers" if question.get("multi_select") else "A number"
    prompt = f"{numbers}, or your own words:" if "options" in question else "Your answer:"
    while True:
        if typed := console.ask(prompt):
            return typed


def _choose(console: Console, *words: str) -> str:
    while True:
        typed = console.ask(f"{', '.join(f'[{word[0]}]{word[1:]}' for word in words)}?").lower()
        if typed and (chosen := next((word for word in words if word.startswith(typed)), None)):
            return chosen
