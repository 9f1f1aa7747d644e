"""The report on an installation's health, from inside a daemon or without one."""

import os
import shlex
import sqlite3
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from vincent.agents.catalog import Catalog
from vincent.agents.probes import Probes
from vincent.git import version
from vincent.model.errors import VincentError
from vincent.model.replies import without_empty
from vincent.model.replies.doctor import (
    DaemonGroup,
    DatabaseContents,
    DatabaseGroup,
    DoctorReport,
    GitGroup,
    LogGroup,
    LoosePermission,
    PathsGroup,
    StorageGroup,
    StorageOrphan,
    TasksGroup,
)
from vincent.model.units import KIB, timestamp
from vincent.ops import builtin_agent, disk, last_backup, runners
from vincent.ops.gc import Collector, JudgedOrphan
from vincent.settings.config import Config
from vincent.settings.paths import Paths
from vincent.store import migrations, triggers, upkeep
from vincent.store.database import Reader, Store

_TAIL_LINES, _TAIL_BYTES = 20, 64 * KIB
_RESTORE = "stop the daemon and run `vincent daemon restore BACKUP --force`"


@dataclass(frozen=True)
class Installation:
    """What doctor examines.

    `config` is the last good one; without a daemon there is no store or collector.
    """

    paths: Paths
    config: Config
    config_error: str | None
    daemon: DaemonGroup
    probes: Probes
    store: Store | None = None
    collector: Collector | None = None


def examine(installation: Installation, probe: bool = True) -> DoctorReport:
    paths = installation.paths
    agents = Catalog(installation.config, installation.probes).agents()
    probes = installation.probes.start(agents, probe)  # They answer while the rest is looked at.
    database, tasks = _records(installation)
    report: DoctorReport = {
        "generated_at": timestamp(),
        "paths": _paths(paths, installation.config_error),
        "daemon": installation.daemon,
        "git": _git(),
        "log": _log(paths),
        "database": database,
        "storage": _storage(installation),
        "backup": last_backup.describe(paths),
        "tasks": tasks,
        "runners": runners.survey(installation.config),
        "agents": [it.result().shown() for it in probes],
        "problems": [],
    }
    problems = [*_problems(report), *(("agents", it) for it in builtin_agent.problems(installation.config))]
    if installation.store:
        with suppress(VincentError, sqlite3.DatabaseError), installation.store.read() as db:
            problems += (("triggers", it) for it in _failing_triggers(db))
    return report | {"problems": [{"group": group, "message": said} for group, said in problems]}


def _problems(report: DoctorReport) -> Iterator[tuple[str, str]]:
    if error := report["paths"].get("config_error"):
        kept = "keeps its last good settings" if report["daemon"]["status"] == "running" else "cannot start"
        yield "paths", f"the daemon {kept} until this is mended: {error}"
    if report["daemon"]["status"] == "unresponsive":
        yield "daemon", "the daemon does not answer; end it with `vincent daemon stop --force`"
    if error := report["git"].get("error"):
        yield "git", error
    if error := report["database"].get("error"):
        yield "database", error
    elif (damage := report["database"].get("integrity_check", "ok")) != "ok":
        yield "database", f"the database is damaged ({damage}); {_RESTORE}"
    if orphans := [it for it in report["storage"]["orphans"] if it.get("skip") != "not_a_directory"]:
        all_kept = all("skip" in it for it in orphans)
        remedy = "save what you need, then run `vincent gc --force`" if all_kept else "run `vincent gc`"
        subject = "1 directory belongs" if len(orphans) == 1 else f"{len(orphans)} directories belong"
        yield "storage", f"{subject} to no task; {remedy}"
    for runner in (it for it in report["runners"] if not it["available"]):
        yield "runners", f"steps that use the runner {runner['name']} will block: {runner['error']}"
    for task in report["tasks"]["unreconciled"]:
        remedy = "`vincent daemon stop` and `vincent daemon start` close it"
        yield "tasks", f"task {task['task_id']} is {task['state']} with an attempt still open; {remedy}"


def _failing_triggers(db: Reader) -> Iterator[str]:
    """Each trigger whose last firing failed, unless a person has paused it or its forge was only down."""
    for it in triggers.every(db):
        if it.failed_firings and (it.enabled or it.paused_because):
            why = next((f": {f.reason}" for f in triggers.firings(db, it.id) if f.outcome == "failed"), "")
            yield f"the last firing of the trigger {it.name} failed (see `vincent trigger show {it.id}`){why}"


def _git() -> GitGroup:
    git = version.installed()
    group = GitGroup(version=git.version, oldest_supported=version.OLDEST, error=git.error or "")
    return without_empty(group, "error")


def _paths(paths: Paths, config_error: str | None) -> PathsGroup:
    group: PathsGroup = {
        "config_dir": str(paths.config_dir),
        "data_dir": str(paths.data_dir),
        "config_file": str(paths.config_file),
        "config_file_exists": paths.config_file.exists(),
        "config_parses": config_error is None,
        "config_permissions": loose_permissions(paths),
        "config_error": config_error or "",
    }
    return without_empty(group, "config_error")


def loose_permissions(paths: Paths) -> list[LoosePermission]:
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


def _log(paths: Paths) -> LogGroup:
    group: LogGroup = {"path": str(paths.log), "exists": False, "size_bytes": 0, "mod_time": None, "tail": []}
    with suppress(OSError), open(paths.log, "rb") as file:
        about = os.fstat(file.fileno())
        if about.st_size > _TAIL_BYTES:
            file.seek(about.st_size - _TAIL_BYTES)
            file.readline()  # The rest of a line that is cut.
        tail = [line.decode(errors="replace").rstrip("\n") for line in deque(file, _TAIL_LINES)]
        group |= {
            "exists": True,
            "size_bytes": about.st_size,
            "mod_time": timestamp(about.st_mtime),
            "tail": tail,
        }
    return group


def _records(installation: Installation) -> tuple[DatabaseGroup, TasksGroup]:
    """Examines the database.

    Without a daemon, it reads only what would keep one from starting, and writes nothing.
    """
    path = installation.paths.database
    sizes = disk.database_sizes(path)
    contents: DatabaseContents = {}
    tasks: TasksGroup = {"known": False, "total": 0, "counts": {}, "unreconciled": []}

    def check(db: Reader) -> None:
        contents["schema_version"] = migrations.schema_version(db, path)
        contents["integrity_check"] = upkeep.integrity(db)

    try:
        if installation.store:
            with installation.store.read() as db:
                check(db)
                contents.update(upkeep.growth(db))
                counts, unreconciled = upkeep.task_counts(db), upkeep.unreconciled(db)
            tasks = {
                "known": True,
                "total": sum(counts.values()),
                "counts": counts,
                "unreconciled": unreconciled,
            }
        elif path.exists():
            with upkeep.read_only(path) as db:
                check(db)
    except VincentError as error:
        contents["error"] = str(error)
    except sqlite3.DatabaseError as error:
        contents["error"] = f"cannot read {path}: {error}; {_RESTORE}"
    database: DatabaseGroup = {
        "path": str(path),
        "known": installation.store is not None,
        **sizes,
        "newest_migration": len(migrations.SCRIPTS),
        **contents,
    }
    return database, tasks


def _storage(installation: Installation) -> StorageGroup:
    paths, sweep = installation.paths, None
    with suppress(sqlite3.DatabaseError):  # The database's own group reports that.
        sweep = installation.collector.sweep(dry_run=True) if installation.collector else None
    free, total = disk.free_and_total(paths.worktrees)
    worktrees = list(filter(disk.is_directory, disk.entries(paths.worktrees)))
    return {
        "worktrees_dir": str(paths.worktrees),
        "disk_free_bytes": free,
        "disk_total_bytes": total,
        "min_free_disk_bytes": installation.config.min_free_disk,
        "worktree_count": len(worktrees),
        "worktree_bytes": sum(disk.size(it.path) for it in worktrees),
        "transcript_bytes": disk.size(paths.transcripts.resolve()),
        "orphans_known": sweep is not None,
        "orphans": [_orphan(it) for it in sweep.orphans] if sweep else [],
    }


def _orphan(verdict: JudgedOrphan) -> StorageOrphan:
    shown: StorageOrphan = {
        "path": verdict.path,
        "kind": verdict.kind,
        "task_id": verdict.task_id,
        "size_bytes": verdict.bytes,
        "skip": verdict.skip_reason or "",
        "detail": verdict.detail or "",
    }
    return without_empty(shown, "skip", "detail")
