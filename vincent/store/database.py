"""One writer and many readers. Events are announced after their commit, in the order of their ids."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vincent.model.errors import StorageError
from vincent.model.records import Event
from vincent.store.migrations import migrate

Listener = Callable[[Sequence[Event]], None]

_IDLE_READERS = 4
_OUT_OF_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


class Reader(sqlite3.Connection):
    """A connection that functions may read through."""


class Transaction(Reader):
    """The one connection that writes, with the events of its open transaction."""

    events: list[Event]


class Store:
    def __init__(self, path: Path) -> None:
        migrate(path)
        self.path = path
        self._writer = sqlite3.connect(
            path, isolation_level=None, check_same_thread=False, factory=Transaction
        )
        self._writer.row_factory = sqlite3.Row
        self._writer.executescript("PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 8388608")
        # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore this.
        self._writer.execute("PRAGMA fullfsync = ON")
        self._synced: bool | None = None
        self._write_lock = threading.Lock()
        self._readers: list[Reader] = []
        self._listeners: list[Listener] = []

    def listen(self, listener: Listener) -> None:
        """Has `listener` told of each commit's events.

        It runs under the write lock, so it must be quick and must not write.
        """
        self._listeners.append(listener)

    @contextmanager
    def write(self, *, sync: bool = True) -> Iterator[Transaction]:
        """Opens a transaction.

        Without `sync`, its commit survives the daemon's death, and reaches the disk with a later one.
        """
        with self._write_lock:
            tx = self._writer
            tx.events = []
            try:
                if sync != self._synced:
                    tx.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                    self._synced = sync
                tx.execute("BEGIN IMMEDIATE")
                yield tx
                tx.execute("COMMIT")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF in _OUT_OF_ROOM:
                    raise StorageError(f"cannot write {self.path}: {error}. Free some disk space") from error
                raise
            finally:
                tx.rollback()
            if tx.events:
                for listener in self._listeners:
                    listener(tx.events)

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """Opens a read, in which every query sees the same moment."""
        try:
            db = self._readers.pop()
        except IndexError:
            db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, factory=Reader)
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA cache_size = -1024")
        try:
            db.execute("BEGIN")
            yield db
        finally:
            db.rollback()
            if len(self._readers) < _IDLE_READERS:
                self._readers.append(db)
            else:
                db.close()

    def close(self) -> None:
        """Closes the store as the process exits.

        The lock is kept, so a late request waits and is never acknowledged.
        """
        self._write_lock.acquire()
        while self._readers:
            self._readers.pop().close()
        self._writer.close()
