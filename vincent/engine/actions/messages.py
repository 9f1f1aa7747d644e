"""Passes a person's answer or steer to a running agent."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Extras, Target
from vincent.engine.attempts.questions import Questions
from vincent.model.errors import ConflictError
from vincent.model.questions import Answer
from vincent.model.rules import Text, max_bytes
from vincent.model.units import MIB
from vincent.store import tasks


@dataclass(frozen=True)
class Steer:
    text: Annotated[Text, max_bytes(MIB)]


def answer(target: Target, given: Answer) -> None:
    _questions(target).answer(given)


def steer(target: Target, request: Steer) -> Extras:
    return {"delivery": "live" if _questions(target).steer(request.text) else "next_attempt"}


def _questions(target: Target) -> Questions:
    if thread := target.scheduler.thread_of(target.task.id):
        return thread.questions
    with target.store.read() as db:
        state = tasks.get(db, target.task.id).state
    raise ConflictError(f"task {target.task.id} has just stopped running", state=state)
