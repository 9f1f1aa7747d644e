"""Puts a gate, or an agent's question, to the person at the terminal."""

from __future__ import annotations

import termios
from contextlib import suppress

from vincent.cli import patches
from vincent.cli.console import Console, OvertakenError
from vincent.cli.performing import perform
from vincent.client.api import Client, RefusedError
from vincent.client.commands import BY_PATH
from vincent.client.table import Values, given
from vincent.client.views import needs
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import PendingInputReply, QuestionReply, TaskDetail


def answer(client: Client, console: Console, values: Values) -> int:
    if not (values["answers"] or values["allow"] or values["deny"]) and console.can_ask:
        task = client.task(values["id"])
        try:
            with console.while_relevant(lambda: _unchanged(client, task)):
                if "pending_input" in task:
                    values |= _replies(console, task["pending_input"]) | given(values, "input_id")
        except EOFError:
            raise InvalidError("no answer was given") from None
    return perform("task answer", client, console, values)


def attend(client: Client, console: Console, task: TaskDetail) -> None:
    """Puts a task's gate or question to the person. Raises EOFError if they would rather leave it."""
    with suppress(termios.error):
        termios.tcflush(0, termios.TCIFLUSH)  # Keys that were pressed while output scrolled are no answer.
    console.tell([[]])
    try:
        with console.while_relevant(lambda: _unchanged(client, task)):
            if task["state"] == "awaiting_gate":
                action, values = _verdict(client, console, task)
            else:
                action, values = "answer", _replies(console, task["pending_input"])
        BY_PATH[f"task {action}"].call(client, values | {"id": task["id"]})
    except (OvertakenError, RefusedError) as error:
        console.note(str(error))
        if _unchanged(client, task):  # As when only its files changed, so no event will bring us back.
            attend(client, console, task)


def hand_back(console: Console, task_id: int, action: str) -> Values | None:
    """How the person wants to give a task back, or None if they would rather leave it."""
    console.note(
        f"Give task {task_id} back? After {action}, you can add a note for the agent on the same line."
    )
    console.note("With done, you have finished the step yourself, and only its check runs.")
    way, note = _choose(console, action, "done", "leave", with_text=action)
    return None if way == "leave" else {"note": note or None, "done": way == "done"}


def _unchanged(client: Client, task: TaskDetail) -> bool:
    """Whether the task still waits for the same thing. An approval of one gate must not reach the next."""

    def awaited(it: TaskDetail) -> object:
        return it["state"], it.get("pending_input"), it.get("run_id")

    return awaited(client.task(task["id"])) == awaited(task)


def _verdict(client: Client, console: Console, task: TaskDetail) -> tuple[str, Values]:
    console.tell(needs.gate(task))
    seen: Values = {"run_id": task.get("run_id")}
    while True:
        match _choose(console, "approve", "reject", "skip", "diff", "leave", "change", with_text="change"):
            case "change", text:
                if text := text or console.ask("What should change?"):
                    return "revise", {"text": text}
            case "diff", _:
                seen["expected_tree"] = patches.tell(client, console, task["id"])
            case "leave", _:
                raise EOFError
            case "reject", _:
                return "reject", {"comment": console.ask("Why (optional)?"), **seen}
            case action, _:
                return action, seen


def _replies(console: Console, pending: PendingInputReply) -> Values:
    seen = {"input_id": pending.get("id")}
    if "permission" in pending:
        console.tell(needs.enquiry(pending))
        console.note("After deny, you can say on the same line what to do instead.")
        verdict, message = _choose(console, "allow", "deny", with_text="deny")
        return {verdict: True, "answers": [message], **seen}
    return {"answers": [_reply(console, question) for question in pending["questions"]], **seen}


def _reply(console: Console, question: QuestionReply) -> str:
    console.tell(needs.question(question))
    numbers = "Numbers" if question.get("multi_select") else "A number"
    prompt = f"{numbers}, or your own words:" if "options" in question else "Your answer:"
    while True:
        if typed := console.ask(prompt):
            return typed


def _choose(console: Console, *words: str, with_text: str = "") -> tuple[str, str]:
    """One of the words, and the text after it, which only the word `with_text` may have."""
    offered = ", ".join(f"[{word[0]}]{word[1:]}" for word in words)
    while True:
        typed, _, text = console.ask(f"{offered}?").partition(" ")
        chosen = next((word for word in words if word.startswith(typed.lower())), None)
        if typed and chosen and (chosen == with_text or not text):
            return chosen, text.strip()
