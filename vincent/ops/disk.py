"""Lists, measures and syncs files that may vanish meanwhile. No symlink is followed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vincent.model.replies.daemon import DatabaseSizes


def entries(directory: Path | str) -> list[os.DirEntry[str]]:
    """A directory's entries, with numbers in their order. One that is gone has none."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(directory) as found:
        return sorted(found, key=lambda entry: (len(entry.name), entry.name))
    return []


def is_directory(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def size(path: Path | str) -> int:
    """The size of a file, or of all the files in a tree. What cannot be read counts for nothing."""
    if os.path.islink(path) or not os.path.isdir(path):
        return _file_size(path)
    return sum(_file_size(f"{parent}/{name}") for parent, _, names in os.walk(path) for name in names)


def files(directory: Path | str) -> Iterator[os.DirEntry[str]]:
    """The plain files of a tree. One that cannot be read raises OSError."""
    for entry in entries(directory):
        if is_directory(entry):
            yield from files(entry.path)
        elif entry.is_file(follow_symlinks=False):
            yield entry


def free_and_total(path: Path) -> tuple[int, int]:
    """The free and total bytes of the file system that holds `path`, or will once it is made."""
    usage = shutil.disk_usage(next(it for it in (path, *path.parents) if it.exists()))
    return usage.free, usage.total


def sync(path: Path | str) -> None:
    """Syncs a file or a directory. Syncing a directory makes a rename in it outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def database_sizes(path: Path) -> DatabaseSizes:
    """The sizes of the database's files. In WAL mode the main one alone understates it."""
    main, wal, shm = size(path), size(f"{path}-wal"), size(f"{path}-shm")
    return {"size_bytes": main, "wal_bytes": wal, "shm_bytes": shm, "total_bytes": main + wal + shm}


def _file_size(path: Path | str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0
