"""Tells the user of tasks' states and of failing triggers, in order, on threads that no task waits for."""

import json
import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from vincent.model.errors import ConflictError, NotFoundError
from vincent.model.reasons import Reason
from vincent.model.records import Event
from vincent.model.replies import without_empty
from vincent.model.replies.web import Delivery, NotifyTest
from vincent.ops import notices
from vincent.ops.notify_channels import Channels
from vincent.process.interrupt import Interrupt
from vincent.settings.config import Config
from vincent.settings.paths import Paths
from vincent.store import documents, tasks
from vincent.store.database import Store

log = logging.getLogger(__name__)

_ALWAYS_TOLD = ("task.notified", "trigger.paused")
_DEADLINE = 30.0
_STOP_GRACE = 3.0  # Seconds for what is still waiting when the daemon stops.
_MOST_WAITING = 10_000
_RETRY_DELAYS = (1.0, 4.0, 15.0, 60.0, 300.0)


class Notifier:
    def __init__(
        self, paths: Paths, store: Store, config: Callable[[], Config], deadline: float = _DEADLINE
    ) -> None:
        self._paths = paths
        self._store = store
        self._config = config
        self._interrupt = Interrupt()
        self._channels = Channels(paths, deadline, self._interrupt)
        self._stopping = threading.Event()
        self._heard = _Worker(self._hand_out)
        self._senders: dict[str, _Worker] = {}
        store.listen(self._hear)

    def start(self) -> None:
        self._heard.start()

    def stop(self) -> None:
        self._heard.finish(None)
        self._stopping.set()
        deadline = time.monotonic() + _STOP_GRACE
        for sender in self._senders.values():
            sender.finish(max(deadline - time.monotonic(), 0))
        self._interrupt.stop(Reason.INTERRUPTED)
        for sender in self._senders.values():
            sender.join()

    def test(self) -> NotifyTest:
        """Tries each channel once."""
        config, results = self._config(), []
        for name, send in self._channels.configured(config.notify).items():
            trouble = send(notices.trial(config))
            result = Delivery(channel=name, ok=not trouble, error=trouble.problem if trouble else "")
            results.append(without_empty(result, "error"))
        if not results:
            problem = (
                "no notification is set up; give `notify.ntfy`, "
                "`notify.webhook` or `notify.command` in config.yaml"
            )
            raise ConflictError(problem, reason="not_configured")
        return {"results": results, "on": list(config.notify.on)}

    def _hear(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type in ("task.created", "task.state_changed", *_ALWAYS_TOLD):
                self._heard.add(event)

    def _hand_out(self, event: Event) -> None:
        notify, move = self._config().notify, json.loads(event.payload)
        entered = move.get("to") or move.get("state")
        if event.type in _ALWAYS_TOLD or (entered in notify.on and entered != move.get("from")):
            for name in self._channels.configured(notify):
                if name not in self._senders:
                    self._senders[name] = _Worker(partial(self._send, name))
                    self._senders[name].start()
                self._senders[name].add(event)

    def _send(self, name: str, event: Event) -> None:
        for delay in (*_RETRY_DELAYS, None):
            send = self._channels.configured(self._config().notify).get(name)
            if self._interrupt.reason or not send:
                return
            if not (notice := self._notice(event)) or not (trouble := send(notice)):
                return
            if not trouble.may_pass or delay is None or self._stopping.wait(delay):
                about = f"task {event.task_id}" if event.task_id else event.type
                log.warning("notify.%s for %s %s", name, about, trouble.problem)
                return

    def _notice(self, event: Event) -> notices.Notice | None:
        payload, config = json.loads(event.payload), self._config()
        if event.type == "trigger.paused":
            return notices.of_paused_trigger(payload, config)
        try:
            with self._store.read() as db:
                task = documents.task(db, self._paths, tasks.get(db, event.task_id or 0).id)
                if event.type == "task.notified":
                    return notices.of_step(task, payload, config)
                return notices.of_move(db, task, payload, config)
        except NotFoundError:
            return None  # Its project has been removed.


class _Worker(threading.Thread):
    def __init__(self, handle: Callable[[Event], None]) -> None:
        super().__init__(name="notify", daemon=True)
        self._handle_event = handle
        self._waiting: queue.SimpleQueue[Event | None] = queue.SimpleQueue()

    def add(self, event: Event) -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put(event)
        else:
            log.warning("notifications are too far behind to tell of task %s", event.task_id)

    def finish(self, seconds: float | None) -> None:
        self._waiting.put(None)
        self.join(seconds)

    def run(self) -> None:
        while event := self._waiting.get():
            try:
                self._handle_event(event)
            except Exception:
                log.exception("the notifier hit a bug")
