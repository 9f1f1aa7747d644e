"""Writes a backup while tasks run. It gets its name only once it is whole and on the disk."""

import hashlib
import io
import json
import logging
import os
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated

import vincent
from vincent.model.errors import InvalidError, StorageError
from vincent.model.rules import Positive, Rule, max_bytes
from vincent.model.units import timestamp
from vincent.ops import archives, disk, last_backup, rotation
from vincent.ops.archives import Manifest, Progress
from vincent.process import transcript
from vincent.settings.paths import Paths, private_opener
from vincent.store import migrations, upkeep

log = logging.getLogger(__name__)

_Absolute = Annotated[str, max_bytes(4096), Rule(os.path.isabs, "must be an absolute path")]


@dataclass(frozen=True)
class Destination:
    path: _Absolute | None = None
    dir: _Absolute | None = None
    keep: Positive | None = None


@dataclass(frozen=True)
class Backup:
    path: str
    bytes: int
    database_bytes: int
    transcript_bytes: int
    schema_version: int
    created_at: str
    removed: list[str]


class Backups:
    """Writes backups, one at a time."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._turn = threading.Lock()
        self._partial: Path | None = None

    def write(self, destination: Destination) -> Generator[Progress | Backup, None, None]:
        """Writes a backup, yielding progress and last the Backup.

        Closing it ends the work, and a bad destination fails the first step.
        """
        paths = self._paths
        with self._turn:
            target, manifest = _target(paths, destination), _manifest(paths)
            with self._creating(target) as file:
                sizes = yield from _pack(paths, manifest, file)
                size = file.tell()
            log.info("wrote the backup %s", target)
            with suppress(OSError):  # The backup is good even if there is no room to note it.
                last_backup.remember(paths, str(target), size, manifest.created_at)
            removed = rotation.rotate(manifest, target, destination.keep) if destination.keep else []
        yield Backup(
            path=str(target),
            bytes=size,
            database_bytes=sizes[archives.DATABASE],
            transcript_bytes=sizes[archives.TRANSCRIPTS],
            schema_version=manifest.schema_version,
            created_at=manifest.created_at,
            removed=removed,
        )

    def discard_partial(self) -> None:
        """Deletes an unfinished backup. A daemon that is stopping does this too, and does not wait."""
        if partial := self._partial:
            with suppress(OSError):
                partial.unlink()

    @contextmanager
    def _creating(self, target: Path) -> Iterator[IO[bytes]]:
        # One name for each installation, so the next backup clears what a killed one left.
        installation = hashlib.sha256(bytes(self._paths.data_dir)).hexdigest()[:12]
        partial = self._partial = target.with_name(f".vincent-{installation}.partial")
        self.discard_partial()
        try:
            with open(partial, "xb", opener=private_opener) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.rename(_require_free(target))
            disk.sync(target.parent)
        except (OSError, sqlite3.Error) as error:
            log.error("the backup to %s failed: %s", target, error)
            raise StorageError(f"no backup was written to {target}: {error}; see `vincent doctor`") from error
        finally:
            self.discard_partial()
            self._partial = None


def make_directory(paths: Paths, directory: Path, key: str) -> Path:
    """Makes a directory that backups can be written in. Errors name `key`."""
    # In two of these an archive would read itself, and from the third gc would take it.
    for ours in (paths.transcripts, paths.workflows, paths.worktrees):
        if Path(os.path.realpath(directory)).is_relative_to(ours.resolve()):
            raise InvalidError(f"{key}: must be outside {ours}")
    try:
        directory.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidError(f"{key}: cannot make the directory {directory}: {error.strerror}") from error
    if not os.access(directory, os.W_OK | os.X_OK):
        raise InvalidError(f"{key}: you may not write in {directory}; choose another directory")
    return directory


def _target(paths: Paths, destination: Destination) -> Path:
    if (destination.path is None) == (destination.dir is None):
        raise InvalidError("path: give either path, for one file, or dir, to name it by the time")
    if destination.keep and not destination.dir:
        raise InvalidError("keep: goes with dir")
    if destination.dir:
        return rotation.next_path(make_directory(paths, Path(destination.dir), "dir"))
    target = Path(destination.path or "")
    if not os.path.isdir(target.parent):
        raise InvalidError(f"path: there is no directory {target.parent}; create it first")
    make_directory(paths, target.parent, "path")
    return _require_free(target)


def _require_free(target: Path) -> Path:
    if os.path.lexists(target):
        hint = "use `vincent daemon backup --dir`" if target.is_dir() else "choose another name"
        raise InvalidError(f"path: {target} already exists; {hint}")
    return target


def _manifest(paths: Paths) -> Manifest:
    return Manifest(
        format=archives.FORMAT,
        version=vincent.__version__,
        schema_version=len(migrations.SCRIPTS),
        created_at=timestamp(),
        data_dir=str(paths.data_dir),
        installation=upkeep.installation(paths.database),
    )


def _pack(paths: Paths, manifest: Manifest, file: IO[bytes]) -> Generator[Progress, None, Counter[str]]:
    """Writes the archive, and gives the bytes under each top-level name."""
    expected = disk.size(paths.database) + disk.size(paths.transcripts.resolve())
    yield Progress("Backing up", 0, expected)
    sizes = Counter[str]()
    with closing(archives.Writer(file)) as writer:
        for name, source, modified in _contents(paths, manifest):
            part = name.partition("/")[0]
            with source:
                size = _size_to_copy(name, source)
                source.seek(0)
                for copied in writer.add(name, source, size, modified):
                    sizes[part] += copied
                    yield Progress("Backing up", sizes.total(), max(expected, sizes.total()))
        writer.finish()
    return sizes


def _size_to_copy(name: str, source: IO[bytes]) -> int:
    """How much of a file to copy. A record that is being appended to a transcript is left out whole."""
    growing = name.startswith(f"{archives.TRANSCRIPTS}/") and name.endswith(".jsonl")
    return len(transcript.whole_records(source, 0, None)) if growing else source.seek(0, os.SEEK_END)


def _contents(paths: Paths, manifest: Manifest) -> Iterator[tuple[str, IO[bytes], float]]:
    """What goes into a backup.

    The database comes before the transcripts, so that they have all that its rows speak of.
    """
    yield archives.MANIFEST, io.BytesIO(json.dumps(vars(manifest), indent=2).encode()), time.time()
    yield archives.DATABASE, _snapshot(paths), time.time()
    # Links to config files are followed, since dotfile managers make them.
    for path in filter(Path.is_file, (paths.config_file, *sorted(paths.workflows.rglob("*")))):
        yield from _opened(f"{archives.CONFIG}/{path.relative_to(paths.config_dir)}", path)
    for path in map(Path, disk.files(paths.transcripts)):
        yield from _opened(str(path.relative_to(paths.data_dir)), path)


def _opened(name: str, path: Path) -> Iterator[tuple[str, IO[bytes], float]]:
    """Opens a file, unless retention or gc has just removed it."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        yield name, file, os.fstat(file.fileno()).st_mtime


def _snapshot(paths: Paths) -> IO[bytes]:
    """A copy of the database.

    It is made beside that, since the archive may be on a share where SQLite cannot lock.
    """
    copy = paths.data_dir / ".backup.db"
    try:
        os.close(private_opener(str(copy), os.O_CREAT | os.O_WRONLY | os.O_TRUNC))
        upkeep.copy(paths.database, copy)
        return open(copy, "rb")
    finally:
        copy.unlink(missing_ok=True)
