"""The two SSE streams. Durable events can be replayed; live output cannot."""

import re
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from vincent.model.errors import InvalidError
from vincent.model.records import Event
from vincent.server.exchange import Reply, Request, Route
from vincent.server.feed import Feed, Filter, Subscription
from vincent.server.frames import SharedFrames, durable
from vincent.store import events, tasks
from vincent.store.database import Store

_HEARTBEAT = 15.0
_LOOK_FOR_CLIENT = 1.0  # How often a quiet stream looks whether its client is still there.
_PAGE = 250  # How many events are sent at a time.

# Replays take turns, a page each. Side by side, each would open a connection of its own, and they would
# trade the interpreter's lock at every row.
_replaying = threading.Lock()


@dataclass(frozen=True)
class EventRoutes:
    store: Store
    feed: Feed

    def routes(self) -> list[Route]:
        return [Route("GET", "/events", self._everything), Route("GET", "/tasks/{id}/events", self._of_task)]

    def _everything(self, request: Request) -> Reply:
        return self._open(request, None)

    def _of_task(self, request: Request) -> Reply:
        with self.store.read() as db:
            tasks.get(db, request.id)
        return self._open(request, request.id)

    def _open(self, request: Request, task_id: int | None) -> Reply:
        last = request.headers.get("Last-Event-ID", "").strip()
        if not re.fullmatch(r"[0-9]{0,18}", last):
            raise InvalidError("Last-Event-ID: must be an event's id")
        types = request.listed("types")
        families = tuple(name[:-1] for name in types if name.endswith("*"))
        project_id = request.number("project_id")

        def wanted(event: Event) -> bool:
            named = not types or event.type in types or event.type.startswith(families)
            return named and project_id in (None, event.project_id)

        def stream() -> Generator[bytes, None, None]:
            # Subscribing before the replay leaves no gap, and `seen` no repeat.
            with self.feed.subscribed(task_id, request.hang_up, wanted) as subscription:
                yield b""
                seen = 0
                while last and (page := self._page(seen or int(last), task_id, wanted)):
                    seen, piece = page
                    yield piece
                yield from _follow(subscription, seen, request)

        with self.store.read() as db:  # Before subscribing, so that a replay from here has no gap.
            headers = {"Cache-Control": "no-cache", "X-Last-Event-ID": last or str(events.last_id(db))}
        headers["X-Accel-Buffering"] = "no"  # Or nginx holds the events back.
        return Reply(stream(), content_type="text/event-stream", headers=headers)

    def _page(self, after: int, task_id: int | None, wanted: Filter) -> tuple[int, bytes] | None:
        """The id at which the next page of stored events ends, and its frames. None after the last page."""
        with _replaying, self.store.read() as db:
            page = events.after(db, after, task_id, _PAGE)
            return (page[-1].id, durable(filter(wanted, page))) if page else None


def _follow(subscription: Subscription, seen: int, request: Request) -> Iterator[bytes]:
    beat_at = time.monotonic() + _HEARTBEAT
    while (items := subscription.take(_LOOK_FOR_CLIENT)) or not subscription.closed:
        heard = [it for it in items if isinstance(it, Event) and it.id > seen]
        for start in range(0, len(heard), _PAGE):
            yield durable(heard[start : start + _PAGE])
        if items and isinstance(items[-1], SharedFrames):
            yield from items[-1]
        # Only a write tells a client that has gone from one that still reads: the next write then fails.
        if (now := time.monotonic()) >= beat_at or (not items and request.has_stopped_sending()):
            beat_at = now + _HEARTBEAT
            yield b":heartbeat\n\n"
