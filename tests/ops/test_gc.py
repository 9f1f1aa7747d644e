import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tests.support.steps import command
from vincent.ops.gc import Collector, Mismatch


def verdicts(sweep):
    return {Path(it["path"]).name: it.get("skip_reason", it["removed"]) for it in sweep["orphans"]}


def test_without_force_nothing_that_may_be_work_is_removed(daemon, vincent, tmp_path):
    repository, root = daemon.repository, daemon.data_dir / "worktrees"
    for name in ("clean", "edited", "untracked", "detached", "severed"):
        repository.git("worktree", "add", "-q", "-b", name, str(root / name))
    (root / "edited/README").write_text("edited")
    (root / "untracked/new").write_text("new")
    repository.git("checkout", "-q", "--detach", cwd=root / "detached")
    for name in ("detached", "clean"):
        repository.git("commit", "-q", "--allow-empty", "-m", name, cwd=root / name)
    shutil.rmtree(repository.path / ".git/worktrees/severed")
    repository.git("clone", "-q", ".", str(root / "clone"))
    (outside := tmp_path / "outside").mkdir()
    (outside / "precious").touch()
    (root / "link").symlink_to(outside)
    (daemon.data_dir / "transcripts/41").mkdir()
    (daemon.data_dir / "transcripts/41/inner").symlink_to(outside)
    kept = dict.fromkeys(("edited", "untracked", "detached"), "worktree_dirty")
    kept |= {"severed": "dirty_unknown", "clone": "dirty_unknown", "link": "not_a_directory"}

    assert verdicts(daemon.get("/maintenance/orphans")) == kept | {"clean": False, "41": False}
    assert "Would remove 2 orphans" in vincent("gc", "--dry-run")[1]
    assert daemon.get("/info")["orphans"] == 7
    sweep = daemon.post("/maintenance/gc")

    assert (verdicts(sweep), sweep["reclaimed"]) == (kept | {"clean": True, "41": True}, 2)
    assert [it["task_id"] for it in sweep["orphans"]] == [None] * 7 + [41]
    assert {it.name for it in root.iterdir()} == set(kept)
    assert repository.git("log", "-1", "--format=%s", "clean") == "clean"
    assert str(root / "clean") not in repository.git("worktree", "list")

    assert vincent("gc", "--force", "--quiet") == (0, "", "")
    assert [it.name for it in root.iterdir()] == ["link"]
    assert (outside / "precious").exists()
    assert (daemon.get("/info")["orphans"], daemon.get("/doctor")["problems"]) == (0, [])


def test_an_archived_task_claims_only_its_transcripts_and_a_lost_worktree_is_reported(paths, store, add_task):
    archived, lost = add_task("archived"), add_task("done", has_worktree=True)
    paths.worktree(archived).mkdir()

    sweep = Collector(paths, store, nullcontext()).sweep()

    assert [(it.kind, it.task_id, it.removed) for it in sweep.orphans] == [("worktree", archived, True)]
    assert sweep.mismatches == [Mismatch(lost, str(paths.worktree(lost)), "done")]


def test_forced_gc_racing_task_creation_takes_no_live_directory(daemon):
    def create_and_finish():
        ids = [daemon.create(command("write", "echo work >file")) for _ in range(10)]
        return [daemon.wait(task_id) for task_id in ids]

    with ThreadPoolExecutor() as pool:
        tasks = pool.submit(create_and_finish)
        while not tasks.done():
            assert daemon.post("/maintenance/gc", force=True)["orphans"] == []

    assert [Path(it["worktree_path"], "file").read_text() for it in tasks.result()] == ["work\n"] * 10


def test_an_orphan_whose_number_goes_to_a_new_task_after_the_scan_is_spared(paths, store, add_task):
    paths.worktree(1).mkdir()

    @contextmanager
    def won_by_a_new_task():
        add_task("running")
        yield

    assert Collector(paths, store, won_by_a_new_task()).sweep(force=True).orphans == []
    assert paths.worktree(1).exists()
