"""Brings a database up to date. A released migration is never edited; a change is a new numbered file."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from vincent.model.errors import VincentError

APPLICATION_ID = 0x56494E43  # "VINC"

SCRIPTS = [file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.sql"))]


def schema_version(db: sqlite3.Connection, path: Path, newest: int = len(SCRIPTS)) -> int:
    """The database's version. Refuses a database that is not ours to write."""
    try:
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        raise VincentError(f"cannot open {path}: {error}. Move it away or restore a backup") from error
    if application != APPLICATION_ID and (application or version or tables):
        raise VincentError(f"{path} is another program's database. Move it away or set VINCENT_DATA_DIR")
    if version > newest:
        raise VincentError(
            f"{path} has schema version {version}, newer than this vincent's {newest}. Upgrade vincent"
        )
    return int(version)


def migrate(path: Path, scripts: Sequence[str] = SCRIPTS) -> None:
    if not path.exists():
        path.touch(mode=0o600)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        version = schema_version(db, path, len(scripts))
        if 0 < version < len(scripts):
            _keep_copy(db, path.with_name(f"{path.name}.v{version}.bak"))
        db.execute("PRAGMA journal_mode = WAL")
        for number, script in enumerate(scripts[version:], start=version + 1):
            stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
            db.executescript(f"BEGIN; {script}; {stamp} COMMIT;")


def _keep_copy(db: sqlite3.Connection, copy: Path) -> None:
    partial = copy.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    with closing(sqlite3.connect(partial)) as target:
        db.backup(target)
    partial.replace(copy)
