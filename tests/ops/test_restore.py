import gzip
import io
import json
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import triggers
from tests.support.steps import command
from vincent.model.errors import VincentError
from vincent.ops.backup import Backups, Destination
from vincent.ops.restore import restore
from vincent.settings.paths import Paths
from vincent.store.migrations import migrate


@pytest.fixture
def small(tmp_path):
    """An installation with no daemon, and a backup of it."""
    paths = Paths(tmp_path / "config", tmp_path / "data")
    paths.create()
    migrate(paths.database)
    paths.config_file.write_text("debug: true")
    (paths.transcripts / "1").mkdir()
    paths.transcript(1, "0-1.jsonl").write_text("{}\n")
    list(Backups(paths).write(Destination(path=str(tmp_path / "b.tar.gz"))))
    return paths, tmp_path / "b.tar.gz"


def contents(directory):
    return {it: it.is_file() and it.read_bytes() for it in directory.rglob("*") if it.name != "daemon.lock"}


def repacked(data, changes=None, **header):
    """The archive with files changed, or left out for None, and a member with this `header` at its end."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(data)) as old, tarfile.open(fileobj=packed, mode="w:gz") as new:
        for member in old:
            content = (changes or {}).get(member.name, lambda it: it)(old.extractfile(member).read())
            if content is not None:
                member.size = len(content)
                new.addfile(member, io.BytesIO(content))
        if header:
            extra = tarfile.TarInfo()
            for key, value in header.items():
                setattr(extra, key, value)
            new.addfile(extra)
    return packed.getvalue()


def from_the_future(manifest):
    return json.dumps(json.loads(manifest) | {"schema_version": 999, "novelty": 1}).encode()


def with_last_header_garbled(data):
    return gzip.compress(gzip.decompress(data).replace(b"transcripts/1", b"transcripts/2"))


DAMAGE = {
    "truncated": (lambda it: it[: len(it) // 2], "cut short"),
    "without its checksum": (lambda it: it[:-4], "cut short"),
    "wrong checksum": (lambda it: it[:-8] + bytes(4) + it[-4:], "CRC"),
    "cut between members": (lambda it: gzip.compress(gzip.decompress(it)[:-2048]), "cut short"),
    "garbled header": (with_last_header_garbled, "header is damaged"),
    "not gzip": (lambda it: b"hello", "not a usable backup"),
    "empty": (lambda it: b"", "not a usable backup"),
    "parent": (lambda it: repacked(it, name="../escaped"), "no place"),
    "parent inside": (lambda it: repacked(it, name="transcripts/../../escaped"), "no place"),
    "absolute": (lambda it: repacked(it, name="/transcripts/1/escaped"), "no place"),
    "foreign file": (lambda it: repacked(it, name="token"), "no place"),
    "symlink": (
        lambda it: repacked(it, name="transcripts/2", type=tarfile.SYMTYPE, linkname=".."),
        "plain file",
    ),
    "hard link": (
        lambda it: repacked(it, name="transcripts/2", type=tarfile.LNKTYPE, linkname="vincent.db"),
        "plain file",
    ),
    "no manifest": (lambda it: repacked(it, {"manifest.json": lambda _: None}), "no manifest.json"),
    "bad manifest": (lambda it: repacked(it, {"manifest.json": lambda _: b"[]"}), "must be a mapping"),
    "no database": (lambda it: repacked(it, {"vincent.db": lambda _: None}), "no vincent.db"),
    "newer": (lambda it: repacked(it, {"manifest.json": from_the_future}), "newer vincent"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_archive_is_refused_before_anything_is_touched(small, tmp_path, damage):
    (paths, archive), (spoil, words) = small, DAMAGE[damage]
    archive.write_bytes(spoil(archive.read_bytes()))
    before = contents(tmp_path)

    for target in (paths, Paths(tmp_path / "new/config", tmp_path / "new/data")):
        with pytest.raises(VincentError, match=words):
            restore(target, archive, True, lambda _: None)

    assert contents(tmp_path) == before


def test_an_archive_of_a_damaged_database_replaces_nothing(small, tmp_path):
    paths, archive = small
    archive.write_bytes(
        repacked(archive.read_bytes(), {"vincent.db": lambda it: it[:4096] + bytes(len(it) - 4096)})
    )
    before = contents(tmp_path)

    with pytest.raises(VincentError, match="database is damaged"):
        restore(paths, archive, True, lambda _: None)

    assert contents(tmp_path) == before


def test_empty_directories_need_no_force_and_get_only_the_backup(small, tmp_path):
    target = Paths(tmp_path / "new", tmp_path / "new/data")  # Nested, as on macOS.

    assert restore(target, small[1], False, lambda _: None).moved_aside == []

    assert {it.name for it, content in contents(tmp_path / "new").items() if content is not False} == {
        "config.yaml",
        "vincent.db",
        "0-1.jsonl",
    }


def test_existing_state_needs_force_and_is_then_kept_even_if_it_is_garbage(small):
    paths, archive = small
    paths.database.write_text("garbage")
    paths.config_file.write_text("debug: false")
    with pytest.raises(VincentError, match="--force"):
        restore(paths, archive, False, lambda _: None)

    database, transcripts, config = map(Path, restore(paths, archive, True, lambda _: None).moved_aside)

    assert (database.read_text(), config.read_text()) == ("garbage", "debug: false")
    assert (transcripts / "1/0-1.jsonl").read_text() == paths.transcript(1, "0-1.jsonl").read_text()
    assert paths.config_file.read_text() == "debug: true"
    assert paths.database.stat().st_mode & 0o777 == 0o600


def test_a_failure_half_way_into_place_puts_everything_back(small, tmp_path, monkeypatch):
    (paths, archive), rename = small, os.rename
    paths.config_file.write_text("debug: false")
    before = contents(tmp_path)

    def failing(source, target):
        if source.endswith(".restoring-data/vincent.db"):
            raise OSError(5, "Input/output error")
        rename(source, target)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(VincentError, match="Nothing was changed"):
        restore(paths, archive, True, lambda _: None)

    assert contents(tmp_path) == before


def test_after_an_older_backup_new_tasks_take_nothing_of_the_forgotten(daemon, vincent, tmp_path):
    archive, work = tmp_path / "old.tar.gz", command("write", "echo work >file")
    daemon.run(work)
    daemon.post("/daemon/backup", path=str(archive))
    forgotten = daemon.run(work, title="Forgotten")
    traceless = daemon.create(work, paused=True)
    assert "vincent daemon stop" in vincent("daemon", "restore", archive, "--force")[2]
    daemon.kill()  # Its last commits are still in the write-ahead log.

    code, printed, _ = vincent("daemon", "restore", archive, "--force", "--json")

    assert code == 0
    assert [it["id"] for it in daemon.start().get("/tasks")] == [1]
    assert daemon.run(work)["id"] == traceless + 1
    assert [it["skip_reason"] for it in daemon.post("/maintenance/gc")["orphans"]] == ["worktree_dirty"]
    assert Path(forgotten["worktree_path"], "file").exists()
    with closing(sqlite3.connect(json.loads(printed)["moved_aside"][0])) as replaced:
        assert replaced.execute("SELECT count(*) FROM tasks").fetchone() == (3,)

    # With the whole data directory lost, only the repository remembers.
    daemon.stop()
    shutil.rmtree(daemon.data_dir)
    printed = vincent("daemon", "restore", archive, "--force", "--json")[1]
    assert json.loads(printed)["next_task_id"] == traceless + 2


def test_a_task_backed_up_in_mid_checkout_keeps_the_work_it_did_since(daemon, vincent, latch, tmp_path):
    checkout, archive = latch(), tmp_path / "b.tar.gz"
    daemon.repository.hook("post-checkout", checkout.hold)
    task_id = daemon.create(command("write", "echo work >>file"))
    checkout.reached()
    daemon.post("/daemon/backup", path=str(archive))
    checkout.open()
    daemon.wait(task_id)
    daemon.stop()

    vincent("daemon", "restore", archive, "--force")

    assert Path(daemon.start().wait(task_id)["worktree_path"], "file").read_text() == "work\nwork\n"


def test_a_daemon_gives_no_id_whose_directory_is_there(site):
    (site.data_dir / "worktrees/41").mkdir(parents=True)

    assert site.start().create(command("one", "true"), paused=True) == 42


def test_triggers_come_back_paused_and_make_no_second_task_for_a_line(daemon):
    lines, archive = daemon.home / "lines", daemon.home / "b.tar.gz"
    lines.write_text("before\n")
    chore = triggers.add(daemon, command("one", "true"), command="cat ~/lines", task={"paused": True})
    triggers.until(daemon, chore, lambda it: it["firings"])
    daemon.post("/daemon/backup", path=str(archive))
    lines.write_text("before\nsince\n")
    triggers.fire(daemon, chore)
    daemon.stop()
    assert "Paused 1 trigger" in daemon.cli("daemon", "restore", archive, "--force").stdout
    assert daemon.start().get(f"/triggers/{chore}")["paused_because"] == "it was restored from a backup"
    lines.write_text("before\nsince\nafter\n")
    assert [it["item"] for it in triggers.fire(daemon, chore)] == ["after"]
