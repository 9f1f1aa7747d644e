import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.daemon import ROOT, Daemon
from tests.support.steps import command
from tests.support.waiting import eventually
from vincent.model.errors import InvalidError
from vincent.ops.backup import Backups, Destination
from vincent.settings.paths import Paths
from vincent.store.migrations import migrate


def installation(paths):
    paths.create()
    migrate(paths.database)
    return paths


def back_up(paths, **order):
    return list(Backups(paths).write(Destination(**order)))[-1]


def add_noise(paths, size):
    (paths.transcripts / "1").mkdir()
    (paths.transcripts / "1/noise").write_bytes(os.urandom(size))


def test_a_backup_taken_while_ten_tasks_write_restores_elsewhere(daemon, vincent, tmp_path):
    daemon.configure(max_parallel_tasks=10)
    (daemon.config_dir / "workflows/mine.yaml").write_text("name: mine")
    archive, chatter = tmp_path / "backup.tar.gz", command("chatter", "while seq 20; do sleep 0.1; done")
    ids = [daemon.create(chatter) for _ in range(10)]
    eventually(lambda: sum(it.stat().st_size > 2000 for it in daemon.data_dir.glob("transcripts/*/*")) == 10)
    history = daemon.history()

    code, printed, _ = vincent("daemon", "backup", archive, "--json")

    assert (code, json.loads(printed)["bytes"]) == (0, archive.stat().st_size)
    assert archive.stat().st_mode & 0o777 == 0o600
    assert daemon.get("/doctor?probe=false")["backup"]["path"] == str(archive)
    other = Daemon(tmp_path / "other")
    directories = ("--config-dir", other.config_dir, "--data-dir", other.data_dir)
    assert vincent("daemon", "restore", archive, "--force", *directories)[0] == 0
    assert (other.config_dir / "workflows/mine.yaml").read_text() == "name: mine"
    assert all(it.read_bytes().endswith(b"}\n") for it in other.data_dir.glob("transcripts/*/*"))
    other.configure(min_free_disk="1000TB")  # So that it runs nothing in the first one's repository.
    try:
        assert other.start().history()[: len(history)] == history
        for task_id in ids:
            task = other.wait(task_id, "queued")
            records = other.transcript(task)
            assert len(records) > 10
            assert records == daemon.transcript(task)[: len(records)]
            assert task["steps"][0]["transcript_path"].startswith(str(other.data_dir))
    finally:
        other.close()
    assert [it["state"] for it in daemon.get("/tasks")] == ["running"] * 10


def test_the_archive_is_an_ordinary_tar_with_no_token_and_no_half_written_record(paths, tmp_path):
    installation(paths).token.write_text("secret")
    (paths.transcripts / "1").mkdir()
    paths.transcript(1, "0-1.jsonl").write_text('{"whole":1}\n{"ha')
    (tmp_path / "dotfile").write_text("name: linked")
    (paths.workflows / "linked.yaml").symlink_to(tmp_path / "dotfile")

    written = back_up(paths, path=str(tmp_path / "b.tar.gz"))

    with tarfile.open(written.path) as tar:
        files = {it.name: tar.extractfile(it).read() for it in tar}
    assert list(files)[:3] == ["manifest.json", "vincent.db", "config/config.yaml"]
    assert list(files.items())[3:] == [
        ("config/workflows/linked.yaml", b"name: linked"),
        ("transcripts/1/0-1.jsonl", b'{"whole":1}\n'),
    ]
    assert (written.database_bytes, written.transcript_bytes) == (len(files["vincent.db"]), 12)


def test_a_bad_order_is_refused_and_overwrites_nothing(daemon, tmp_path):
    (taken := tmp_path / "taken").write_text("someone's backup")
    (tmp_path / "alias").symlink_to(daemon.data_dir / "transcripts")
    orders = {
        "absolute": {"path": "relative.tar.gz"},
        "already exists": {"path": str(taken)},
        "must be outside": {"path": str(tmp_path / "alias/b.tar.gz")},
        "no directory": {"path": str(tmp_path / "missing/b.tar.gz")},
        "cannot make": {"dir": str(taken)},
        "either path": {},
        "goes with dir": {"path": str(tmp_path / "b"), "keep": 1},
        "at least 1": {"dir": str(tmp_path), "keep": 0},
    }
    for words, order in orders.items():
        for query in ("", "?progress"):
            response = daemon.request("POST", f"/daemon/backup{query}", order)
            assert (response.status, response.error["code"]) == (400, "validation_failed")
            assert words in response.error["message"]
    assert taken.read_text() == "someone's backup"


def test_a_file_that_takes_the_name_meanwhile_is_not_overwritten(paths, tmp_path):
    steps = Backups(installation(paths)).write(Destination(path=str(target := tmp_path / "b.tar.gz")))
    next(steps)
    target.write_text("someone's backup")

    with pytest.raises(InvalidError, match="already exists"):
        list(steps)
    assert target.read_text() == "someone's backup"


def test_keep_removes_only_this_installations_older_archives(paths, tmp_path):
    shelf = tmp_path / "shelf"
    neighbour = back_up(installation(Paths(tmp_path / "c", tmp_path / "d")), dir=str(shelf)).path
    by_hand = back_up(installation(paths), path=str(shelf / "before-upgrade.tar.gz")).path
    (lookalike := shelf / "vincent-20010101T000000Z.tar.gz").write_text("not an archive")

    written = [back_up(paths, dir=str(shelf), keep=2) for _ in range(4)]

    assert [it.removed for it in written] == [[], [], [written[0].path], [written[1].path]]
    assert set(map(str, shelf.iterdir())) == {
        neighbour,
        by_hand,
        str(lookalike),
        written[2].path,
        written[3].path,
    }


def test_a_new_database_in_the_same_place_rotates_none_of_the_lost_ones_backups_away(paths, tmp_path):
    precious = back_up(installation(paths), dir=str(tmp_path / "shelf")).path
    shutil.rmtree(paths.data_dir)
    assert back_up(installation(paths), dir=str(tmp_path / "shelf"), keep=1).removed == []
    assert Path(precious).exists()


def test_a_killed_backup_leaves_no_archive_and_rotates_none_away(paths, tmp_path):
    shelf = tmp_path / "shelf"
    good = Path(back_up(installation(paths), dir=str(shelf)).path)
    add_noise(paths, 3_000_000)
    program = f"""
import os
from vincent.ops.backup import Backups, Destination, Paths
for step in Backups(Paths()).write(Destination(dir={str(shelf)!r}, keep=1)):
    if step.done_bytes > 2_000_000:
        os.kill(os.getpid(), 9)
"""

    killed = subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=paths.variables())

    assert killed.returncode == -signal.SIGKILL
    assert [it.suffix for it in shelf.iterdir() if it != good] == [".partial"]
    assert good.exists()
    newest = back_up(paths, dir=str(shelf), keep=1)
    assert list(map(str, shelf.iterdir())) == [newest.path]


@pytest.mark.parametrize("by", ["its client", "a stopping daemon"])
def test_an_abandoned_backup_leaves_nothing(paths, tmp_path, by):
    backups = Backups(installation(paths))
    steps = backups.write(Destination(dir=str(tmp_path / "shelf")))
    next(steps), next(steps)

    (steps.close if by == "its client" else backups.discard_partial)()

    assert list((tmp_path / "shelf").iterdir()) == []
    steps.close()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process's files")
def test_a_backup_that_runs_out_of_room_fails_leaves_nothing_and_rotates_none_away(daemon, paths, vincent):
    shelf = daemon.home / "shelf"
    good = daemon.post("/daemon/backup", dir=str(shelf))["path"]
    add_noise(paths, 3_000_000)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    code, printed, complaint = vincent("daemon", "backup", "--dir", shelf, "--keep", 1, "--quiet")

    assert (code, printed) == (1, "")
    assert "no backup was written" in complaint
    assert list(map(str, shelf.iterdir())) == [good]
    assert daemon.get("/doctor")["backup"]["path"] == good
