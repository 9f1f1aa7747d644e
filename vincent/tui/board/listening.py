"""Keeps an attempt's scrollback up to date from a thread of its own."""

import socket
import threading
import time
from contextlib import suppress

from vincent.client.api import Client, pieces
from vincent.client.scrollback import Scrollback
from vincent.model.errors import VincentError
from vincent.tui.errands import Errands

_RETRY_EVERY = 0.5
_SHORTEST_REST = 0.05


class Listener:
    """A frame on the task's stream only says that there is more to read. With no `stream`, it reads once."""

    def __init__(self, client: Client, errands: Errands, scrollback: Scrollback, stream: str | None) -> None:
        self.scrollback = scrollback
        self.loaded = False
        self._client, self._errands, self._stream = client, errands, stream
        self._stopped = threading.Event()
        self._socket: socket.socket | None = None
        errands.start(self._listen)

    def stop(self) -> None:
        self._stopped.set()
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _listen(self) -> None:
        while not self._stopped.is_set():
            with suppress(VincentError):  # The header tells of a lost daemon.
                if not self._stream:
                    self._read()
                    return
                self._follow(self._stream)
            self._stopped.wait(_RETRY_EVERY)

    def _follow(self, path: str) -> None:
        with (
            self._client.open("GET", path) as stream,
            socket.fromfd(stream.fileno(), socket.AF_INET, socket.SOCK_STREAM) as self._socket,
        ):
            frames = pieces(stream, b"\n\n")
            while not self._stopped.is_set():
                # However fast a step writes, reading it takes no more than a third of the time.
                if self._stopped.wait(max(2 * self._read(), _SHORTEST_REST)) or not next(frames, None):
                    return

    def _read(self) -> float:
        began = time.monotonic()
        self.scrollback.catch_up()
        self.loaded = True
        self._errands.wake()
        return time.monotonic() - began
