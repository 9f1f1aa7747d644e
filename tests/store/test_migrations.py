import json
import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.store.sampling import SAMPLES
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


@pytest.mark.parametrize(
    ("steps", "merges"),
    [
        ("- id: merge\n  type: merge\n  message: |-\n    A list\n    - of things\n", 1),
        ("- id: edit\n  type: command\n  run: ls\n- id: merge\n  type: merge\n", None),
    ],
)
def test_only_a_follow_up_that_is_a_lone_merge_becomes_one_that_a_cancel_takes_back(tmp_path, steps, merges):
    path = tmp_path / "vincent.db"
    with tarfile.open(SAMPLES / "schema-2/backup.tar.gz") as backup:
        path.write_bytes(backup.extractfile("vincent.db").read())
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "UPDATE tasks SET follow_up = ?", [json.dumps({"workflow_yaml": f"name: x\nsteps:\n{steps}"})]
        )
    migrate(path)
    assert ask(path, "SELECT DISTINCT json_extract(follow_up, '$.merges') FROM tasks") == [(merges,)]
