"""What people do to tasks. Each action is a body's shape and a function, which gives what its reply adds."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakValueDictionary

from vincent.engine.actions import (
    archive,
    cancel,
    check,
    follow_up,
    gates,
    merge,
    messages,
    pause,
    reopen,
    repair,
    retry,
    revise,
    skip,
)
from vincent.engine.actions.hand_back import HandBack
from vincent.engine.actions.target import Extras, Nothing, Target
from vincent.engine.scheduler.admission import Scheduler
from vincent.engine.services import Services
from vincent.model import shapes
from vincent.model.errors import ConflictError
from vincent.model.proof import ProofRequest
from vincent.model.questions import Answer
from vincent.model.states import SETTLED, Action
from vincent.store import tasks

_ACTIONS: Mapping[Action, tuple[type, Callable[[Target, Any], Extras]]] = {
    Action.ANSWER: (Answer, messages.answer),
    Action.APPROVE: (gates.Approval, gates.approve),
    Action.ARCHIVE: (archive.Archival, archive.archive),
    Action.CANCEL: (Nothing, cancel.cancel),
    Action.CHECK: (Nothing, check.check),
    Action.FOLLOW_UP: (follow_up.FollowUpRequest, follow_up.follow_up),
    Action.MERGE: (merge.MergeRequest, merge.merge),
    Action.PAUSE: (pause.Pausing, pause.pause),
    Action.PROVE: (ProofRequest, check.prove),
    Action.REJECT: (gates.Decision, gates.reject),
    Action.REOPEN: (Nothing, reopen.reopen),
    Action.REPAIR: (repair.RepairRequest, repair.repair),
    Action.RESUME: (HandBack, pause.resume),
    Action.RETRY: (retry.Overrides, retry.retry),
    Action.REVISE: (revise.Revision, revise.revise),
    Action.SKIP: (gates.AboutRun, skip.skip),
    Action.SYNC: (merge.SyncRequest, merge.sync),
    Action.STEER: (messages.Steer, messages.steer),
}
# They are for a task at work, and must not wait while a relative is archived, whose teardown may be slow.
_URGENT = frozenset({Action.ANSWER, Action.CANCEL, Action.PAUSE, Action.STEER})
_OF_A_QUESTION = _URGENT | {Action.RESUME, Action.RETRY}


class Actions:
    def __init__(self, services: Services, scheduler: Scheduler) -> None:
        self._services = services
        self._scheduler = scheduler
        self._locks: WeakValueDictionary[tuple[str, int], threading.Semaphore] = WeakValueDictionary()
        self._locks_lock = threading.Lock()

    def act(self, task_id: int, action: Action, body: object) -> Extras:
        shape, function = _ACTIONS[action]
        with self._own_turn(task_id, action) if action in _URGENT else self.turn(task_id):
            with self._services.store.read() as db:
                task = tasks.get(db, task_id)
                if task.ask and action not in _OF_A_QUESTION:
                    problem = f"task {task_id} only answers a question, and has no files"
                    raise ConflictError(
                        f"{problem}; `vincent ask -c TEXT` goes on with the last one", reason="question"
                    )
                if not merge.can_unblock(db, task, action):
                    tasks.allowing(db, task_id, action)
            return function(Target(self._services, self._scheduler, task), shapes.require(shape, body))

    def target(self, task_id: int) -> Target:
        with self._services.store.read() as db:
            return Target(self._services, self._scheduler, tasks.get(db, task_id))

    @contextmanager
    def turn(self, task_id: int) -> Iterator[None]:
        """Locks a task and its lanes for one action, since some actions change files before the row."""
        with self._services.store.read() as db:
            task = tasks.get(db, task_id)
            root = [task, *tasks.ancestors(db, task)][-1]
        with self._lock("family", root.id), self._lock("task", task_id):
            yield

    @contextmanager
    def _own_turn(self, task_id: int, action: Action) -> Iterator[None]:
        """Locks only the tasks that this action moves. None of them can be in its teardown."""
        with self._services.store.read() as db:
            moved = [tasks.allowing(db, task_id, action)]
            if action is Action.CANCEL:
                moved += [lane for lane in tasks.descendants(db, task_id) if lane.state not in SETTLED]
        with ExitStack() as held:
            for task in moved:  # In the order of their ids, so two cancels cannot wait for each other.
                held.enter_context(self._lock("task", task.id))
            yield

    def _lock(self, scope: str, task_id: int) -> threading.Semaphore:
        with self._locks_lock:
            return self._locks.setdefault((scope, task_id), threading.Semaphore())
