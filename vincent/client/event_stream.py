"""Reads the daemon's event streams, for the CLI, the TUI and the MCP server alike."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPResponse

from vincent.client.api import Client, NoDaemonError, pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.events import EventReply

_END_OF_FRAME = b"\n\n"


class EventStream:
    """Gives a list of durable events for each arrival. It is empty for live output or a heartbeat.

    The iteration ends after `hang_up`. If the daemon ends the stream, it raises NoDaemonError.
    """

    def __init__(self, response: HTTPResponse, connection: socket.socket) -> None:
        self._response = response
        self._connection = connection
        self._hung_up = False
        # The id from which a later stream carries on, until an event has come. An older daemon does not say.
        self.starts_after = int(it) if (it := response.headers["X-Last-Event-ID"]) else None

    def __iter__(self) -> Iterator[list[EventReply]]:
        try:
            for frames in pieces(self._response, _END_OF_FRAME):
                if frames.endswith(_END_OF_FRAME):  # Otherwise the stream was cut inside a frame.
                    yield _durable_events(frames)
        except NoDaemonError:
            if not self._hung_up:
                raise
        if not self._hung_up:
            raise NoDaemonError("the daemon has stopped")

    def hang_up(self) -> None:
        """Ends the iteration, from any thread."""
        self._hung_up = True
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def subscribe(
    client: Client, task_id: int | None = None, after: int | None = None, **filters: object
) -> Iterator[EventStream]:
    """One task's stream, or that of all. It misses nothing from the block's start, or from the id `after`."""
    path = f"/tasks/{task_id}/events" if task_id else "/events"
    headers = {} if after is None else {"Last-Event-ID": str(after)}
    with (
        client.open("GET", path, query=filters, headers=headers) as response,
        socket.socket(fileno=os.dup(response.fileno())) as connection,
    ):
        yield EventStream(response, connection)


def _durable_events(frames: bytes) -> list[EventReply]:
    """The events among the frames. Only they have an id, so live output need not be parsed."""
    starts = (_END_OF_FRAME + frames).split(_END_OF_FRAME + b"id: ")[1:]
    return [json.loads(it.partition(b"\ndata: ")[2].partition(b"\n")[0]) for it in starts]
