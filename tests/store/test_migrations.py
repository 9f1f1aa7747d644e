import sqlite3
from contextlib import closing

import pytest

from vincent.store.migrations import SCRIPTS, migrate


def ask(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_a_copy_is_kept_before_a_migration(tmp_path):
    path = tmp_path / "vincent.db"
    migrate(path)
    migrate(path, [*SCRIPTS, "CREATE TABLE later (x)"])
    assert ask(path, "PRAGMA user_version") == [(len(SCRIPTS) + 1,)]
    assert ask(tmp_path / f"vincent.db.v{len(SCRIPTS)}.bak", "PRAGMA user_version") == [(len(SCRIPTS),)]


def test_a_migration_that_fails_changes_nothing(tmp_path):
    path = tmp_path / "vincent.db"
    migrate(path)
    with pytest.raises(sqlite3.OperationalError):
        migrate(path, [*SCRIPTS, "CREATE TABLE later (x); nonsense"])
    assert ask(path, "SELECT name FROM sqlite_master WHERE name = 'later'") == []
    assert ask(path, "PRAGMA user_version") == [(len(SCRIPTS),)]
