"""Follows a task as it runs.

A frame on the task's stream only says that there is more to read. The records themselves come from the
transcripts, by offset, so none is missed or repeated however far behind the reader is.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from queue import SimpleQueue

from vincent.client.api import Client, NoDaemonError, RefusedError, record_batches
from vincent.client.event_stream import subscribe
from vincent.client.runs import every_run
from vincent.model.states import SETTLED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from vincent.model.replies.tasks import StepRunReply, TaskDetail
    from vincent.model.replies.transcripts import TranscriptRecord

    T = TypeVar("T")

_RECONNECT_FOR = 20.0


class Transcripts:
    """Remembers how much of each attempt has been read."""

    def __init__(self, client: Client, seen: Iterable[StepRunReply] = ()) -> None:
        self._client = client
        self._offsets: dict[int, int] = {}
        self._ahead: dict[int, int] = {}  # Records past its offset, given before a reading was cut off.
        self._finished: set[int] = {run["id"] for run in seen}

    def unread(self, task: TaskDetail) -> list[StepRunReply]:
        """The attempts that may have more, in the order in which they began."""
        return [run for run in every_run(task) if run["id"] not in self._finished]

    def offset(self, run: StepRunReply) -> int:
        """The byte of the attempt's transcript at which the last reading ended."""
        return self._offsets.get(run["id"], 0)

    def read(
        self, task: TaskDetail, run: StepRunReply, tail: int | None = None
    ) -> Iterator[list[TranscriptRecord]]:
        """New normalized records, in batches. `tail` bounds the first reading, in bytes."""
        offset = self._offsets.get(run["id"])
        tail = tail if offset is None else None
        try:
            with self._client.transcript(task["id"], run["id"], offset=offset, tail=tail) as reply:
                count = 0
                for batch in record_batches(reply):
                    given, count = self._ahead.get(run["id"], 0) - count, count + len(batch)
                    if given < len(batch):
                        self._ahead[run["id"]] = count
                        yield batch[max(given, 0) :]
                self._offsets[run["id"]] = int(reply.headers["X-Next-Offset"])
                self._ahead.pop(run["id"], None)
        except RefusedError as error:
            if error.status != 404:  # It ran no process, or its transcript has been removed.
                raise
        if run["state"] != "running":
            self._finished.add(run["id"])


def changes(client: Client, task_id: int, *, output: bool) -> Iterator[TaskDetail]:
    """The task now, and again after each event; with `output`, also whenever a transcript has grown."""
    with subscribe(client, task_id) as stream:
        yield (task := client.task(task_id))
        if task["queued_reason"] == "dependency" and not task["parent_task_id"]:
            task = yield from _while_it_waits_for_others(client, task_id)
        for events in stream:
            if events:
                yield (task := client.task(task_id))
            elif output:
                yield task


def _while_it_waits_for_others(client: Client, task_id: int) -> Generator[TaskDetail, None, TaskDetail]:
    """The task after each move of any task, since its own stream says nothing of those that it waits for."""
    with subscribe(client, types="task.state_changed") as stream:
        moves = filter(None, stream)
        while True:
            yield (task := client.task(task_id))
            if task["queued_reason"] != "dependency":
                return task
            next(moves)


def until_at_rest(client: Client, task_id: int) -> TaskDetail:
    """The task, once it has finished or is blocked."""
    return next(it for it in changes(client, task_id, output=False) if it["state"] in (*SETTLED, "blocked"))


def changes_with_lanes(client: Client, task_id: int) -> Iterator[TaskDetail]:
    """As `changes` with output, for the task and each of its unfinished lanes. A thread hears each stream."""
    heard: SimpleQueue[TaskDetail | Exception] = SimpleQueue()
    followed: set[int] = set()

    def listen(to: int) -> None:
        try:
            for task in changes(client, to, output=True):
                heard.put(task)
                if to != task_id and task["state"] in SETTLED:
                    return
        except Exception as error:
            heard.put(error)

    def follow(ids: set[int]) -> None:
        for new in ids - followed:
            followed.add(new)
            threading.Thread(target=listen, args=(new,), daemon=True).start()

    follow({task_id})
    while True:
        # A reader who has fallen behind needs only the latest of each task.
        latest: dict[int, TaskDetail] = {}
        for it in [heard.get(), *(heard.get() for _ in range(heard.qsize()))]:
            if isinstance(it, Exception):
                raise it
            latest[it["id"]] = it
        for task in latest.values():
            if task["state"] == "awaiting_children":
                lanes = client.tasks(parent_id=task["id"])
                follow({lane["id"] for lane in lanes if lane["state"] not in SETTLED})
            yield task


def through_restarts(client: Client, work: Callable[[], T]) -> T:
    """Does `work`, and begins it again if the daemon goes away and soon comes back."""
    client.get("/health")
    while True:
        try:
            return work()
        except NoDaemonError:
            client.note(f"Lost the daemon; waiting {_RECONNECT_FOR:g}s for it to come back.")
            client.await_daemon(_RECONNECT_FOR)
