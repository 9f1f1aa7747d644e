"""Work that only a submodule's repository, a reflog or a hidden ref has."""

import shutil
from pathlib import Path

import pytest

from tests.support.repository import Repository
from tests.support.steps import command, gate, lane, step

GIT = "git -c user.name=a -c user.email=a@b"
DETACHED = f"git checkout -q --detach; echo w >w; git add w; {GIT} commit -qm left"


def commit_in(path, text="new"):
    return f"(cd {path}; echo {text} >README; {GIT} commit -qam inside)"


def read(task, path):
    return Path(task["worktree_path"], path).read_text().strip()


def head(daemon, task, path):
    return daemon.repository.git("rev-parse", "HEAD", cwd=Path(task["worktree_path"], path))


def rebuild_note(task):
    return next(it["result_summary"] for it in task["steps"] if it["step_id"] == "__rebuild")


@pytest.fixture
def library(daemon):
    """A submodule at `lib`, which has one of its own at `inner`."""
    daemon.repository.git("config", "--global", "protocol.file.allow", "always")
    inner, outer = (Repository(daemon.home / name, daemon.env) for name in ("inner", "outer"))
    for owner, module, path in ((outer, inner, "inner"), (daemon.repository, outer, "lib")):
        owner.git("submodule", "add", "-q", str(module.path), path)
        owner.commit({})
    daemon.repository.git("submodule", "update", "-q", "--init", "--recursive")
    return outer


@pytest.mark.parametrize("saving", [[], [step("commit", "save")]], ids=["uncommitted", "committed"])
def test_a_rebuild_brings_back_submodule_commits_and_they_land_once_pushed(daemon, library, saving):
    task = daemon.run(command("edit", commit_in("lib")), *saving)
    shutil.rmtree(task["worktree_path"])
    assert "not pushed" in daemon.after(task, "merge")["block_message"]
    assert read(task, "lib/README") == "new"
    daemon.repository.git("push", "-q", "origin", "HEAD:refs/heads/x", cwd=Path(task["worktree_path"], "lib"))
    assert daemon.after(task, "retry")["state"] == "done"
    assert daemon.repository.git("rev-parse", "main:lib") == head(daemon, task, "lib")


def test_nested_commits_outlast_a_kill_during_the_rebuild(daemon, library, latch):
    task = daemon.run(command("edit", f"{commit_in('lib/inner')}; {commit_in('lib')}"), gate("wait"))
    shutil.rmtree(task["worktree_path"])
    held = latch()
    daemon.repository.hook("post-checkout", held.hold)
    daemon.act(task["id"], "approve")
    held.reached()
    daemon.crash_and_restart()
    held.open()
    assert daemon.wait(task["id"])["state"] == "done"
    assert read(task, "lib/inner/README") == "new"


def test_a_pointer_that_nothing_declares_does_not_keep_the_submodules_from_a_rebuild(daemon, library):
    nested = f"git init -q stray; {GIT} -C stray commit -q --allow-empty -m x; git add stray"
    task = daemon.run(command("edit", f"{nested}; {GIT} commit -qm pointer"))
    shutil.rmtree(task["worktree_path"])
    assert daemon.after(task, "follow_up", run="test -f lib/README")["state"] == "done"


def test_archiving_a_deleted_worktree_keeps_its_submodule_commits(daemon, library):
    task = daemon.run(command("edit", commit_in("lib")), step("commit", "save"))
    commit = head(daemon, task, "lib")
    shutil.rmtree(task["worktree_path"])
    (warning,) = daemon.act(task["id"], "archive")["warnings"]
    (kept,) = daemon.repository.path.glob(".git/vincent-submodules/*/modules")
    assert str(kept) in warning
    daemon.repository.git("fetch", "-q", str(kept / "lib"), commit, cwd=library.path)
    assert library.git("show", f"{commit}:README") == "new"


def test_a_lanes_submodule_commit_is_joined_and_not_landed(daemon, library):
    task = daemon.run(step("fan_out", "split", lanes=[lane("a", command("edit", commit_in("lib")))]))
    assert read(task, "lib/README") == "new"
    assert "not pushed" in daemon.after(task, "merge")["block_message"]


def test_lanes_that_conflict_in_a_submodule_leave_both_commits_there(daemon, library):
    lanes = [lane(name, command("edit", commit_in("lib", name))) for name in "ab"]
    task = daemon.run(step("fan_out", "split", lanes=lanes))
    assert task["block_reason"] == "merge_conflict"
    theirs = daemon.repository.git("rev-parse", ":3:lib", cwd=task["worktree_path"])
    assert daemon.repository.git("show", f"{theirs}:README", cwd=Path(task["worktree_path"], "lib")) == "b"


def test_a_stacked_task_and_a_fork_get_the_submodule_commit(daemon, library):
    source = daemon.run(command("edit", commit_in("lib")), command("next", "true", check="true"))
    fork = daemon.act(source["id"], "fork", run_id=source["steps"][1]["id"])
    assert read(daemon.wait(fork["id"]), "lib/README") == "new"
    stacked = daemon.run(command("look", "true"), after=[source["id"]], stack=True)
    assert read(stacked, "lib/README") == "new"
    assert "not pushed" in daemon.after(stacked, "merge")["block_message"]


def test_a_commit_that_no_task_has_blocks_with_a_command_that_mends_it(daemon, library):
    task = daemon.run(command("edit", commit_in("lib")), gate("wait"))
    commit, elsewhere, copy = head(daemon, task, "lib"), daemon.home / "other", daemon.repository.path / "lib"
    daemon.repository.git("clone", "-q", f"{task['worktree_path']}/lib", str(elsewhere))
    shutil.rmtree(task["worktree_path"])
    daemon.repository.git("worktree", "prune")
    assert f"git -C {copy} fetch REPOSITORY {commit}" in daemon.after(task, "approve")["block_message"]
    daemon.repository.git("fetch", "-q", str(elsewhere), commit, cwd=copy)
    daemon.after(task, "retry")
    assert read(task, "lib/README") == "new"


def test_an_unpushed_commit_does_not_land_from_a_submodule_that_is_not_checked_out(daemon, library):
    task = daemon.run(command("edit", f"{commit_in('lib')}; {GIT} commit -qam bump; rm -rf lib; mkdir lib"))
    assert "not pushed" in daemon.after(task, "merge")["block_message"]


def test_a_pushed_commit_lands_from_a_submodule_that_is_not_checked_out(daemon, library):
    pushed = f"{commit_in('lib')}; git -C lib push -q origin HEAD:refs/heads/x"
    task = daemon.run(command("edit", f"{pushed}; {GIT} commit -qam bump; rm -rf lib; mkdir lib"))
    assert daemon.after(task, "merge")["state"] == "done"
    assert daemon.repository.git("rev-parse", "main:lib") == library.git("rev-parse", "x")


@pytest.mark.parametrize("deleted", [False, True])
def test_an_archive_holds_and_names_commits_left_on_a_detached_head(daemon, deleted):
    task = daemon.run(command("edit", f"{DETACHED}; {GIT} commit -q --amend -m last; git checkout -q -"))
    if deleted:
        shutil.rmtree(task["worktree_path"])
    (warning,) = daemon.act(task["id"], "archive")["warnings"]
    commit, subject = daemon.repository.git("log", "--all", "--format=%H %s", "--", "w").split()
    assert subject == "last"
    assert f"git branch NAME {commit[:12]}" in warning


def test_a_rebuild_holds_and_names_commits_left_on_a_detached_head(daemon):
    task = daemon.run(command("edit", f"{DETACHED}; git checkout -q -"), gate("wait"))
    shutil.rmtree(task["worktree_path"])
    note = rebuild_note(daemon.after(task, "approve"))
    assert daemon.repository.git("log", "--all", "--format=%H", "--", "w")[:12] in note


@pytest.mark.parametrize(
    "then",
    [
        f"git merge -q $left; {GIT} commit -q --amend -m other",
        f"git merge -q $left; echo x >>w; {GIT} commit -qa --fixup @; {GIT} rebase -qi --autosquash @~2",
        f"{GIT} commit -q --allow-empty -m first; {GIT} cherry-pick $left",
    ],
    ids=["amended", "rebased", "picked"],
)
def test_commits_that_were_replaced_cause_no_warning(daemon, then):
    script = f"set -e; export GIT_EDITOR=true; {DETACHED}; left=$(git rev-parse @); git checkout -q -; {then}"
    task = daemon.run(command("edit", script))
    assert task["state"] == "done"
    assert not daemon.act(task["id"], "archive").get("warnings")


def restore(daemon, backup):
    daemon.stop()
    said = daemon.cli("daemon", "restore", backup, "--force").stdout
    daemon.start()
    return said


def test_a_task_that_merged_after_a_backup_does_not_land_again(daemon, tmp_path):
    task = daemon.run(command("edit", "touch made"))
    daemon.cli("daemon", "backup", tmp_path / "backup.tgz")
    daemon.after(task, "merge")
    (daemon.repository.path / "made").unlink()
    removed = daemon.repository.commit({})
    assert "could land twice" in restore(daemon, tmp_path / "backup.tgz")
    assert daemon.after(task, "merge")["state"] == "done"
    assert daemon.repository.git("rev-parse", "main") == removed


def test_a_rebuild_after_a_restore_names_newer_checkpoints(daemon, tmp_path):
    task = daemon.run(command("edit", "touch made"), gate("wait"), command("more", "echo new >later"))
    daemon.cli("daemon", "backup", tmp_path / "backup.tgz")
    daemon.after(task, "approve")
    shutil.rmtree(task["worktree_path"])
    restore(daemon, tmp_path / "backup.tgz")
    newer = daemon.repository.git("log", "--all", "--format=%H", "--", "later")
    assert newer[:12] in rebuild_note(daemon.after(task, "approve"))
