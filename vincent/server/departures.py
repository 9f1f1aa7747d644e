"""Notices when the client of a stream closes its connection. One thread watches them all."""

import selectors
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


class Departures:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._selector = selectors.DefaultSelector()  # epoll and kqueue take a new socket during a wait.
        threading.Thread(target=self._watch, name="departures", daemon=True).start()

    @contextmanager
    def watching(self, connection: socket.socket, departed: Callable[[], None]) -> Iterator[None]:
        """Calls `departed`, from another thread, if the client goes during the block."""
        with self._lock:
            self._selector.register(connection, selectors.EVENT_READ, departed)
        try:
            yield
        finally:
            with self._lock, suppress(KeyError):
                self._selector.unregister(connection)

    def _watch(self) -> None:
        while True:
            for key, _ in self._selector.select():
                # Since the wait, the stream may have ended and another taken its descriptor.
                with self._lock, suppress(BlockingIOError):
                    if self._selector.get_map().get(key.fd) is key:
                        assert isinstance(key.fileobj, socket.socket)
                        if _is_closed(key.fileobj):
                            key.data()
                        # A client that sent more would wake us for ever. A heartbeat finds out when it goes.
                        self._selector.unregister(key.fileobj)


def _is_closed(connection: socket.socket) -> bool:
    """Whether a readable connection has ended. Raises BlockingIOError if it is not readable after all."""
    try:
        return not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        raise
    except OSError:
        return True
