"""A stop, a kill or a full disk leaves no change to files half done."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.landing import (
    commit_project_file,
    last_summary,
    main_files,
    receipt,
    worktree,
    writes,
)
from tests.support.steps import command, gate, lane, rows, step
from tests.support.waiting import eventually

LARGE = "".join(f"line {n}\n" for n in range(20_000))
EDITED = LARGE.replace("line 0\n", "edited\n", 1)


def smudge_with(daemon, script):
    """From now on, git runs this before it writes the file `large`."""
    daemon.repository.write({".git/info/attributes": "large filter=slow\n"})
    daemon.repository.git("config", "filter.slow.smudge", f"{script}; cat")


def limit_git(daemon, marker, words, blocks):
    """While `marker` exists, a git command with these words can write only so much to a file."""
    limit = f"[ -e {marker} ] && case \"$*\" in *{words}*) trap '' XFSZ; ulimit -f {blocks};; esac"
    (daemon.bin / "git").unlink()
    (daemon.bin / "git").write_text(f'#!/bin/sh\n{limit}\nexec {shutil.which("git")} "$@"\n')
    (daemon.bin / "git").chmod(0o755)


@pytest.fixture
def behind(daemon):
    """A done task, whose base has since edited a large file."""
    daemon.repository.commit({"large": LARGE})
    task = daemon.run(writes("own", check="true"))
    daemon.repository.commit({"large": EDITED})
    return task


def assert_landed_whole(daemon, task):
    assert task["state"] == "done"
    assert main_files(daemon) == ["README", "large", "own"]
    assert daemon.repository.git("show", "main:large") == EDITED.strip()
    assert receipt(daemon, task)["verification"] == "passed"


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_daemon_that_ends_while_git_rewrites_a_file_lands_the_whole_file(daemon, behind, latch, end):
    smudge_with(daemon, (writing := latch()).hold)
    daemon.act(behind["id"], "merge")
    writing.reached()
    getattr(daemon, end)()
    daemon.repository.git("config", "--unset", "filter.slow.smudge")
    (worktree(behind) / "large").write_text(EDITED[:4096])
    daemon.start()
    assert_landed_whole(daemon, daemon.wait(behind["id"]))


def test_what_a_person_writes_before_the_rollback_is_kept(daemon, behind, latch):
    smudge_with(daemon, (writing := latch()).hold)
    daemon.act(behind["id"], "merge")
    writing.reached()
    daemon.stop()
    daemon.repository.git("config", "--unset", "filter.slow.smudge")
    (worktree(behind) / "large").write_text("by hand\n")
    (worktree(behind) / "note").write_text("by hand\n")
    daemon.start().wait(behind["id"])
    listed = daemon.get(f"/tasks/{behind['id']}/checkpoints")
    (kept,) = (it["sha"] for it in listed if it["reason"] == "before_rollback")
    assert daemon.repository.git("show", f"{kept}:large") == "by hand"
    assert daemon.repository.git("show", "main:large") == EDITED.strip()
    assert "note" in main_files(daemon)


def test_a_disk_that_fills_during_a_merge_makes_no_false_conflict(daemon, behind, tmp_path):
    limit_git(daemon, full := tmp_path / "full", "read-tree", 16)
    full.touch()
    task = daemon.after(behind, "merge")
    assert task["block_reason"] == "git_error"
    full.unlink()
    assert_landed_whole(daemon, daemon.after(task, "retry"))


def test_a_disk_that_fills_in_the_users_checkout_leaves_it_as_before(daemon, tmp_path):
    daemon.repository.commit({"large": "small\n"})
    (tmp_path / "large").write_text(LARGE)
    task = daemon.run(command("edit", f"cp {tmp_path}/large large; cp large new; echo one > a"))
    daemon.repository.write({"README": "unsaved\n"})
    limit_git(daemon, full := tmp_path / "full", "--ff-only", 16)
    full.touch()
    task = daemon.after(task, "merge")
    assert task["block_reason"] == "git_error"
    assert daemon.repository.git("status", "--porcelain") == "M README"
    full.unlink()
    assert daemon.after(task, "retry")["merged"]
    assert (daemon.repository.path / "large").read_text() == LARGE
    assert daemon.repository.git("status", "--porcelain") == "M README"


def test_a_kill_while_a_worktree_is_deleted_leaves_the_task_archived_and_gc_nothing_to_force(daemon):
    daemon.repository.commit({f"many/{n}": str(n) for n in range(3000)})
    task = daemon.run(writes("own"), step("commit", "save"))
    many = os.open(worktree(task) / "many", os.O_RDONLY)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(daemon.request, "POST", f"/tasks/{task['id']}/archive")
        while len(os.listdir(many)) == 3000:
            pass
        daemon.kill()
    os.close(many)
    daemon.start()
    assert daemon.task(task["id"])["state"] == "archived"
    eventually(lambda: not os.listdir(daemon.data_dir / "worktrees"))
    assert len(daemon.repository.git("ls-tree", "-r", task["branch_name"]).splitlines()) == 3002


def test_a_kill_during_a_teardown_that_deletes_files_leaves_the_worktree_whole(daemon, latch):
    commit_project_file(daemon, teardown=f"rm README; {(tearing := latch()).hold}")
    task = daemon.run(writes("own"), step("commit", "save"))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(daemon.request, "POST", f"/tasks/{task['id']}/archive")
        tearing.reached()
        daemon.kill()
    daemon.start()
    assert daemon.after(task, "merge")["merged"]
    assert main_files(daemon) == [".vincent/project.yaml", "README", "own"]


def test_a_forced_archive_is_refused_if_the_work_cannot_be_kept(daemon, tmp_path):
    task = daemon.run(writes("own"))
    (worktree(task) / "by-hand").write_text(LARGE)
    limit_git(daemon, full := tmp_path / "full", "", 0)
    full.touch()
    refusal = daemon.request("POST", f"/tasks/{task['id']}/archive", {"force": True})
    assert refusal.status == 409
    assert "its files cannot be kept" in refusal.error["message"]
    assert daemon.task(task["id"])["state"] == "done"
    full.unlink()
    (saved,) = daemon.act(task["id"], "archive", force=True)["saved"]
    assert daemon.repository.git("show", f"{saved['sha']}:by-hand") == LARGE.strip()


def test_a_forced_archive_moves_aside_a_worktree_that_git_cannot_read(daemon):
    task = daemon.run(writes("own"))
    (worktree(task) / ".git").unlink()
    (warning,) = daemon.act(task["id"], "archive", force=True)["warnings"]
    (aside,) = (daemon.data_dir / "worktrees").iterdir()
    assert str(aside) in warning
    assert (aside / "own").read_text() == "work\n"
    assert daemon.post("/maintenance/gc")["reclaimed"] == 0


def test_gc_finishes_a_removal_that_was_cut_off(daemon):
    (half := daemon.data_dir / "worktrees/removing-0badf00d").mkdir(parents=True)
    (half / "left").write_text("over")
    assert daemon.post("/maintenance/gc")["reclaimed"] == 1
    assert not half.exists()


@pytest.mark.parametrize("branch_too", [False, True])
def test_a_worktree_that_is_deleted_at_a_gate_is_rebuilt_from_the_last_checkpoint(daemon, branch_too):
    task = daemon.run(writes("own"), gate(), step("merge", "land"))
    shutil.rmtree(worktree(task))
    if branch_too:
        daemon.repository.git("worktree", "prune")
        daemon.repository.git("branch", "-D", task["branch_name"])
    task = daemon.after(task, "approve")
    assert main_files(daemon) == ["README", "own"]
    (rebuild,) = (run for run in task["steps"] if run["step_id"] == "__rebuild")
    assert "is rebuilt from checkpoint" in rebuild["result_summary"]


def test_a_file_that_was_added_by_force_survives_a_rebuild(daemon):
    daemon.repository.commit({".gitignore": "*.gen\n"})
    task = daemon.run(command("edit", "echo work > a.gen; git add -f a.gen"))
    shutil.rmtree(worktree(task))
    daemon.after(task, "merge")
    assert "a.gen" in main_files(daemon)


def test_a_stop_during_a_join_loses_no_lane(daemon, latch, tmp_path):
    daemon.repository.commit({"large": LARGE})
    (tmp_path / "edited").write_text(EDITED)
    lanes = [
        lane("left", writes("own")),
        lane("right", command("edit", f"cp {tmp_path}/edited large"), gate()),
    ]
    parent = daemon.create(step("fan_out", "both", lanes=lanes), step("merge", "land", check="true"))
    daemon.wait(parent, "awaiting_children")
    for lane_id in (parent + 1, parent + 2):
        daemon.wait(lane_id)
    smudge_with(daemon, (writing := latch()).hold)
    daemon.act(parent + 2, "approve")
    writing.reached()
    daemon.stop()
    writing.open()
    assert_landed_whole(daemon, daemon.start().wait(parent))


def test_a_kill_during_an_undo_leaves_the_files_as_they_were(daemon, latch):
    daemon.repository.commit({"large": LARGE})
    task = daemon.run(command("edit", "echo short > large; echo work > own", check="true"))
    smudge_with(daemon, (writing := latch()).hold)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(daemon.request, "POST", f"/tasks/{task['id']}/undo", {"run_id": task["steps"][0]["id"]})
        held = writing.reached()
        daemon.kill()
    with suppress(ProcessLookupError):
        os.killpg(os.getpgid(held), signal.SIGKILL)
    writing.open()
    daemon.start().after(task, "merge")
    assert main_files(daemon) == ["README", "large", "own"]
    assert daemon.repository.git("show", "main:large") == "short"


@pytest.mark.parametrize("stage", ["running", "conflict", "check_failed"])
def test_cancelling_a_merge_puts_the_task_and_its_files_back(daemon, latch, stage):
    checking = latch()
    check = f"[ ! -e theirs ] || {{ touch junk; {checking.hold if stage == 'running' else 'false'}; }}"
    task = daemon.run(command("edit", "echo work > own; echo mine >> README", check=check))
    before = receipt(daemon, task)["end_tree"]
    status = daemon.repository.git("status", "--porcelain", "--branch", cwd=worktree(task))
    daemon.repository.commit({"theirs": "", **({"README": "yours\n"} if stage == "conflict" else {})})
    daemon.act(task["id"], "merge")
    checking.reached() if stage == "running" else daemon.wait(task["id"], "blocked")
    cancelled = daemon.act(task["id"], "cancel")
    assert (cancelled["state"], cancelled["merged"]) == ("done", None)
    assert daemon.repository.git("status", "--porcelain", "--branch", cwd=worktree(task)) == status
    assert receipt(daemon, task)["end_tree"] == before
    assert receipt(daemon, task)["verification"] == daemon.task(task["id"])["verification"] == "passed"
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    assert "merged into main" in last_summary(daemon.after(task, "merge"))
    assert main_files(daemon) == ["README", "own"]


def test_cancelling_another_follow_up_aborts_the_task(daemon):
    task = daemon.after(daemon.run(writes("own")), "follow_up", run="false")
    assert daemon.act(task["id"], "cancel")["state"] == "aborted"


def test_a_merge_of_files_that_have_changed_since_they_were_shown_is_refused(daemon):
    task = daemon.run(writes("own"))
    shown = daemon.request("GET", f"/tasks/{task['id']}/diff?untracked=true").headers["X-Tree"]
    (worktree(task) / "unseen").write_text("")
    refusal = daemon.request("POST", f"/tasks/{task['id']}/merge", {"expected_tree": shown})
    assert (refusal.status, refusal.error["details"]["reason"]) == (409, "stale_tree")
    (worktree(task) / "unseen").unlink()
    assert daemon.after(task, "merge", expected_tree=shown)["merged"]


def test_a_merge_whose_files_change_while_it_is_queued_blocks(daemon, latch):
    daemon.configure(max_parallel_tasks=1)
    task = daemon.run(writes("own"))
    daemon.create(command("hold", (busy := latch()).hold))
    busy.reached()
    daemon.act(task["id"], "merge", expected_tree=receipt(daemon, task)["end_tree"])
    (worktree(task) / "unseen").write_text("")
    busy.open()
    task = daemon.wait(task["id"])
    assert task["block_reason"] == "worktree_dirty"
    assert main_files(daemon) == ["README"]
    assert rows(daemon.after(task, "retry"))[-1] == ("merge", "succeeded")


def test_a_git_that_is_killed_while_it_stages_a_resolution_leaves_no_lock(daemon):
    daemon.repository.commit({"shared": "first\n"})
    task = daemon.run(command("edit", "echo ours >shared"))
    daemon.repository.commit({"shared": "theirs\n"})
    assert daemon.after(task, "merge")["block_reason"] == "merge_conflict"
    in_the_real_index = '[ -z "$GIT_INDEX_FILE" ] && [ -e "$(git rev-parse --git-path index.lock)" ]'
    killer = f"if {in_the_real_index} && mkdir ~/killed; then kill -9 0; fi; cat"
    daemon.repository.write({".git/info/attributes": "shared filter=killer\n"})
    daemon.repository.git("config", "filter.killer.clean", killer)
    daemon.script_agent("echo both >shared")
    daemon.after(task, "repair", prompt="Resolve it")
    assert (daemon.home / "killed").exists()
    assert not (daemon.repository.path / ".git/worktrees/1/index.lock").exists()


def test_what_the_user_deleted_or_shortened_after_a_killed_landing_is_named_and_kept(daemon, latch):
    daemon.repository.commit({"users": "alice\nbob\n", "x": "x\n"})
    task = daemon.run(command("edit", "echo new >large; echo carol >>users; echo more >>x"))
    smudge_with(daemon, (writing := latch()).hold)
    daemon.act(task["id"], "merge")
    filter_pid = writing.reached()
    daemon.kill()
    os.killpg(os.getpgid(filter_pid), signal.SIGKILL)
    writing.open()
    daemon.repository.write({"users": "alice\n"})
    (daemon.repository.path / "x").unlink()
    steps = daemon.start().wait(task["id"], "done")["steps"]
    (told,) = (it["result_summary"] for it in steps if it["step_id"] == "__restore")
    assert "put back: users, x." in told
    (copies,) = daemon.repository.path.glob(".git/vincent-cut-off-*")
    assert str(copies) in told
    assert (copies / "users").read_text() == "alice\n"
    assert "users, x" in daemon.cli("task", "logs", task["id"], "--step", "__restore").stdout


def test_a_file_that_a_formatter_had_half_written_is_whole_in_the_commit(daemon, latch):
    rewriting = latch()
    daemon.repository.hook("pre-commit", f"mkdir ~/once || exit 0; echo half >work; {rewriting.hold}")
    task_id = daemon.create(command("write", "echo whole >work"), step("commit", "save"))
    rewriting.reached()
    daemon.crash_and_restart()
    task = daemon.wait(task_id, "done")
    assert daemon.repository.git("show", f"{task['branch_name']}:work") == "whole"


def test_a_merge_does_not_go_on_with_files_that_a_check_in_the_queue_could_not_put_back(daemon, latch):
    ahead, failing, full = latch(), latch(), daemon.home / "full"
    daemon.repository.commit({"large": LARGE})
    in_the_queue = f"if mkdir ~/once; then {failing.hold}; touch {full}; fi"
    commit_project_file(daemon, check=f"if [ -e own ]; then {in_the_queue}; else {ahead.hold}; fi")
    first = daemon.run(command("edit", "sed -i.old '1s/.*/edited/' large; rm *.old"))
    second = daemon.run(writes("own"))
    limit_git(daemon, full, "--reset", 16)
    daemon.act(first["id"], "merge")
    ahead.reached()
    daemon.act(second["id"], "merge")
    failing.reached()
    ahead.open()
    daemon.wait(first["id"], "done")
    failing.open()
    assert "half changed" in daemon.wait(second["id"])["block_message"]
    full.unlink()
    assert daemon.after(second, "retry")["merged"]
    assert daemon.repository.git("show", "main:large") == EDITED.strip()
