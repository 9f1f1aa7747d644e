"""The two SSE streams. Durable events can be replayed; live output cannot."""

import re
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

from vincent.agents import records
from vincent.engine.services import Output
from vincent.model.errors import InvalidError
from vincent.model.records import Event
from vincent.process.transcript import OUTPUT_RECORD
from vincent.server.exchange import Reply, Request, Route
from vincent.server.feed import Feed, Subscription
from vincent.store import events, tasks
from vincent.store.database import Store

_HEARTBEAT = 15.0
_PACE = 0.1
_REPLAY_PAGE = 1000
_OUTPUT = OUTPUT_RECORD.encode()
_SPEECH = re.compile(rb"^event: (?:command|agent)\.", re.MULTILINE)
_STORED_ONLY = ("agent.raw", "agent.result", "agent.error")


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
        types = [name for it in request.query.get("types", "").split(",") if (name := it.strip())]
        families = tuple(name[:-1] for name in types if name.endswith("*"))
        project_id = request.number("project_id")

        def wanted(event: Event) -> bool:
            named = not types or event.type in types or event.type.startswith(families)
            return named and project_id in (None, event.project_id)

        def stream() -> Generator[bytes, None, None]:
            # Subscribing before the replay leaves no gap, and `seen` no repeat.
            with self.feed.subscribed(task_id, request.hang_up) as subscription:
                yield b""
                seen = 0
                for page in self._replay(int(last), task_id) if last else ():
                    seen = page[-1].id
                    yield b"".join(map(_durable, filter(wanted, page)))
                yield from _follow(subscription, lambda event: event.id > seen and wanted(event))

        return Reply(stream(), content_type="text/event-stream", headers={"Cache-Control": "no-cache"})

    def _replay(self, after: int, task_id: int | None) -> Iterator[list[Event]]:
        while True:
            with self.store.read() as db:
                page = events.after(db, after, task_id, _REPLAY_PAGE)
            if not page:
                return
            yield page
            after = page[-1].id


def _follow(subscription: Subscription, wanted: Callable[[Event], bool]) -> Iterator[bytes]:
    beat_at = time.monotonic() + _HEARTBEAT
    last_output = float("-inf")
    while (items := subscription.take(beat_at - time.monotonic())) or not subscription.closed:
        frames = [
            b"".join(_live(it)) if isinstance(it, Output) else _durable(it) * wanted(it) for it in items
        ]
        now = time.monotonic()
        if now >= beat_at:
            frames.append(b":heartbeat\n\n")
            beat_at = now + _HEARTBEAT
        yield (sent := b"".join(frames))
        if _SPEECH.search(sent):
            # The first output after a quiet spell has gone at once. Only a burst is paced.
            if now - last_output < _PACE:
                subscription.let_output_gather(_PACE)
            last_output = time.monotonic()


def _durable(event: Event) -> bytes:
    owners = (("task_id", event.task_id), ("project_id", event.project_id))
    ids = "".join(f'"{key}":{value},' for key, value in owners if value is not None)
    data = f'{{"id":{event.id},"ts":"{event.ts}","type":"{event.type}",{ids}"payload":{event.payload}}}'
    return f"id: {event.id}\nevent: {event.type}\ndata: {data}\n\n".encode()


def _live(output: Output) -> Iterator[bytes]:
    offset = output.start
    for line in output.records.split(b"\n")[:-1]:
        offset += len(line) + 1
        if line.startswith(_OUTPUT):
            keys = line[len(_OUTPUT) :]
            yield b'event: command.output\ndata: {"run_id":%d,"offset":%d,%s\n\n' % (
                output.run_id,
                offset,
                keys,
            )
        elif line.startswith(records.OURS):
            yield b'event: step.note\ndata: {"run_id":%d,"offset":%d}\n\n' % (output.run_id, offset)
        else:
            for activity in records.activities(line, output.protocol):
                if (kind := str(activity.pop("type"))) not in _STORED_ONLY:
                    data = records.encoded({"run_id": output.run_id, "offset": offset, **activity})
                    yield b"event: %s\ndata: %s\n\n" % (kind.encode(), data)
