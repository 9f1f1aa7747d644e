"""Finds what lies under worktrees/ and transcripts/ with no task to claim it. No git, and no tree walk."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vincent.model.states import State
from vincent.ops import disk
from vincent.settings.paths import Paths
from vincent.store import tasks, upkeep
from vincent.store.database import Store

Kind = Literal["worktree", "transcript"]


@dataclass(frozen=True)
class Orphan:
    path: Path
    kind: Kind
    task_id: int | None
    is_directory: bool


def scan(paths: Paths, store: Store) -> list[Orphan]:
    roots: dict[Kind, Path] = {"worktree": paths.worktrees, "transcript": paths.transcripts}
    # In this order: a task's row is written before its directories, so every live one listed has its row.
    listed = {kind: disk.entries(root) for kind, root in roots.items()}
    with store.read() as db:
        states = {str(task_id): state for task_id, state in tasks.states(db).items()}
    return [
        Orphan(Path(entry), kind, id_in(entry.name), disk.is_directory(entry))
        for kind, entries in listed.items()
        for entry in entries
        if not _claims(states.get(entry.name), kind)
    ]


def count(paths: Paths, store: Store) -> int:
    """The number of orphans. A stray file is left out, since gc never removes one."""
    return sum(orphan.is_directory for orphan in scan(paths, store))


def is_claimed_now(store: Store, orphan: Orphan) -> bool:
    with store.read() as db:
        return _claims(upkeep.state_of(db, orphan.task_id or 0), orphan.kind)


def highest_id(paths: Paths) -> int:
    """The highest id among the tasks that have left a directory."""
    entries = (*disk.entries(paths.worktrees), *disk.entries(paths.transcripts))
    return max((id_in(entry.name) or 0 for entry in entries), default=0)


def id_in(name: str) -> int | None:
    return int(name) if re.fullmatch(r"[1-9][0-9]{0,14}", name) else None


def _claims(state: str | None, kind: Kind) -> bool:
    """Whether a task in this state owns such a directory. An archived one owns only its transcripts."""
    return state is not None and (kind == "transcript" or state != State.ARCHIVED)
