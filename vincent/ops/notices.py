"""Puts into words what has happened to a task, for a person who is away from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from vincent.model.replies.tasks import TaskReply
from vincent.model.states import NEEDS_PERSON, State
from vincent.model.text import abridged, one_line, sentence
from vincent.settings.config import Config
from vincent.store import step_runs
from vincent.store.database import Reader

_LONGEST = 400
_CHECKS = {"passed": "Its checks pass.", "failed": "A check fails."}
_NEEDS = {
    State.AWAITING_INPUT: "asks you something",
    State.AWAITING_GATE: "waits for your approval",
    State.AWAITING_CHILDREN: "waits for its lanes",
}


@dataclass(frozen=True)
class Notice:
    title: str
    message: str
    url: str  # Empty unless config.yaml has `web.url`.
    urgent: bool = False
    facts: Mapping[str, object] = field(default_factory=dict)  # For a program.
    task_id: int | None = None


def of_move(db: Reader, task: TaskReply, move: Mapping[str, Any], config: Config) -> Notice:
    """The notice of a change of state. `move` is the event's payload; the task may have gone on since."""
    entered = State(move.get("to") or move["state"])
    heading = f"Task {task['id']} {_NEEDS.get(entered, f'is {entered}')}"
    if entered is State.DONE and task["outcome"] == "merged":
        heading = f"Task {task['id']} has merged"
    if entered is State.AWAITING_GATE:
        about = step_runs.open_gate_text(db, task["id"])
    elif entered is State.BLOCKED:
        about = task["block_message"] or move.get("block_reason", "")
    else:
        about = move.get("summary") or (_result(task) if entered is State.DONE else "")
    return Notice(
        title=one_line(f"{heading}: {task['title']}", 200),
        message=abridged(about, _LONGEST) or f"{heading}.",
        url=link(config, f"tasks/{task['id']}"),
        urgent=entered in NEEDS_PERSON,
        facts={"task": task, "from": move.get("from"), "to": entered},
        task_id=task["id"],
    )


def of_step(task: TaskReply, said: Mapping[str, Any], config: Config) -> Notice:
    """What a `notify` step has said."""
    return Notice(
        title=one_line(f"Task {task['id']}: {task['title']}", 200),
        message=said["message"] or f"Task {task['id']} has reached the step {said['step_id']}.",
        url=link(config, f"tasks/{task['id']}"),
        urgent=said["level"] != "info",
        facts={"task": task, "from": None, "to": None, "level": said["level"], "step_id": said["step_id"]},
        task_id=task["id"],
    )


def of_paused_trigger(paused: Mapping[str, Any], config: Config) -> Notice:
    """The notice that a trigger has paused itself. `paused` is the event's payload."""
    trigger = {"id": paused["trigger_id"], "name": paused["name"]}
    why = sentence(f"It is paused because {paused['reason']}")
    return Notice(
        title=f"The trigger {trigger['name']} is paused",
        message=abridged(f"{why} Resume it with `vincent trigger resume {trigger['id']}`.", _LONGEST),
        url=link(config, f"triggers/{trigger['id']}"),
        urgent=True,
        facts={"task": None, "from": None, "to": None, "trigger": trigger},
    )


def trial(config: Config) -> Notice:
    facts = {"task": None, "from": None, "to": None, "test": True}
    return Notice("A test from vincent", "Notifications reach you here.", link(config, ""), facts=facts)


def link(config: Config, screen: str) -> str:
    return f"{config.web.url.rstrip('/')}/#/{screen}" if config.web.url else ""


def _result(task: TaskReply) -> str:
    if task["outcome"] == "merged" and task["merged"]:
        return f"It has merged into {task['merged']['into']}."
    if task["outcome"] == "no_changes":
        return "It changed nothing."
    checks = _CHECKS.get(task["verification"] or "", "It is unchecked.")
    return checks + (f" Its verdict is {task['proof']}." if task["proof"] else "")
