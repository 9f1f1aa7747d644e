"""How other threads get the attention of one that is pumping a child, and the clock that it runs against."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from vincent.model.reasons import Reason


class Interrupt:
    def __init__(self) -> None:
        self.reason: Reason | None = None
        self._lock = threading.Lock()
        self._wakers: list[Callable[[], None]] = []
        self._raised = threading.Event()

    def stop(self, reason: Reason) -> None:
        """Tells the thread to stop. The first reason stands."""
        self.reason = self.reason or reason
        self._raised.set()
        self.wake()

    def wake(self) -> None:
        with self._lock:
            for waker in self._wakers:
                waker()

    def sleep(self, seconds: float) -> None:
        self._raised.wait(seconds)

    @contextmanager
    def waking(self, waker: Callable[[], None]) -> Iterator[None]:
        """Has `waker` called at each wake during the block.

        It is never called later, so it may write to a descriptor that then closes.
        """
        with self._lock:
            self._wakers.append(waker)
        try:
            yield
        finally:
            with self._lock:
                self._wakers.remove(waker)


class Clock:
    """A countdown that stands still while anyone holds it, as while an agent waits for an answer."""

    def __init__(self, seconds: float) -> None:
        self.allowed = seconds
        self._lock = threading.Lock()
        self._deadline = time.monotonic() + seconds
        self._holds = 0
        self._held_since = 0.0

    def remaining(self) -> float:
        with self._lock:
            return float("inf") if self._holds else self._deadline - time.monotonic()

    def hold(self) -> None:
        with self._lock:
            if not self._holds:
                self._held_since = time.monotonic()
            self._holds += 1

    def release(self) -> None:
        with self._lock:
            self._holds -= 1
            if not self._holds:
                self._deadline += time.monotonic() - self._held_since


# From TERM to KILL: for a cancel, for the daemon's stop, for a pause, and otherwise.
GRACE: Mapping[Reason | None, float] = {
    Reason.CANCELED: 10.0,
    Reason.INTERRUPTED: 15.0,
    Reason.PAUSED: 3.0,
    None: 3.0,
}
