"""Hands events and live output to subscribers, without ever waiting for one."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from vincent.engine.services import Output
from vincent.model.records import Event
from vincent.model.units import MIB
from vincent.server.backlog import Backlog, Batch
from vincent.server.frames import SharedFrames

Filter = Callable[[Event], bool]

_MOST_EVENTS = 10_000
_MOST_OUTPUT_OF_A_TASK = 8 * MIB  # One read of blank lines from a pipe makes 7 MB of records.
_MOST_OUTPUT = 12 * MIB


class Subscription:
    """One subscriber's waiting events, and its place in the task's output.

    One that lags loses live output, which the transcript has, and is cut off rather than lose events.
    The feed holds `lock` whenever it calls a method. Only `take` is for the subscriber.
    """

    def __init__(
        self, lock: threading.Lock, backlog: Backlog, hang_up: Callable[[], None], wanted: Filter
    ) -> None:
        self.closed = False
        self.wanted = wanted
        self._hang_up = hang_up
        self._ready = threading.Condition(lock)
        self._events: deque[Event] = deque()
        self._backlog = backlog
        self._position = backlog.join()

    def take(self, seconds: float) -> list[Event | SharedFrames]:
        """The events that come before the next batch of output, and then that batch.

        Output waits until it is due or an event follows it. Nothing is given if the time runs out, or if
        the subscription is closed and has nothing left.
        """
        deadline = time.monotonic() + seconds
        with self._ready:
            while True:
                batch, now = self._backlog.first_from(self._position), time.monotonic()
                if self._events or self.closed or (batch and batch.due <= now):
                    return self._take_up_to(batch)
                if now >= deadline:
                    return []
                self._ready.wait((min(batch.due, deadline) if batch else deadline) - now)

    def offer_event(self, event: Event) -> None:
        if len(self._events) >= _MOST_EVENTS and not self.closed:
            self.closed = True
            self._hang_up()
        if not self.closed:
            self._events.append(event)
        self._ready.notify()

    def offer_output(self, number: int) -> None:
        """Wakes the subscriber for a new batch, unless an earlier one has woken it already."""
        if self._position == number or self._backlog.oldest.number == number:
            self._ready.notify()

    def close(self) -> None:
        self.closed = True
        self._ready.notify()

    def leave(self) -> None:
        while batch := self._backlog.first_from(self._position):
            self._pass(batch)

    def _take_up_to(self, batch: Batch | None) -> list[Event | SharedFrames]:
        items: list[Event | SharedFrames] = []
        while self._events and (batch is None or self._events[0].id <= batch.after_event):
            items.append(self._events.popleft())
        if batch:
            self._pass(batch)
            items.append(batch.frames)
        return items

    def _pass(self, batch: Batch) -> None:
        self._position = batch.number + 1
        self._backlog.release(batch)


@dataclass
class _Stream:
    """The subscribers of one task, or of all events, and the output that they share."""

    subscriptions: set[Subscription] = field(default_factory=set)
    backlog: Backlog = field(default_factory=Backlog)


class Feed:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._left = threading.Condition(self._lock)
        self._streams: dict[int | None, _Stream] = {}

    @contextmanager
    def subscribed(
        self, task_id: int | None, hang_up: Callable[[], None], wanted: Filter = lambda _: True
    ) -> Iterator[Subscription]:
        """A subscription to one task or to all. It is not woken for an event that is not `wanted`."""
        with self._lock:
            stream = self._streams.setdefault(task_id, _Stream())
            subscription = Subscription(self._lock, stream.backlog, hang_up, wanted)
            stream.subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            with self._lock:
                subscription.leave()
                stream.subscriptions.remove(subscription)
                if not stream.subscriptions:
                    del self._streams[task_id]
                    self._left.notify_all()

    def publish(self, events: Sequence[Event]) -> None:
        with self._lock:
            for event in events:
                for stream in filter(None, map(self._streams.get, {None, event.task_id})):
                    stream.backlog.note_event(event.id)
                    for subscription in stream.subscriptions:
                        if subscription.wanted(event):
                            subscription.offer_event(event)

    def announce(self, output: Output) -> None:
        """Adds output to its task's backlog. Subscribers are woken only if it begins a batch."""
        if output.task_id not in self._streams:  # A step that nobody follows waits for no lock.
            return
        with self._lock:
            if stream := self._streams.get(output.task_id):
                number = stream.backlog.next_number
                stream.backlog.add(output, len(stream.subscriptions))
                if stream.backlog.next_number > number:
                    for subscription in stream.subscriptions:
                        subscription.offer_output(number)
                    self._shed(stream.backlog)

    def close(self, seconds: float) -> None:
        """Ends every stream, allowing a moment for what is waiting to go out."""
        with self._lock:
            for stream in self._streams.values():
                for subscription in stream.subscriptions:
                    subscription.close()
            self._left.wait_for(lambda: not self._streams, seconds)

    def _shed(self, grown: Backlog) -> None:
        """Drops old output until the task's backlog, and all of them together, are within their limits.

        The batch that would go is not counted, so a line that is longer than a limit is still sent. Among
        tasks, the one that has held the most for the longest gives way. That spares both a quiet task
        beside a flood, and a burst beside stalled subscribers.
        """
        while grown.size - grown.oldest.size > _MOST_OUTPUT_OF_A_TASK:
            grown.drop_oldest()
        backlogs, now = [it.backlog for it in self._streams.values() if it.backlog.size], time.monotonic()
        excess = sum(it.size for it in backlogs) - _MOST_OUTPUT
        if excess > 0:
            for backlog in sorted(backlogs, key=lambda it: it.size * (it.oldest.began - now)):
                while backlog.size and backlog.oldest.size < excess:
                    excess -= backlog.oldest.size
                    backlog.drop_oldest()
                if backlog.size:
                    return
