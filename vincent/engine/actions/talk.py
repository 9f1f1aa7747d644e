"""Actions that reach a running agent."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.desk import Desk
from vincent.model.errors import ConflictError
from vincent.model.questions import Answer
from vincent.model.rules import Text, max_bytes
from vincent.model.units import MIB
from vincent.store import tasks


@dataclass(frozen=True)
class Steer:
    text: Annotated[Text, max_bytes(MIB)]


def answer(subject: Subject, given: Answer) -> Extras:
    _desk(subject).answer(given)
    return None


def steer(subject: Subject, request: Steer) -> Extras:
    return {"delivery": "live" if _desk(subject).steer(request.text) else "next_attempt"}


def _desk(subject: Subject) -> Desk:
    if runner := subject.scheduler.runner(subject.task.id):
        return runner.desk
    with subject.services.store.read() as db:
        state = tasks.get(db, subject.task.id).state
    raise ConflictError(f"task {subject.task.id} has just stopped running", state=state)
