"""What people do to tasks. Each action is a body's shape and a function, which gives what its reply adds."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

from vincent.engine.actions import archive, extra_work, flow, gates, retry, skip, talk
from vincent.engine.actions.subject import Extras, Nothing, Subject
from vincent.engine.scheduler import Scheduler
from vincent.engine.services import Services
from vincent.model import shapes
from vincent.model.questions import Answer
from vincent.model.states import Action
from vincent.store import tasks

_ACTIONS: Mapping[Action, tuple[type, Callable[[Subject, Any], Extras]]] = {
    Action.ANSWER: (Answer, talk.answer),
    Action.APPROVE: (gates.Verdict, gates.approve),
    Action.ARCHIVE: (archive.Archival, archive.archive),
    Action.CANCEL: (Nothing, flow.cancel),
    Action.FOLLOW_UP: (extra_work.FollowUpRequest, extra_work.follow_up),
    Action.MERGE: (extra_work.MergeRequest, extra_work.merge),
    Action.PAUSE: (Nothing, flow.pause),
    Action.REJECT: (gates.Verdict, gates.reject),
    Action.REPAIR: (extra_work.RepairRequest, extra_work.repair),
    Action.RESUME: (Nothing, flow.resume),
    Action.RETRY: (retry.Overrides, retry.retry),
    Action.SKIP: (Nothing, skip.skip),
    Action.STEER: (talk.Steer, talk.steer),
}


class Actions:
    def __init__(self, services: Services, scheduler: Scheduler) -> None:
        self._services = services
        self._scheduler = scheduler
        self._turns: WeakValueDictionary[int, threading.Semaphore] = WeakValueDictionary()
        self._turns_lock = threading.Lock()

    def act(self, task_id: int, action: Action, body: object) -> Extras:
        shape, function = _ACTIONS[action]
        with self.turn(task_id):
            with self._services.store.read() as db:
                task = tasks.allowing(db, task_id, action)
            return function(Subject(self._services, self._scheduler, task), shapes.require(shape, body))

    def subject(self, task_id: int) -> Subject:
        with self._services.store.read() as db:
            return Subject(self._services, self._scheduler, tasks.get(db, task_id))

    @contextmanager
    def turn(self, task_id: int) -> Iterator[None]:
        """One action at a time on a task and its lanes, since some change files before the row."""
        with self._services.store.read() as db:
            task = tasks.get(db, task_id)
            root = [task, *tasks.ancestors(db, task)][-1]
        with self._turns_lock:
            turn = self._turns.setdefault(root.id, threading.Semaphore())
        with turn:
            yield
