"""Lists and measures files that may vanish meanwhile. No symlink is followed."""

import os
from contextlib import suppress
from pathlib import Path


def entries(directory: Path | str) -> list[os.DirEntry[str]]:
    """Numbers in their order. A directory that is gone has none."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(directory) as found:
        return sorted(found, key=lambda entry: (len(entry.name), entry.name))
    return []


def is_directory(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def size(path: Path | str) -> int:
    """Of a file, or of all the files in a tree. What cannot be read counts for nothing."""
    if os.path.islink(path) or not os.path.isdir(path):
        return _file_size(path)
    return sum(_file_size(f"{parent}/{name}") for parent, _, names in os.walk(path) for name in names)


def database_sizes(path: Path) -> dict[str, int]:
    """In WAL mode the file alone understates what the database takes."""
    sizes = {"size_bytes": size(path), "wal_bytes": size(f"{path}-wal"), "shm_bytes": size(f"{path}-shm")}
    return sizes | {"total_bytes": sum(sizes.values())}


def _file_size(path: Path | str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0
