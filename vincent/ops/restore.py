"""Restores a backup. It is checked whole, then unpacked to one side, and only then put in place."""

import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vincent.git.command import Git, GitError
from vincent.model.errors import ConflictError, StorageError, VincentError
from vincent.model.states import HOLDS_SLOT, State
from vincent.ops import archives, disk, orphans, rotation
from vincent.ops.archives import Manifest, Progress
from vincent.settings import lock
from vincent.settings.paths import Paths, private_opener
from vincent.store import migrations, upkeep

_OUR_REFS = ("refs/heads/vincent", "refs/vincent")
_ID_IN_REF = re.compile(r"^refs/(?:heads/)?vincent/(?:[a-z]+/)?([1-9][0-9]{0,8})(?:[-/]|$)", re.MULTILINE)


@dataclass(frozen=True)
class Restored:
    path: str
    created_at: str
    from_data_dir: str
    data_dir: str
    tasks: int
    resuming: int  # Those that the daemon will run once it starts.
    paused_triggers: int
    next_task_id: int
    moved_aside: list[str]


def restore(paths: Paths, archive: Path, force: bool, report: Callable[[Progress], None]) -> Restored:
    manifest = archives.manifest_of(archive)
    _require_vacant(paths, force)
    _check(paths, archive, report)
    with _staging(paths, force) as staged:
        try:
            _unpack(archive, staged, report)
            _upgrade(staged.database, archive)
            counts, last_task, paused_triggers = _prepare(paths, staged, manifest)
            moved = _put_in_place(paths, staged)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"cannot restore {archive}: {error}. Nothing was changed") from error
    return Restored(
        path=str(archive),
        created_at=manifest.created_at,
        from_data_dir=manifest.data_dir,
        data_dir=str(paths.data_dir),
        tasks=sum(counts.values()),
        resuming=sum(counts[state] for state in (State.QUEUED, *HOLDS_SLOT)),
        paused_triggers=paused_triggers,
        next_task_id=last_task + 1,
        moved_aside=moved,
    )


def _state(paths: Paths) -> list[Path]:
    """What a restore replaces. The database goes in last, so a daemon never finds it without the rest."""
    return [paths.config_file, paths.workflows, paths.transcripts, paths.database]


def _holds_something(path: Path) -> bool:
    if path.is_dir() and not path.is_symlink():
        return bool(disk.entries(path))
    return os.path.lexists(path)


def _require_vacant(paths: Paths, force: bool) -> None:
    if lock.holder(paths) is not None:
        raise _in_use()
    if not force and (found := [str(path) for path in _state(paths) if _holds_something(path)]):
        raise ConflictError(f"this would replace {', '.join(found)}; add --force to move them aside first")


def _in_use() -> ConflictError:
    return ConflictError("the daemon is running; stop it first with `vincent daemon stop`")


def _read(
    archive: Path, doing: str, report: Callable[[Progress], None]
) -> Iterator[tuple[str, Iterator[bytes]]]:
    def reporting(content: Iterator[bytes]) -> Iterator[bytes]:
        for piece in content:
            report(Progress(doing, file.tell(), total))
            yield piece

    total = archive.stat().st_size
    with open(archive, "rb") as file:
        for name, content in archives.members(file):
            yield name, reporting(content)


def _check(paths: Paths, archive: Path, report: Callable[[Progress], None]) -> None:
    needed, has_database = 0, False
    for name, content in _read(archive, "Checking", report):
        size = sum(map(len, content))
        needed += size
        has_database |= name == archives.DATABASE and size > 0
    if not has_database:
        raise archives.unusable(archive, f"it has no {archives.DATABASE}")
    if needed > (free := disk.free_and_total(paths.data_dir)[0]):
        raise StorageError(f"{archive} needs {needed:,} bytes in {paths.data_dir}, and {free:,} are free")


@contextmanager
def _staging(paths: Paths, force: bool) -> Iterator[Paths]:
    """Directories on the same file systems as the real ones. No daemon can start while they exist."""
    for directory in (paths.config_dir, paths.data_dir):
        directory.mkdir(0o700, parents=True, exist_ok=True)
    _require_vacant(paths, force)
    if (held := lock.acquire(paths)) is None:
        raise _in_use()
    staged = Paths(paths.config_dir / ".restoring-config", paths.data_dir / ".restoring-data")

    def clear() -> None:
        for directory in (staged.config_dir, staged.data_dir):
            shutil.rmtree(directory, ignore_errors=True)

    try:
        clear()
        staged.create()
        yield staged
    finally:
        clear()
        os.close(held)


def _unpack(archive: Path, staged: Paths, report: Callable[[Progress], None]) -> None:
    for name, content in _read(archive, "Restoring", report):
        part, _, rest = name.partition("/")
        path = staged.config_dir / rest if part == archives.CONFIG else staged.data_dir / name
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(path, "xb", opener=private_opener) as file:
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())


def _upgrade(database: Path, archive: Path) -> None:
    with upkeep.read_only(database) as db:
        if (damage := upkeep.integrity(db)) != "ok":
            raise archives.unusable(archive, f"its database is damaged ({damage})")
    try:
        migrations.migrate(database)
    except VincentError as error:
        raise archives.unusable(archive, "its database is not one that this vincent can use") from error


def _prepare(paths: Paths, staged: Paths, manifest: Manifest) -> tuple[dict[str, int], int, int]:
    """Fits the unpacked database to what has happened since.

    Gives its task counts, the last id used, and how many triggers it has paused.
    """
    with closing(sqlite3.connect(staged.database)) as db, db:
        # The database that is being replaced may be the reason for the restore.
        with suppress(sqlite3.Error), upkeep.read_only(paths.database) as replaced:
            upkeep.retire_ids(db, upkeep.last_ids(replaced))
            upkeep.adopt_landings(db, replaced)
            upkeep.adopt_trigger_items(db, replaced)
        on_disk = max(orphans.highest_id(paths), orphans.highest_id(staged))
        in_refs = max(map(_highest_in, upkeep.project_paths(db)), default=0)
        upkeep.retire_ids(db, {"tasks": max(on_disk, in_refs)})
        # Otherwise one that was backed up in mid-checkout would clear its worktree, work and all.
        present = (it.name for it in disk.entries(paths.worktrees) if Path(it, ".git").exists())
        upkeep.adopt_worktrees(db, filter(None, map(orphans.id_in, present)))
        upkeep.forget_intents(db)
        if manifest.data_dir != str(paths.data_dir):
            upkeep.forget_processes(db)  # They are another daemon's, and recovery would end them.
        return upkeep.task_counts(db), upkeep.last_ids(db).get("tasks", 0), upkeep.pause_triggers(db)


def _highest_in(repository: Path) -> int:
    """The highest task id in a repository's refs.

    After the loss of a whole data directory, they are the only trace of the tasks since the backup.
    """
    try:
        refs = Git(repository).run("for-each-ref", "--format=%(refname)", *_OUR_REFS)
    except GitError:
        return 0
    return max(map(int, _ID_IN_REF.findall(refs)), default=0)


def _put_in_place(paths: Paths, staged: Paths) -> list[str]:
    """Moves the restored files in, and gives what was moved aside. A failure puts everything back."""
    suffix = f".bak-{rotation.stamp()}"
    while any(os.path.lexists(f"{path}{suffix}") for path in _state(paths)):
        suffix += "+"
    aside = [(str(path), f"{path}{suffix}") for path in reversed(_state(paths)) if _holds_something(path)]
    # The log holds the old database's last commits, under the name where SQLite will look for it.
    sidecars = [(f"{paths.database}-{it}", f"{paths.database}{suffix}-{it}") for it in ("wal", "shm")]
    pairs = zip(_state(staged), _state(paths), strict=True)
    incoming = [(str(new), str(path)) for new, path in pairs if _holds_something(new)]
    done = []
    try:
        for source, target in (*aside, *sidecars, *incoming):
            if os.path.lexists(source):
                os.rename(source, target)
                done.append((source, target))
        for directory in (paths.config_dir, paths.data_dir):
            disk.sync(directory)
    except BaseException:
        for source, target in reversed(done):
            os.rename(target, source)
        raise
    return [target for _, target in aside]
