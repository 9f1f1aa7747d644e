"""A task's live output that some subscriber has yet to take, kept once for all of them."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vincent.engine.services import Output
from vincent.server.frames import PIECE, SharedFrames

_PACE = 0.1
_UNPACED = 5  # How many sends go at once after an event or a quiet spell. Only a burst is paced.
_OVERHEAD = 256  # The bytes that an Output takes besides its records.


@dataclass
class Batch:
    """Output that is sent together. It grows until it is full or taken, or until an event follows it."""

    number: int
    after_event: int
    began: float
    due: float
    takers: int  # How many subscribers have yet to take it.
    size: int = 0
    frames: SharedFrames = field(default_factory=SharedFrames)


class Backlog:
    """Numbered batches of one task's output, each kept until every subscriber has taken it.

    A batch is due at the same time for all, so more subscribers do not make more batches.
    """

    def __init__(self) -> None:
        self.size = 0
        self.next_number = 0
        self._batches: deque[Batch] = deque()
        self._growing: Batch | None = None
        self._last_event = 0
        self._paced_until = float("-inf")

    def add(self, output: Output, takers: int) -> None:
        due = None
        for part in _parts(output):
            size = len(part.records) + _OVERHEAD
            if self._growing is None or self._growing.size + size > PIECE:
                now = time.monotonic()
                due = due or self._next_due(now)
                self._growing = Batch(self.next_number, self._last_event, now, due, takers)
                self._batches.append(self._growing)
                self.next_number += 1
            self._growing.frames.add(part)
            self._growing.size += size
            self.size += size

    def note_event(self, event_id: int) -> None:
        """Notes that an event was sent, so that later output goes after it and starts unpaced."""
        self._growing, self._last_event, self._paced_until = None, event_id, float("-inf")

    def join(self) -> int:
        """The number of the first batch for a new subscriber."""
        self._growing = None
        return self.next_number

    def first_from(self, number: int) -> Batch | None:
        """The batch with this number or, if it was dropped, the oldest that is left."""
        if not self._batches or number == self.next_number:
            return None
        return self._batches[max(number - self._batches[0].number, 0)]

    def release(self, batch: Batch) -> None:
        """Notes that one subscriber has taken the batch, or has left."""
        if batch is self._growing:
            self._growing = None
        batch.takers -= 1
        if not batch.takers:  # Subscribers take batches in order, so this one is the oldest.
            self.drop_oldest()

    @property
    def oldest(self) -> Batch:
        return self._batches[0]

    def drop_oldest(self) -> None:
        batch = self._batches.popleft()
        self.size -= batch.size
        if batch is self._growing:
            self._growing = None

    def _next_due(self, now: float) -> float:
        """When a new batch may go: with the batch that is waiting, or else at the next turn of the pace."""
        if self._batches and self._batches[-1].due > now and self._paced_until > now:
            return self._batches[-1].due
        self._paced_until = max(self._paced_until, now) + _PACE
        return max(now, self._paced_until - _UNPACED * _PACE)


def _parts(output: Output) -> Iterator[Output]:
    """The output, cut at the first end of a record after each `PIECE` bytes."""
    if len(output.records) <= PIECE:
        yield output
        return
    start = 0
    while start < len(output.records):
        end = output.records.find(b"\n", start + PIECE) + 1 or len(output.records)
        yield replace(output, start=output.start + start, records=output.records[start:end])
        start = end
