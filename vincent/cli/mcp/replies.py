"""What the server writes: one response to each request, alone or in a batch, and progress until then."""

import json
from collections.abc import Callable
from threading import Lock

# Is called once for each message that arrives, with its response or with None.
Sink = Callable[[object], None]

_writing = Lock()


def write(message: object) -> None:
    if message:
        with _writing:
            print(json.dumps(message), flush=True)


class Batch:
    """Writes its members' responses as one list, once the last has come."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._outcomes: list[object] = []
        self._lock = Lock()

    def add(self, response: object) -> None:
        with self._lock:
            self._outcomes.append(response)
            if len(self._outcomes) == self._size:
                write([it for it in self._outcomes if it])


class Reply:
    """The response to one request. The first thread to settle it counts, and nothing is written later."""

    def __init__(self, key: str | int | None, sink: Sink) -> None:
        self.progress_token: str | int | None = None  # Set if the caller asked to hear of progress.
        self._envelope = {"jsonrpc": "2.0", "id": key}
        self._sink = sink
        self._lock = Lock()
        self._settled = False
        self._reports = 0

    def give(self, **result: object) -> None:
        self._settle({**self._envelope, "result": result})

    def fail(self, code: int, message: str) -> None:
        self._settle({**self._envelope, "error": {"code": code, "message": message}})

    def withdraw(self) -> None:
        """Settles a cancelled request, which gets no response."""
        self._settle(None)

    def is_settled(self) -> bool:
        with self._lock:
            return self._settled

    def progress(self, message: str) -> None:
        with self._lock:
            if self.progress_token is not None and not self._settled:
                self._reports += 1
                params = {"progressToken": self.progress_token, "progress": self._reports, "message": message}
                write({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

    def _settle(self, response: object) -> None:
        with self._lock:
            if not self._settled:
                self._settled = True
                self._sink(response)
