"""The report on an installation's health, from inside a daemon or without one."""

import os
import shlex
import sqlite3
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vincent.agents.catalog import Catalog
from vincent.agents.probes import Probes
from vincent.model.errors import VincentError
from vincent.model.units import KIB, timestamp
from vincent.ops import disk, last_backup, runners
from vincent.ops.gc import Collector
from vincent.settings.config import Config
from vincent.settings.paths import Paths
from vincent.store import migrations, upkeep
from vincent.store.database import Reader, Store

Group = dict[str, Any]

_TAIL_LINES, _TAIL_BYTES = 20, 64 * KIB
_RESTORE = "stop the daemon and run `vincent daemon restore BACKUP --force`"


@dataclass(frozen=True)
class Patient:
    """`config` is the last good one. Without a daemon there is no store and no collector."""

    paths: Paths
    config: Config
    config_error: str | None
    daemon: Group
    probes: Probes
    store: Store | None = None
    collector: Collector | None = None


def examine(patient: Patient, probe: bool = True) -> Group:
    paths = patient.paths
    agents = Catalog(patient.config, patient.probes).agents()
    probes = patient.probes.start(agents, probe)  # They answer while the rest is looked at.
    database, tasks = _records(patient)
    report = {
        "generated_at": timestamp(),
        "paths": _paths(paths, patient.config_error),
        "daemon": patient.daemon,
        "log": _log(paths),
        "database": database,
        "storage": _storage(patient),
        "backup": last_backup.describe(paths),
        "tasks": tasks,
        "runners": runners.survey(patient.config),
        "agents": [
            {
                "name": agent.name,
                "available": found.path is not None,
                "logged_in": found.facts.logged_in,
                **_present(path=found.path, version=found.facts.version, error=found.error),
            }
            for agent, found in zip(agents, (it.result() for it in probes), strict=True)
        ],
    }
    return report | {"problems": [{"group": group, "message": said} for group, said in _problems(report)]}


def _problems(report: Group) -> Iterator[tuple[str, str]]:
    if error := report["paths"].get("config_error"):
        kept = "keeps its last good settings" if report["daemon"]["status"] == "running" else "cannot start"
        yield "paths", f"the daemon {kept} until this is mended: {error}"
    if report["daemon"]["status"] == "unresponsive":
        yield "daemon", "the daemon does not answer; end it with `vincent daemon stop --force`"
    if error := report["database"].get("error"):
        yield "database", error
    elif (damage := report["database"].get("integrity_check", "ok")) != "ok":
        yield "database", f"the database is damaged ({damage}); {_RESTORE}"
    if orphans := [it for it in report["storage"]["orphans"] if it.get("skip") != "not_a_directory"]:
        remedy = (
            "save what you need, then run `vincent gc --force`"
            if all("skip" in it for it in orphans)
            else "run `vincent gc`"
        )
        subject = "1 directory belongs" if len(orphans) == 1 else f"{len(orphans)} directories belong"
        yield "storage", f"{subject} to no task; {remedy}"
    for runner in (it for it in report["runners"] if not it["available"]):
        yield "runners", f"steps that use the runner {runner['name']} will block: {runner['error']}"
    for task in report["tasks"]["unreconciled"]:
        remedy = "`vincent daemon stop` and `vincent daemon start` close it"
        yield "tasks", f"task {task['task_id']} is {task['state']} with an attempt still open; {remedy}"


def _paths(paths: Paths, config_error: str | None) -> Group:
    return {
        "config_dir": str(paths.config_dir),
        "data_dir": str(paths.data_dir),
        "config_file": str(paths.config_file),
        "config_file_exists": paths.config_file.exists(),
        "config_parses": config_error is None,
        "config_permissions": loose_permissions(paths),
        **_present(config_error=config_error),
    }


def loose_permissions(paths: Paths) -> list[Group]:
    return [
        {
            "path": str(path),
            "mode": f"{mode:04o}",
            "expected_mode": f"{expected:04o}",
            "remediation": f"chmod {expected:o} {shlex.quote(str(path))}",
        }
        for path, expected in ((paths.config_dir, 0o700), (paths.config_file, 0o600))
        if path.exists() and (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077
    ]


def _log(paths: Paths) -> Group:
    group: Group = {"path": str(paths.log), "exists": False, "size_bytes": 0, "mod_time": None, "tail": []}
    with suppress(OSError), open(paths.log, "rb") as file:
        about = os.fstat(file.fileno())
        if file.seek(max(about.st_size - _TAIL_BYTES, 0)):
            file.readline()
        tail = [line.decode(errors="replace").rstrip("\n") for line in deque(file, _TAIL_LINES)]
        group.update(exists=True, size_bytes=about.st_size, mod_time=timestamp(about.st_mtime), tail=tail)
    return group


def _records(patient: Patient) -> tuple[Group, Group]:
    """Without a daemon, only what would keep one from starting is read, and nothing is written."""
    path = patient.paths.database
    database: Group = {
        "path": str(path),
        "known": patient.store is not None,
        **disk.database_sizes(path),
        "newest_migration": len(migrations.SCRIPTS),
    }
    tasks: Group = {"known": False, "total": 0, "counts": {}, "unreconciled": []}

    def check(db: Reader) -> None:
        database.update(schema_version=migrations.schema_version(db, path))
        database.update(integrity_check=upkeep.integrity(db))

    try:
        if patient.store:
            with patient.store.read() as db:
                check(db)
                database |= upkeep.growth(db)
                counts, unreconciled = upkeep.task_counts(db), upkeep.unreconciled(db)
            tasks.update(known=True, total=sum(counts.values()), counts=counts, unreconciled=unreconciled)
        elif path.exists():
            with upkeep.read_only(path) as db:
                check(db)
    except VincentError as error:
        database["error"] = str(error)
    except sqlite3.DatabaseError as error:
        database["error"] = f"cannot read {path}: {error}; {_RESTORE}"
    return database, tasks


def _storage(patient: Patient) -> Group:
    paths, sweep = patient.paths, None
    with suppress(sqlite3.DatabaseError):  # The database's own group reports that.
        sweep = patient.collector.sweep(dry_run=True) if patient.collector else None
    free, total = disk.free_and_total(paths.worktrees)
    worktrees = list(filter(disk.is_directory, disk.entries(paths.worktrees)))
    return {
        "worktrees_dir": str(paths.worktrees),
        "disk_free_bytes": free,
        "disk_total_bytes": total,
        "min_free_disk_bytes": patient.config.min_free_disk,
        "worktree_count": len(worktrees),
        "worktree_bytes": sum(disk.size(it.path) for it in worktrees),
        "transcript_bytes": disk.size(paths.transcripts.resolve()),
        "orphans_known": sweep is not None,
        "orphans": [
            {"path": it.path, "kind": it.kind, "task_id": it.task_id, "size_bytes": it.bytes}
            | _present(skip=it.skip_reason, detail=it.detail)
            for it in (sweep.orphans if sweep else ())
        ],
    }


def _present(**keys: object) -> Group:
    return {key: value for key, value in keys.items() if value}
