"""What is true of one task's worktree and not of its repository, recorded beside the worktree's HEAD.

The repository's config describes the file system that the repository was made on, and all worktrees share it.
A worktree can have config of its own only by an extension, which would change the user's repository.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from vincent.git import layout
from vincent.model import shapes
from vincent.model.errors import InvalidError

RECORD = "vincent-traits.json"


@dataclass(frozen=True)
class Traits:
    keeps_modes: bool
    keeps_links: bool
    ignores_case: bool
    checkout: str  # The user's own.
    hooks: str  # core.hooksPath, if it is relative.


def record(worktree: Path, checkout: Path, hooks: str) -> None:
    """Probes the worktree's file system as `git init` does, and records what it finds."""
    probe, link = worktree / ".vincent-probe", worktree / ".vincent-probe-link"
    probe.touch(0o600, exist_ok=False)
    before = probe.stat().st_mode
    with suppress(OSError):
        probe.chmod(0o700)
    with suppress(OSError):
        link.symlink_to(probe.name)
    traits = Traits(
        keeps_modes=bool(probe.stat().st_mode & ~before & 0o100),
        keeps_links=link.is_symlink(),
        ignores_case=(worktree / probe.name.upper()).exists(),
        checkout=str(checkout),
        hooks=hooks,
    )
    link.unlink(missing_ok=True)
    probe.unlink()
    (layout.own_directory(worktree) / RECORD).write_text(json.dumps(shapes.to_data(traits, defaults=True)))


def of(checkout: Path) -> Traits | None:
    """What is recorded for a worktree. None for a checkout that is not a task's."""
    if not os.path.isfile(path := layout.own_file(checkout, RECORD)):
        return None
    with open(path, "rb", buffering=0) as record:
        return _parsed(record.read())


@lru_cache
def _parsed(record: bytes) -> Traits | None:
    with suppress(ValueError, InvalidError):  # A power cut can leave it empty.
        return shapes.require(Traits, json.loads(record))
    return None
