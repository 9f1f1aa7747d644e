"""Removes orphans. Unless forced, it takes a worktree only when git says that nothing would be lost."""

import logging
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vincent.git import removal, unsaved
from vincent.git.command import Git, GitError
from vincent.ops import disk, orphans
from vincent.ops.orphans import Kind, Orphan
from vincent.settings.paths import Paths
from vincent.store import upkeep
from vincent.store.database import Store

log = logging.getLogger(__name__)

SkipReason = Literal["worktree_dirty", "dirty_unknown", "not_a_directory"]


@dataclass(frozen=True)
class JudgedOrphan:
    """What gc makes of one orphan. `detail` puts the `skip_reason` into words."""

    path: str
    kind: Kind
    task_id: int | None
    bytes: int
    removed: bool
    skip_reason: SkipReason | None = None
    detail: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Mismatch:
    """A task whose worktree is gone."""

    task_id: int
    path: str
    state: str


@dataclass(frozen=True)
class Sweep:
    orphans: list[JudgedOrphan]
    mismatches: list[Mismatch]
    bytes: int
    reclaimed: int
    reclaimed_bytes: int
    dry_run: bool
    force: bool


class Collector:
    """Finds and removes orphans. `naming` is the lock under which new tasks get their ids."""

    def __init__(self, paths: Paths, store: Store, naming: AbstractContextManager[object]) -> None:
        self._paths = paths
        self._store = store
        self._naming = naming
        self._one_at_a_time = threading.Lock()

    def sweep(self, *, force: bool = False, dry_run: bool = False) -> Sweep:
        verdicts = []
        with self._one_at_a_time:
            for orphan in orphans.scan(self._paths, self._store):
                verdict = _judge(orphan, force)
                if dry_run or verdict.skip_reason:
                    verdicts.append(verdict)
                elif outcome := self._remove(orphan, verdict):
                    verdicts.append(outcome)
        freed = [it.bytes for it in verdicts if it.removed]
        return Sweep(
            orphans=verdicts,
            mismatches=self._mismatches(),
            bytes=sum(it.bytes for it in verdicts),
            reclaimed=len(freed),
            reclaimed_bytes=sum(freed),
            dry_run=dry_run,
            force=force,
        )

    def _remove(self, orphan: Orphan, verdict: JudgedOrphan) -> JudgedOrphan | None:
        """Removes an orphan. None if a task has been given this directory's number since the scan."""
        repository = _repository_of(orphan.path) if orphan.kind == "worktree" else None
        try:
            with self._naming:
                if orphans.is_claimed_now(self._store, orphan):
                    return None
                doomed = orphan.path if removal.is_set_aside(orphan.path) else removal.set_aside(orphan.path)
                if repository:
                    removal.forget(repository, orphan.path)
            # Under another name the slow part is safe without the lock, so tasks can be created meanwhile.
            removal.finish(doomed)
        except (OSError, GitError) as error:
            log.warning("gc could not remove %s: %s", orphan.path, error)
            return replace(verdict, error=str(error))
        log.info("gc removed %s", orphan.path)
        return replace(verdict, removed=True)

    def _mismatches(self) -> list[Mismatch]:
        with self._store.read() as db:
            expected = upkeep.with_worktrees(db)
        return [
            Mismatch(task_id, str(path), state)
            for task_id, state in expected.items()
            if not (path := self._paths.worktree(task_id)).is_dir()
        ]


def _judge(orphan: Orphan, force: bool) -> JudgedOrphan:
    verdict = JudgedOrphan(
        str(orphan.path), orphan.kind, orphan.task_id, disk.size(orphan.path), removed=False
    )
    if not orphan.is_directory:
        return replace(verdict, skip_reason="not_a_directory", detail="it is a file or a link")
    if force or orphan.kind == "transcript" or removal.is_set_aside(orphan.path):
        return verdict
    try:
        if not disk.entries(orphan.path):
            return verdict
        # Even a clean repository has all its history inside the directory.
        if not (orphan.path / ".git").is_file():
            return replace(verdict, skip_reason="dirty_unknown", detail="it is not a git worktree")
        work = unsaved.work(Git(orphan.path))
    except (OSError, GitError) as error:
        return replace(verdict, skip_reason="dirty_unknown", detail=str(error))
    return replace(verdict, skip_reason="worktree_dirty", detail=f"it has {work}") if work else verdict


def _repository_of(worktree: Path) -> Git | None:
    """The checkout that lists this worktree, and would keep its branch locked."""
    try:
        listing = Git(worktree).run("worktree", "list", "--porcelain")
    except GitError:
        return None
    return Git(Path(listing.partition("\n")[0].removeprefix("worktree ")))
