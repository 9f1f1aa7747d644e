"""Questions about the database as a whole, and the chores that keep it small and its ids unique."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from vincent.model.replies.doctor import DatabaseContents, UnreconciledTask
from vincent.model.states import HOLDS_SLOT, SETTLED, State
from vincent.store.database import Reader, Store
from vincent.store.table import words


def read_only(path: Path) -> closing[Reader]:
    """Opens a database that no store of this process has open, and leaves no file behind."""
    immutable = int(not Path(f"{path}-wal").exists())  # Even a reader would otherwise create the log.
    return closing(
        sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={immutable}", uri=True, factory=Reader)
    )


def integrity(db: sqlite3.Connection) -> str:
    """The word `ok`, or the first few things that are wrong."""
    try:
        return "; ".join(row[0] for row in db.execute("PRAGMA integrity_check(5)"))
    except sqlite3.DatabaseError as error:
        return str(error)


def growth(db: Reader) -> DatabaseContents:
    names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")
    oldest, snapshots = db.execute(
        """SELECT (SELECT ts FROM events ORDER BY id LIMIT 1),
                  (SELECT coalesce(sum(length(CAST(yaml AS BLOB))), 0) FROM snapshots)"""
    ).fetchone()
    return {
        "table_rows": {
            name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in names.fetchall()
        },
        "oldest_event_at": oldest,
        "workflow_snapshot_bytes": snapshots,
    }


def task_counts(db: sqlite3.Connection) -> dict[str, int]:
    counted = db.execute("SELECT state, count(*) FROM tasks GROUP BY state").fetchall()
    return {state.value: 0 for state in State} | dict(counted)


def unreconciled(db: Reader) -> list[UnreconciledTask]:
    """Tasks with an open attempt that cannot be running. One that is still being cancelled can be."""
    query = f"""
        SELECT task_id, tasks.state, count(*) AS open_step_runs
        FROM step_runs JOIN tasks ON tasks.id = task_id
        WHERE step_runs.state = 'running'
          AND (tasks.state = 'queued' OR (tasks.state IN {words(SETTLED)} AND marker IS NULL))
        GROUP BY task_id"""
    return [
        {"task_id": task_id, "state": state, "open_step_runs": count}
        for task_id, state, count in db.execute(query)
    ]


def state_of(db: Reader, task_id: int) -> str | None:
    row = db.execute("SELECT state FROM tasks WHERE id = ?", (task_id,)).fetchone()
    return str(row[0]) if row else None


def with_worktrees(db: Reader) -> dict[int, str]:
    """The state of each task that should have a worktree."""
    return dict(db.execute("SELECT id, state FROM tasks WHERE has_worktree ORDER BY id").fetchall())


def archived_before(db: Reader, moment: str) -> set[int]:
    query = "SELECT id FROM tasks WHERE state = 'archived' AND archived_at < ?"
    return {task_id for (task_id,) in db.execute(query, (moment,))}


def installation(path: Path) -> str:
    with closing(sqlite3.connect(path)) as db:
        return str(db.execute("SELECT id FROM installation").fetchone()[0])


def last_ids(db: sqlite3.Connection) -> dict[str, int]:
    """The highest id that each table has ever given."""
    return dict(db.execute("SELECT name, seq FROM sqlite_sequence").fetchall())


def retire_ids(db: sqlite3.Connection, highest: Mapping[str, int]) -> None:
    """Makes each table's next id come after the one given for it."""
    known = last_ids(db)
    for table, last in highest.items():
        if last > known.get(table, 0):
            db.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
            db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))


def copy(path: Path, target: Path) -> None:
    """Copies one moment of a live database, without holding up its writer. `target` is empty or absent."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("VACUUM INTO ?", (str(target),))


def forget_processes(db: sqlite3.Connection) -> None:
    db.execute("UPDATE tasks SET marker = NULL WHERE marker IS NOT NULL")


def adopt_landings(db: sqlite3.Connection, newer: sqlite3.Connection) -> None:
    """Copies what a newer database knows of the same tasks' merges, so that none lands a second time."""
    rows = newer.execute(
        "SELECT merged, has_unmerged_work, id, created_at FROM tasks WHERE merged IS NOT NULL"
    )
    update = "UPDATE tasks SET merged = ?, has_unmerged_work = ? WHERE id = ? AND created_at = ?"
    db.executemany(update, map(tuple, rows))


def adopt_trigger_items(db: sqlite3.Connection, newer: sqlite3.Connection) -> None:
    """Copies the issues and lines that a newer database's triggers have met, so that none gets two tasks."""
    rows = newer.execute(
        """SELECT key, waiting_line, id, created_at FROM trigger_items JOIN triggers ON id = trigger_id
        ORDER BY trigger_items.rowid"""
    )
    copy = (
        "INSERT OR REPLACE INTO trigger_items SELECT id, ?, ? FROM triggers WHERE id = ? AND created_at = ?"
    )
    db.executemany(copy, map(tuple, rows))


def pause_triggers(db: sqlite3.Connection) -> int:
    """Pauses a backup's triggers, which another daemon may still be firing. Gives how many there were."""
    db.execute("UPDATE triggers SET marker = NULL")
    query = "UPDATE triggers SET due_at = NULL, paused_because = ? WHERE due_at IS NOT NULL"
    return db.execute(query, ("it was restored from a backup",)).rowcount


def adopt_worktrees(db: sqlite3.Connection, task_ids: Iterable[int]) -> None:
    """Records the worktrees of tasks whose checkout was under way, and turns out to have finished."""
    query = """
        UPDATE tasks SET has_worktree = 1,
            worktree_since = (SELECT coalesce(max(id), 0) FROM step_runs WHERE task_id = tasks.id)
        WHERE id = ? AND base_sha IS NOT NULL AND worktree_since IS NULL AND state != 'archived'"""
    db.executemany(query, [(task_id,) for task_id in task_ids])


def forget_intents(db: sqlite3.Connection) -> None:
    """Drops a backup's intents. The worktrees have moved on since, and a rollback would undo their work."""
    if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'intents'").fetchone():
        db.execute("DELETE FROM intents")


def project_paths(db: sqlite3.Connection) -> list[Path]:
    return [Path(path) for (path,) in db.execute("SELECT path FROM projects")]


def compact(store: Store) -> int:
    """Compacts the database, unless tasks are in flight, whose writes would stall. Gives their number."""
    with store.write() as tx:
        counts = task_counts(tx)
        if not (in_flight := sum(counts[state] for state in HOLDS_SLOT)):
            # VACUUM cannot run inside a transaction. The store's lock still keeps admission out.
            for statement in ("COMMIT", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)", "BEGIN"):
                tx.execute(statement).fetchall()
    return in_flight
