"""The task in a reply: as the request committed it, and not as the scheduler left it a moment later."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from vincent.engine.actions.gates import waiting_run_id
from vincent.model.records import Event
from vincent.model.task import Task
from vincent.settings.paths import Paths
from vincent.store import documents, tasks
from vincent.store.database import Reader, Store
from vincent.store.documents import Document

_committed: ContextVar[dict[int, Document]] = ContextVar("committed")


def task_document(db: Reader, paths: Paths, task: Task) -> Document:
    """A task on its own, which unlike a row of a list says which run a person's decision is about."""
    run_id = waiting_run_id(db, task)
    return documents.task(db, paths, task.id) | ({} if run_id is None else {"run_id": run_id})


class Replies:
    def __init__(self, store: Store, paths: Paths) -> None:
        self._store = store
        self._paths = paths
        store.listen(self._hear)

    def task(self, task_id: int) -> Document:
        with self._store.read() as db:
            return task_document(db, self._paths, tasks.get(db, task_id))

    @contextmanager
    def recording(self) -> Iterator[dict[int, Document]]:
        """Collects each task that this thread's commits have events for, as the last of them left it."""
        token = _committed.set({})
        try:
            yield _committed.get()
        finally:
            _committed.reset(token)

    def _hear(self, events: Sequence[Event]) -> None:
        """Runs on the thread that committed, under the write lock, so nothing else has written since."""
        if (committed := _committed.get(None)) is not None:
            for task_id in {event.task_id for event in events if event.task_id}:
                committed[task_id] = self.task(task_id)
