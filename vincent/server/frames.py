"""Events and live output as SSE frames. Output is framed once, however many subscribers read it."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress

from vincent.agents import records
from vincent.engine.services import Output
from vincent.model.records import Event
from vincent.model.units import KIB
from vincent.process.transcript import OUTPUT_RECORD

PIECE = 32 * KIB  # About how much is sent at a time, and so how much a stalled subscriber keeps in memory.
_OUTPUT = OUTPUT_RECORD.encode()
_STORED_ONLY = ("agent.raw", "agent.result", "agent.error")

# Threads that frame side by side gain nothing under the interpreter's lock, and their copies add up.
_framing = threading.Lock()


class SharedFrames:
    """The frames of some output, which the first subscriber to ask makes for all of them."""

    def __init__(self) -> None:
        self._outputs: list[Output] = []
        self._pieces: Iterable[bytes] | None = None

    def add(self, output: Output) -> None:
        """Appends output. The caller must not have given this object to a subscriber yet."""
        self._outputs.append(output)

    def __iter__(self) -> Iterator[bytes]:
        if self._pieces is None:
            with _framing:
                if self._pieces is None:
                    self._pieces = _kept(b"".join(frame for it in self._outputs for frame in _live(it)))
                    self._outputs.clear()
        return iter(self._pieces)


class _Spooled:
    """Frames in a nameless file, read a piece at a time.

    A frame that has begun cannot be dropped, and one line of an agent may have megabytes. In memory, each
    stalled subscriber could hold such a line of its own.
    """

    def __init__(self, frames: bytes) -> None:
        with tempfile.TemporaryFile() as file:
            file.write(frames)
            file.flush()
            self._file, self._size = os.dup(file.fileno()), len(frames)
        weakref.finalize(self, os.close, self._file)

    def __iter__(self) -> Iterator[bytes]:
        for start in range(0, self._size, PIECE):
            yield os.pread(self._file, PIECE, start)


def durable(events: Iterable[Event]) -> bytes:
    return "".join(map(_durable, events)).encode()


def _durable(event: Event) -> str:
    owners = (("task_id", event.task_id), ("project_id", event.project_id))
    ids = "".join(f'"{key}":{value},' for key, value in owners if value is not None)
    data = f'{{"id":{event.id},"ts":"{event.ts}","type":"{event.type}",{ids}"payload":{event.payload}}}'
    return f"id: {event.id}\nevent: {event.type}\ndata: {data}\n\n"


def _kept(frames: bytes) -> Iterable[bytes]:
    """The frames as pieces to send. Long ones go to a file, unless the disk has no room for them."""
    if len(frames) > 2 * PIECE:
        with suppress(OSError):
            return _Spooled(frames)
    return [frames]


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
