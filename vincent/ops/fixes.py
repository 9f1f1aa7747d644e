"""What `doctor --fix` does: gc, private permissions and a compacted database."""

import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from vincent.model.errors import StorageError
from vincent.ops import disk, doctor
from vincent.ops.gc import Collector
from vincent.settings.paths import Paths
from vincent.store import upkeep
from vincent.store.database import Store


@dataclass(frozen=True)
class Remedy:
    action: str
    target: str
    status: Literal["done", "skipped", "failed"]
    freed_bytes: int = 0
    detail: str | None = None


def apply(paths: Paths, store: Store, collector: Collector, force: bool) -> list[Remedy]:
    return [*_collect(collector, force), *_tighten(paths), _compact(store)]


def _collect(collector: Collector, force: bool) -> Iterator[Remedy]:
    for it in collector.sweep(force=force).orphans:
        action = f"remove_{it.kind}"
        if it.removed:
            yield Remedy(action, it.path, "done", it.bytes)
        else:
            yield Remedy(action, it.path, "failed" if it.error else "skipped", detail=it.error or it.detail)


def _tighten(paths: Paths) -> Iterator[Remedy]:
    for loose in doctor.loose_permissions(paths):
        try:
            os.chmod(loose["path"], int(loose["expected_mode"], 8))
        except OSError as error:
            yield Remedy("make_private", loose["path"], "failed", detail=error.strerror)
        else:
            yield Remedy("make_private", loose["path"], "done")


def _compact(store: Store) -> Remedy:
    action, target = "compact_database", str(store.path)
    before = disk.database_sizes(store.path)["total_bytes"]
    with store.read() as db:
        if upkeep.integrity(db) != "ok":
            return Remedy(action, target, "skipped", detail="it is damaged, and rewriting it could lose more")
    try:
        in_flight = upkeep.compact(store)
    except (StorageError, sqlite3.DatabaseError) as error:
        return Remedy(action, target, "failed", detail=str(error))
    if in_flight:
        return Remedy(action, target, "skipped", detail=f"it would hold up {in_flight} running task(s)")
    return Remedy(action, target, "done", max(before - disk.database_sizes(store.path)["total_bytes"], 0))
