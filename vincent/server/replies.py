"""The task in a reply: as the request committed it, and not as the scheduler left it a moment later."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from vincent.model.records import Event
from vincent.model.replies.tasks import TaskReply
from vincent.settings.paths import Paths
from vincent.store import documents
from vincent.store.database import Store

_committed: ContextVar[dict[int, TaskReply]] = ContextVar("committed")


class Replies:
    def __init__(self, store: Store, paths: Paths) -> None:
        self._store = store
        self._paths = paths
        store.listen(self._hear)

    def task(self, task_id: int) -> TaskReply:
        with self._store.read() as db:
            return documents.task(db, self._paths, task_id)

    @contextmanager
    def recording(self) -> Iterator[dict[int, TaskReply]]:
        """Collects each task that this thread's commits have events for, as the last of them left it."""
        token = _committed.set({})
        try:
            yield _committed.get()
        finally:
            _committed.reset(token)

    def _hear(self, events: Sequence[Event]) -> None:
        """Reads the tasks that a commit changed.

        It runs under the write lock, so nothing else has written since.
        """
        if (committed := _committed.get(None)) is not None:
            for task_id in {event.task_id for event in events if event.task_id}:
                committed[task_id] = self.task(task_id)
