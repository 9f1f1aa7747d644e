"""Runs the user's `notify.command` as tasks change state: in order, on a thread that no task waits for."""

import json
import logging
import os
import queue
import threading
from collections.abc import Callable, Sequence

from vincent.model.errors import NotFoundError
from vincent.model.reasons import Reason
from vincent.model.records import Event
from vincent.model.text import one_line
from vincent.process import environment
from vincent.process.capture import capture
from vincent.process.interrupt import Interrupt
from vincent.settings.config import Config
from vincent.settings.paths import Paths
from vincent.store import documents, tasks
from vincent.store.database import Store

log = logging.getLogger(__name__)

_DEADLINE = 30.0
_LAST_CALL = 3.0  # For what is still waiting when the daemon stops.
_MOST_WAITING = 10_000


class Notifier:
    def __init__(
        self, paths: Paths, store: Store, config: Callable[[], Config], deadline: float = _DEADLINE
    ) -> None:
        self._paths = paths
        self._store = store
        self._config = config
        self._deadline = deadline
        self._waiting: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._interrupt = Interrupt()
        self._thread = threading.Thread(target=self._serve, name="notify", daemon=True)
        store.listen(self._hear)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._waiting.put(None)
        self._thread.join(_LAST_CALL)
        self._interrupt.stop(Reason.INTERRUPTED)
        self._thread.join()

    def _hear(self, events: Sequence[Event]) -> None:
        for event in (it for it in events if it.type in ("task.created", "task.state_changed")):
            if self._waiting.qsize() < _MOST_WAITING:
                self._waiting.put(event)
            else:
                log.warning("notify.command is too far behind to hear of task %s", event.task_id)

    def _serve(self) -> None:
        while (event := self._waiting.get()) and not self._interrupt.reason:
            try:
                if trouble := self._tell(event):
                    log.warning("notify.command for task %s %s", event.task_id, trouble)
            except Exception:
                log.exception("the notifier hit a bug")

    def _tell(self, event: Event) -> str | None:
        """Runs the user's command, and gives what went wrong."""
        notify, move = self._config().notify, json.loads(event.payload)
        entered = move.get("to") or move["state"]
        if not notify.command or entered not in notify.on or entered == move.get("from"):
            return None
        try:
            with self._store.read() as db:
                task = documents.task(db, self._paths, tasks.get(db, event.task_id or 0).id)
        except NotFoundError:
            return None  # Its project has been removed.
        message = json.dumps({"task": task, "from": move.get("from"), "to": entered}, ensure_ascii=False)
        return self._run(notify.command, message)

    def _run(self, command: Sequence[str], message: str) -> str | None:
        argv = [os.path.expanduser(command[0]), *command[1:]]
        env = environment.inherited() | self._paths.variables()
        env["PATH"] = os.pathsep.join((str(self._paths.bin), env.get("PATH", os.defpath)))
        try:
            with open(os.devnull, "wb") as nowhere:
                done = capture(
                    argv,
                    self._paths.config_dir,
                    env,
                    self._deadline,
                    stdin=f"{message}\n".encode(errors="replace"),
                    stdout=nowhere,
                    interrupt=self._interrupt,
                )
        except OSError as error:
            return f"cannot start {argv[0]}: {error.strerror}"
        if done.stopped:
            return "was stopped before it finished"
        return f"exited {done.exit_code}: {one_line(done.stderr, 500)}" if done.exit_code else None
