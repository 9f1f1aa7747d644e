"""Fires triggers as they fall due. The scheduler asks on each pass, and a thread lasts for one firing."""

import json
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from vincent.engine.attempts.disk_wait import DISK_WAIT
from vincent.engine.scheduler.triggers.firing import Firer
from vincent.engine.services import Services
from vincent.model.errors import ConflictError, NotFoundError, StorageError, VincentError
from vincent.model.reasons import Reason
from vincent.model.records import Event
from vincent.process.interrupt import GRACE, Interrupt
from vincent.process.process_tree import ProcessTree
from vincent.store import triggers

log = logging.getLogger(__name__)

_RECHECK = 60.0  # A timer stands still while the machine sleeps, and knows nothing of a corrected clock.
_AT_ONCE = 4  # Of schedules, and as many again of those that poll, so that a slow command delays no schedule.
_LONGEST_STOP = 5.0


class Triggers:
    """The firings that are under way. `cancel` cancels a task, and `wake` has the scheduler ask again."""

    def __init__(self, services: Services, cancel: Callable[[int], None], wake: Callable[[], None]) -> None:
        self._services, self._store = services, services.store
        self._cancel, self._wake = cancel, wake
        self._started_at = time.time()
        self._changed = threading.Condition()
        self._firing: dict[int, Interrupt] = {}
        self._threads: dict[int, bool] = {}  # By trigger, whether it polls.
        self._stopping = False
        self._store.listen(self._hear)

    def recover(self) -> None:
        """Ends the commands that an earlier daemon left running."""
        with self._store.read() as db:
            marked = triggers.with_processes(db)
        for trigger in marked:
            ProcessTree(trigger.marker or "").stop(GRACE[None])
            with suppress(StorageError), self._store.write(sync=False) as tx:
                triggers.note(tx, trigger.id, marker=None)

    def finish_replacing(self) -> None:
        """Cancels the tasks that an earlier daemon made replacements for. It needs the scheduler."""
        with self._store.read() as db:
            replacing = [it.id for it in triggers.every(db) if it.settings.overlap == "replace"]
        for trigger_id in replacing:
            with suppress(VincentError), self._turn(trigger_id) as firer:
                firer.finish_replacing()

    def stop(self) -> None:
        """Interrupts the firings. What is cut off stays due, for the next daemon."""
        with self._changed:
            self._stopping = True
            for interrupt in self._firing.values():
                interrupt.stop(Reason.INTERRUPTED)
            self._changed.wait_for(lambda: not self._firing, _LONGEST_STOP)

    def start_those_due(self) -> float | None:
        """Starts due firings. Gives how long the scheduler may sleep, or None if no trigger is enabled."""
        with self._store.read() as db:
            clocks = triggers.clocks(db)
        now, sleep = time.time(), _RECHECK
        for trigger_id, due, set_at, polls in clocks:
            if set_at > now:
                due = self._correct(trigger_id) or due
            if due > now:
                sleep = min(sleep, due - now)
            elif self._has_room(trigger_id, polls):  # Otherwise the end of another firing wakes it.
                self._threads[trigger_id] = polls
                threading.Thread(target=self._serve, args=[trigger_id], name="trigger", daemon=True).start()
        return sleep if clocks else None

    def fire(self, trigger_id: int) -> list[int]:
        """Fires it now for a person, even if it is paused, and gives the ids of the firings."""
        with self._turn(trigger_id) as firer:
            return firer.fire_by_hand()

    def _has_room(self, trigger_id: int, polls: bool) -> bool:
        threads = self._threads.copy()
        alike = list(threads.values()).count(polls)
        return not (self._stopping or trigger_id in threads) and alike < _AT_ONCE

    def _correct(self, trigger_id: int) -> float | None:
        """Brings a trigger's time forward if the clock has been set back, and gives that time."""
        with self._store.write(sync=False) as tx:
            if (trigger := triggers.find(tx, trigger_id)) is None or trigger.due_at is None:
                return None
            due = trigger.settings.corrected(trigger.due_at, trigger.due_set_at, time.time())
            if due != trigger.due_at:
                triggers.note(tx, trigger_id, due_at=due)
            return due

    def _serve(self, trigger_id: int) -> None:
        try:
            with suppress(NotFoundError, _StoppingError), self._turn(trigger_id) as firer:
                firer.fire_if_due(self._started_at)
        except StorageError as error:
            log.error("trigger %d cannot fire: %s", trigger_id, error)
            time.sleep(DISK_WAIT)
        except Exception:
            log.exception("trigger %d hit a bug", trigger_id)
            time.sleep(_RECHECK)
        del self._threads[trigger_id]
        self._wake()

    @contextmanager
    def _turn(self, trigger_id: int) -> Iterator[Firer]:
        """Waits until no other firing of the trigger is under way."""
        with self._changed:
            self._changed.wait_for(lambda: trigger_id not in self._firing)
            if self._stopping:
                raise _StoppingError("the daemon is stopping", reason="stopping")
            interrupt = self._firing[trigger_id] = Interrupt()
        try:
            with self._store.read() as db:
                trigger = triggers.get(db, trigger_id)
            yield Firer(self._services, trigger, self._cancel, interrupt)
        finally:
            with self._changed:
                del self._firing[trigger_id]
                self._changed.notify_all()

    def _hear(self, heard: Sequence[Event]) -> None:
        for event in heard:
            if event.type in ("trigger.created", "trigger.updated"):
                self._wake()
            elif event.type == "trigger.deleted" and (
                interrupt := self._firing.get(json.loads(event.payload)["trigger_id"])
            ):
                interrupt.stop(Reason.CANCELED)


class _StoppingError(ConflictError):
    pass
