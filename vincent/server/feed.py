"""Hands events and live output to subscribers, without ever waiting for one."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from vincent.engine.services import Output
from vincent.model.records import Event
from vincent.model.units import MIB

_MOST_EVENTS = 10_000
_MOST_OUTPUT = MIB


class Subscription:
    """One that lags loses live output, which the transcript has, and is cut off rather than lose events."""

    def __init__(self, task_id: int | None, hang_up: Callable[[], None]) -> None:
        self.task_id = task_id
        self.closed = False
        self._hang_up = hang_up
        self._ready = threading.Condition()
        self._items: list[Event | Output] = []
        self._events = self._output = 0

    def take(self, seconds: float) -> list[Event | Output]:
        """Everything that is waiting, in order. Nothing if the time runs out or the feed has closed."""
        with self._ready:
            self._ready.wait_for(lambda: self._items or self.closed, seconds)
            items, self._items = self._items, []
            self._events = self._output = 0
            return items

    def let_output_gather(self, seconds: float) -> None:
        """An event ends the wait at once."""
        with self._ready:
            self._ready.wait_for(lambda: self._events or self.closed, seconds)

    def offer_event(self, event: Event) -> None:
        with self._ready:
            if self._events >= _MOST_EVENTS and not self.closed:
                self.closed = True
                self._hang_up()
            if not self.closed:
                self._events += 1
                self._items.append(event)
            self._ready.notify()

    def offer_output(self, output: Output) -> None:
        with self._ready:
            if self._output < _MOST_OUTPUT:
                self._output += len(output.records)
                self._items.append(output)
                self._ready.notify()

    def close(self) -> None:
        with self._ready:
            self.closed = True
            self._ready.notify()


class Feed:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        # Replaced whole, so that publishing takes no lock.
        self._subscriptions: tuple[Subscription, ...] = ()

    @contextmanager
    def subscribed(self, task_id: int | None, hang_up: Callable[[], None]) -> Iterator[Subscription]:
        subscription = Subscription(task_id, hang_up)
        with self._changed:
            self._subscriptions += (subscription,)
        try:
            yield subscription
        finally:
            with self._changed:
                self._subscriptions = tuple(it for it in self._subscriptions if it is not subscription)
                self._changed.notify_all()

    def publish(self, events: Sequence[Event]) -> None:
        for subscription in self._subscriptions:
            for event in events:
                if subscription.task_id in (None, event.task_id):
                    subscription.offer_event(event)

    def announce(self, output: Output) -> None:
        for subscription in self._subscriptions:
            if subscription.task_id == output.task_id:
                subscription.offer_output(output)

    def close(self, seconds: float) -> None:
        """Ends every stream, allowing a moment for what is waiting to go out."""
        with self._changed:
            for subscription in self._subscriptions:
                subscription.close()
            self._changed.wait_for(lambda: not self._subscriptions, seconds)
