"""Removes unused uploads, and long-archived tasks' transcripts and checkpoints, at start and then daily."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from vincent.git import snapshots
from vincent.git.command import Git, GitError
from vincent.model.evidence import Checkpoint
from vincent.model.units import timestamp
from vincent.ops import disk, orphans
from vincent.settings.config import Config
from vincent.settings.paths import Paths
from vincent.store import attachments, checkpoints, upkeep
from vincent.store.database import Store

log = logging.getLogger(__name__)

_DAY = 86400
# A timer stands still while a laptop sleeps, so the wall clock is read this often to find the day's end.
_CLOCK_INTERVAL = 3600.0


class Retention:
    def __init__(self, paths: Paths, store: Store, config: Callable[[], Config]) -> None:
        self._paths = paths
        self._store = store
        self._config = config
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="retention", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def expire(self, now: float) -> None:
        with self._store.write(sync=False) as tx:
            attachments.drop_unused(tx, timestamp(now - _DAY))
        if not (days := self._config().transcript_retention_days):
            return
        with self._store.read() as db:
            expired = upkeep.archived_before(db, timestamp(max(now - days * _DAY, 0)))
            held = checkpoints.kept_by_project(db, expired)
        for repository, kept in held.items():
            self._release(Git(Path(repository)), kept)
        for entry in filter(disk.is_directory, disk.entries(self._paths.transcripts)):
            if orphans.id_in(entry.name) in expired and not self._stopping.is_set():
                _remove_transcripts(Path(entry), days)

    def _release(self, git: Git, kept: list[Checkpoint]) -> None:
        try:
            snapshots.release(git, {it.task_id for it in kept})
        except GitError as error:
            log.warning("cannot remove old checkpoints in %s: %s", git.path, error)
            return
        with self._store.write(sync=False) as tx:
            checkpoints.mark_gone(tx, kept)

    def _serve(self) -> None:
        last = 0.0
        while not self._stopping.is_set():
            if abs(time.time() - last) >= _DAY:
                last = time.time()
                try:
                    self.expire(last)
                except Exception:
                    log.exception("transcript retention failed")
            self._stopping.wait(_CLOCK_INTERVAL)


def _remove_transcripts(directory: Path, days: int) -> None:
    try:
        shutil.rmtree(directory)
    except OSError as error:
        log.warning("cannot remove the transcripts of task %s: %s", directory.name, error)
    else:
        log.info("removed the transcripts of task %s, archived over %d days ago", directory.name, days)
