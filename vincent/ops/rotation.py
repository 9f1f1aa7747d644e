"""Names backups by their time, and removes this installation's older ones."""

import logging
import re
import time
from pathlib import Path

from vincent.model.errors import InvalidError
from vincent.ops import archives, disk
from vincent.ops.archives import Manifest

log = logging.getLogger(__name__)

_NAME = re.compile(r"vincent-([0-9]{8}T[0-9]{6}Z)(?:-([0-9]{1,9}))?\.tar\.gz")


def stamp() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def next_path(directory: Path) -> Path:
    now = stamp()
    number = max((n for (moment, n), _ in _dated(directory) if moment == now), default=0) + 1
    suffix = f"-{number}" if number > 1 else ""
    return directory / f"vincent-{now}{suffix}.tar.gz"


def rotate(ours: Manifest, newest: Path, keep: int) -> list[str]:
    """Removes all but `newest` and the latest others, `keep` in all. Gives what it removed."""
    others = [path for _, path in reversed(_dated(newest.parent)) if path != newest and _is_ours(ours, path)]
    removed = []
    for path in others[keep - 1 :]:
        try:
            path.unlink()
        except OSError as error:
            log.warning("cannot remove the old backup %s: %s", path, error.strerror)
        else:
            removed.append(str(path))
    return removed


def _dated(directory: Path) -> list[tuple[tuple[str, int], Path]]:
    """The backups in a directory, the oldest first."""
    matches = filter(None, (_NAME.fullmatch(entry.name) for entry in disk.entries(directory)))
    return sorted(((match[1], int(match[2] or 1)), directory / match[0]) for match in matches)


def _is_ours(ours: Manifest, path: Path) -> bool:
    """Whether a backup is this installation's.

    Several may share a directory, and a restored copy has the id of its original.
    """
    try:
        if path.is_symlink() or not path.is_file():
            return False
        theirs = archives.manifest_of(path)
    except (OSError, InvalidError):
        return False
    return (theirs.data_dir, theirs.installation) == (ours.data_dir, ours.installation)
