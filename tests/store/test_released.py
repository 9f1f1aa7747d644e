"""What a release has stored opens, whole, in every later one."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.store.sampling import SAMPLES, replies
from vincent.store.migrations import SCRIPTS, migrate

each_sample = pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)


def as_far_as(old, new):
    """`new` without the keys and the actions that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict) and "available_actions" in old:
        new = new | {
            "available_actions": [it for it in new["available_actions"] if it in old["available_actions"]]
        }
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


@each_sample
def test_a_backup_restores_and_tells_the_same_and_its_tasks_go_on(site, sample):
    site.repository.git("fetch", "--update-head-ok", str(sample / "repository.bundle"), "+refs/*:refs/*")
    site.repository.git("reset", "--hard")
    assert site.cli("daemon", "restore", sample / "backup.tar.gz", "--force").returncode == 0
    daemon = site.start()
    daemon.patch("/projects/1", path=str(site.repository.path))

    then = json.loads((sample / "replies.json").read_text())
    now = {"events": daemon.history()[: len(then["events"])], **replies(daemon)}
    for path, reply in then.items():
        assert as_far_as(reply, now[path]) == reply, path

    gated = daemon.after(daemon.task(1), "approve")
    assert (gated["state"], gated["steps"][-1]["result_summary"].split()[-1]) == ("done", "gated")


@each_sample
def test_no_released_migration_is_edited(sample, tmp_path):
    def schema(path):
        with closing(sqlite3.connect(path)) as db:
            [(version,)] = db.execute("PRAGMA user_version")
            return version, sorted(db.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL"))

    with tarfile.open(sample / "backup.tar.gz") as backup:
        (tmp_path / "then.db").write_bytes(backup.extractfile("vincent.db").read())
    version, _ = then = schema(tmp_path / "then.db")
    migrate(tmp_path / "now.db", SCRIPTS[:version])
    assert schema(tmp_path / "now.db") == then
