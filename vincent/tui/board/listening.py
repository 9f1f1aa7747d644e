"""Keeps an attempt's scrollback up to date from a thread of its own."""

import threading
import time
from contextlib import suppress

from vincent.client.event_stream import EventStream, subscribe
from vincent.client.scrollback import Scrollback
from vincent.model.errors import VincentError
from vincent.tui.services import Services

_RETRY_EVERY = 0.5
_SHORTEST_REST = 0.05


class Listener:
    """Reads the scrollback again whenever a task's stream has something. With no `task_id`, reads once."""

    def __init__(self, services: Services, scrollback: Scrollback, task_id: int | None) -> None:
        self.scrollback = scrollback
        self.loaded = False
        self._client, self._background, self._task_id = services.client, services.background, task_id
        self._stopped = threading.Event()
        self._stream: EventStream | None = None
        self._background.start(self._listen)

    def stop(self) -> None:
        self._stopped.set()
        if self._stream:
            self._stream.hang_up()

    def _listen(self) -> None:
        while not self._stopped.is_set():
            with suppress(VincentError):  # The header tells of a lost daemon.
                if not self._task_id:
                    self._read()
                    return
                self._follow(self._task_id)
            self._stopped.wait(_RETRY_EVERY)

    def _follow(self, task_id: int) -> None:
        with subscribe(self._client, task_id) as self._stream:
            arrivals = iter(self._stream)
            # However fast a step writes, reading it takes no more than a third of the time.
            while not self._stopped.wait(max(2 * self._read(), _SHORTEST_REST)):
                next(arrivals, None)

    def _read(self) -> float:
        began = time.monotonic()
        self.scrollback.catch_up()
        self.loaded = True
        self._background.wake()
        return time.monotonic() - began
