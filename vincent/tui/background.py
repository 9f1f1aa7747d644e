"""Does work that waits on other threads, and hands its outcome to the thread that draws."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

from vincent.model.errors import VincentError

T = TypeVar("T")


class Background:
    """Runs work in the background.

    `wake_reader` is a descriptor that becomes readable when there is something new to draw.
    """

    def __init__(self) -> None:
        self.wake_reader, self.wake_writer = os.pipe()
        os.set_blocking(self.wake_writer, False)
        self._posted: deque[Callable[[], None]] = deque()
        self._writers: list[threading.Thread] = []

    def wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self.wake_writer, b"\0")

    def post(self, reaction: Callable[[], None]) -> None:
        self._posted.append(reaction)
        self.wake()

    def deliver(self) -> None:
        for _ in range(len(self._posted)):
            self._posted.popleft()()

    def start(self, work: Callable[[], None]) -> threading.Thread:
        """Starts work on a thread.

        A bug in it is raised on the drawing thread, which can give the terminal back first.
        """

        def guarded() -> None:
            try:
                work()
            except Exception as bug:
                self.post(partial(_raise, bug))

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def run(
        self,
        work: Callable[[], T],
        done: Callable[[T], None],
        failed: Callable[[str], None],
        *,
        writes: bool = False,
    ) -> None:
        """Does work, and hands its outcome over.

        Quitting waits a moment for work that `writes`, that is, changes something.
        """

        def work_and_report() -> None:
            try:
                self.post(partial(done, work()))
            except (VincentError, OSError) as error:
                self.post(partial(failed, str(error)))

        thread = self.start(work_and_report)
        if writes:
            self._writers = [*filter(threading.Thread.is_alive, self._writers), thread]

    def wait_for_writes(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._writers:
            thread.join(max(deadline - time.monotonic(), 0))


class Fetched(Generic[T]):
    """The answer to the latest of a series of questions, of which only one is in flight at a time."""

    def __init__(self, background: Background) -> None:
        self.value: T | None = None
        self.error = ""
        self._background = background
        self._question: object = None
        self._next: Callable[[], T] | None = None
        self._busy = False

    def want(self, question: object, work: Callable[[], T]) -> None:
        """Does the work unless `question` is the same as last time. The old value stays meanwhile."""
        if question != self._question:
            self._question, self._next = question, work
            self._ask()

    def _ask(self) -> None:
        if self._next and not self._busy:
            work, self._next, self._busy = self._next, None, True
            self._background.run(work, self._settle, lambda error: self._settle(self.value, error))

    def _settle(self, value: T | None, error: str = "") -> None:
        self.value, self.error, self._busy = value, error, False
        self._ask()


def _raise(bug: Exception) -> None:
    raise bug
