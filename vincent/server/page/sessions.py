"""The browsers that have signed in. Only their tokens' hashes are kept, in a file that no backup holds."""

import hashlib
import hmac
import json
import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vincent.model import shapes
from vincent.model.errors import InvalidError, StorageError
from vincent.settings.paths import write_private

log = logging.getLogger(__name__)

_LONGEST_UNUSED = 30 * 86400
_SAVE_USE_EVERY = 600


@dataclass(frozen=True)
class Session:
    id: int
    name: str
    hash: str
    created_at: float
    used_at: float


@dataclass(frozen=True)
class _Saved:
    last_id: int = 0
    sessions: tuple[Session, ...] = ()


class Sessions:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self._path = path
        self._clock = clock
        self._lock = threading.RLock()
        self._streams: dict[Callable[[], None], int] = {}
        self._saved = _Saved()
        try:
            self._saved = shapes.require(_Saved, json.loads(path.read_bytes()))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, InvalidError) as error:
            log.warning("every browser must sign in again, since %s cannot be read: %s", path, error)

    def every(self) -> list[Session]:
        return [it for it in self._saved.sessions if self._clock() - it.used_at < _LONGEST_UNUSED]

    def begin(self, name: str) -> str:
        """Gives the new session's token."""
        token, now = secrets.token_urlsafe(32), self._clock()
        with self._lock:
            session = Session(self._saved.last_id + 1, name, _hash(token), now, now)
            self._save(_Saved(session.id, (*self.every(), session)))
        return token

    def use(self, token: str) -> int | None:
        """The id of the token's session, if it has one."""
        wanted, now = _hash(token), self._clock()
        with self._lock:
            session = next((it for it in self.every() if hmac.compare_digest(it.hash, wanted)), None)
            if session and now - session.used_at > _SAVE_USE_EVERY:
                used = tuple(replace(it, used_at=now) if it is session else it for it in self.every())
                self._saved = replace(self._saved, sessions=used)
                with suppress(StorageError):
                    self._save(self._saved)
        return session.id if session else None

    def revoke(self, ids: Collection[int]) -> None:
        with self._lock:
            self._save(replace(self._saved, sessions=tuple(it for it in self.every() if it.id not in ids)))
            self.hang_up(ids)

    def hang_up(self, ids: Collection[int]) -> None:
        with self._lock:
            for hang_up in [it for it, owner in self._streams.items() if owner in ids]:
                hang_up()

    @contextmanager
    def streaming(self, session_id: int, hang_up: Callable[[], None]) -> Iterator[None]:
        """Has `hang_up` called if the session ends within the block."""
        with self._lock:
            self._streams[hang_up] = session_id
            if all(it.id != session_id for it in self.every()):
                hang_up()
        try:
            yield
        finally:
            with self._lock:
                del self._streams[hang_up]

    def _save(self, saved: _Saved) -> None:
        try:
            write_private(self._path, json.dumps(shapes.to_data(saved)))
        except OSError as error:
            raise StorageError(f"cannot write {self._path}: {error.strerror}") from error
        self._saved = saved


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
