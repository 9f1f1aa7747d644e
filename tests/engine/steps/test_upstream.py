"""The base's upstream: a merge that pushes, a sync, and a task that starts from a fetched base."""

import pytest

from tests.support.forges.bare import Bare
from tests.support.landing import checks_run, commit_project_file, diff_paths, main_files, worktree, writes
from tests.support.steps import command, step

COMMIT = step("commit", "commit")


@pytest.fixture
def origin(daemon):
    bare = Bare(daemon.home / "origin.git")
    daemon.repository.git("remote", "add", "origin", str(bare.path))
    daemon.repository.git("push", "-qu", "origin", "main")
    return bare


def files_of(daemon, origin):
    return daemon.repository.git("ls-tree", "-r", "--name-only", "main", cwd=origin.path).split()


def hook(origin, name, script):
    (path := origin.path / "hooks" / name).parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_a_push_that_loses_a_race_is_checked_again_and_then_the_local_branch_follows(daemon, origin, latch):
    task = daemon.run(
        writes("mine", check=f"test ! -e first || {{ ls >> ~/seen; {(held := latch()).hold}; }}")
    )
    origin.commit("main", {"first": ""}, "First")
    daemon.act(task["id"], "merge", push=True)
    held.reached()
    origin.commit("main", {"second": ""}, "Second")
    held.open()
    task = daemon.wait(task["id"])
    assert files_of(daemon, origin) == main_files(daemon) == ["README", "first", "mine", "second"]
    assert (task["merged"]["sha"], "second" in (daemon.home / "seen").read_text()) == (
        origin.resolve("main"),
        True,
    )


def test_a_refused_push_blocks_with_the_remotes_words_and_moves_nothing(daemon, origin):
    hook(origin, "pre-receive", "test -e ../allowed || { echo main is protected >&2; exit 1; }")
    task = daemon.run(run={"command": "touch mine", "merge": True, "push": True})
    assert (task["block_reason"], "main is protected" in task["block_message"]) == ("push_rejected", True)
    assert "mine" not in main_files(daemon)
    (daemon.home / "allowed").touch()
    assert daemon.after(task, "retry")["outcome"] == "merged"


def test_the_check_that_the_upstream_has_by_now_is_the_one_to_pass(daemon, origin):
    origin.commit("main", {".vincent/project.yaml": "check: test ! -e bad"}, "Stricter")
    assert daemon.after(daemon.run(writes("bad")), "merge", push=True)["block_reason"] == "check_failed"


def test_local_commits_are_neither_pushed_nor_lost(daemon, origin):
    commit_project_file(daemon, push=True)
    task = daemon.after(daemon.run(writes("mine")), "merge")
    assert (files_of(daemon, origin), main_files(daemon)) == (
        ["README", "mine"],
        [".vincent/project.yaml", "README"],
    )
    assert "your own main was not moved along" in str(daemon.transcript(task))


def test_a_push_that_goes_to_another_repository_is_no_landing(daemon, origin):
    fork = Bare(daemon.home / "fork.git")
    daemon.repository.git("config", "remote.origin.pushurl", str(fork.path))
    task = daemon.after(daemon.run(writes("mine")), "merge", push=True)
    assert task["merged"] is None
    assert f"the push went to {fork.path}" in task["block_message"]


def test_a_method_that_would_push_local_commits_says_so(daemon, origin):
    daemon.repository.commit({"private": ""})
    task = daemon.after(daemon.run(writes("mine")), "merge", push=True, method="merge")
    assert "origin/main lacks commits of yours that the method merge would push" in task["block_message"]


def test_no_push_lands_it_locally_though_the_project_pushes(daemon, origin):
    daemon.repository.write({".vincent/project.yaml": "push: true"})
    daemon.run(writes("mine"))
    assert "not both" in daemon.cli("task", "merge", 1, "--push", "--no-push").stderr
    assert daemon.cli("task", "merge", 1, "--no-push").returncode == 0
    assert files_of(daemon, origin) == ["README"]
    assert "mine" in main_files(daemon)


@pytest.mark.parametrize("moment", ["pre-receive", "post-receive"])
def test_a_kill_during_the_push_lands_it_once(daemon, origin, latch, moment):
    hook(origin, moment, (held := latch()).hold)
    daemon.act(daemon.run(writes("mine"))["id"], "merge", push=True)
    held.reached()
    daemon.kill()
    held.open()
    task = daemon.start().wait(1)
    assert daemon.repository.git("rev-list", "--count", "main", cwd=origin.path) == "2"
    assert task["merged"]["sha"] == origin.resolve("main") == daemon.repository.git("rev-parse", "main")


def test_a_task_that_landed_locally_is_pushed_when_that_is_asked_for(daemon, origin):
    task = daemon.after(daemon.after(daemon.run(writes("mine")), "merge"), "merge", push=True)
    assert (files_of(daemon, origin), task["outcome"]) == (["README", "mine"], "merged")


def test_a_sync_with_an_upstream_that_lacks_the_tasks_landing_does_not_undo_that(daemon, origin):
    origin.commit("main", {"theirs": ""}, "Theirs")
    task = daemon.after(daemon.after(daemon.run(writes("mine")), "merge"), "sync", fetch=True)
    assert ((worktree(task) / "mine").exists(), diff_paths(daemon, task)) == (True, [])
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "mine"]


def test_a_stacked_task_takes_along_what_landed_only_locally(daemon, origin):
    below = daemon.run(writes("below"))
    above = daemon.run(writes("above"), after=[1], stack=True)
    daemon.after(below, "merge")
    daemon.after(above, "merge", push=True)
    assert files_of(daemon, origin) == ["README", "above", "below"]


def test_a_change_that_needs_local_commits_is_not_given_to_the_agent_as_a_conflict(daemon, origin):
    daemon.repository.commit({"README": "private\n"})
    task = daemon.after(daemon.run(command("add", "echo more >> README")), "merge", push=True, fix=True)
    assert "builds on commits that origin/main lacks" in task["block_message"]


def test_a_push_without_an_upstream_says_how_to_set_one(daemon):
    for verb in (("run",), ("trigger", "add", "nightly", "--every", "1h")):
        refused = daemon.cli(*verb, "--command", "touch mine", "--merge", "--push")
        assert "--push: main has no upstream; `git branch --set-upstream-to" in refused.stderr
    assert daemon.get("/tasks") == []
    assert (
        "--set-upstream-to" in daemon.after(daemon.run(writes("mine")), "merge", push=True)["block_message"]
    )


@pytest.mark.parametrize("by_project", [False, True])
def test_a_task_starts_from_the_upstream_as_it_is_now(daemon, origin, by_project):
    origin.commit("main", {"theirs": ""}, "Theirs")
    daemon.repository.write({".vincent/project.yaml": f"fetch: {str(by_project).lower()}"})
    assert daemon.cli("run", "--command", "cp theirs mine", *["--fetch"] * (not by_project)).returncode == 0
    assert (diff_paths(daemon, daemon.task(1)), main_files(daemon)) == (["mine"], ["README"])


@pytest.mark.parametrize("method", ["merge", "rebase"])
def test_a_sync_brings_the_base_in_and_checks_again_and_undo_takes_it_back(daemon, method):
    task = daemon.run(writes("mine", check="true"), COMMIT)
    tip = daemon.repository.commit({"theirs": ""})
    assert daemon.cli("task", "sync", 1, "--method", method).returncode == 0
    assert ((worktree(task) / "theirs").exists(), diff_paths(daemon, task)) == (True, ["mine"])
    assert (len(checks_run(daemon, task)), daemon.task(1)["verification"]) == (2, "passed")
    merges = daemon.repository.git("rev-list", "--merges", task["branch_name"])
    assert (bool(merges), daemon.repository.git("rev-parse", "main")) == (method == "merge", tip)
    daemon.act(1, "undo")
    assert ((worktree(task) / "theirs").exists(), diff_paths(daemon, task)) == (False, ["mine"])
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "mine", "theirs"]


def test_a_sync_fetches_from_the_remote_that_the_project_names(daemon, origin):
    (upstream := Bare(daemon.home / "upstream.git")).fetch(origin.path, "main:main")
    upstream.commit("main", {"newer": ""}, "Newer")
    daemon.repository.git("remote", "add", "upstream", str(upstream.path))
    daemon.repository.write({".vincent/project.yaml": "remote: upstream"})
    assert (worktree(daemon.after(daemon.run(writes("mine")), "sync", fetch=True)) / "newer").exists()


def test_a_sync_never_rebases_what_was_pushed(daemon, origin):
    task = daemon.run(writes("mine"), COMMIT)
    daemon.repository.git("push", "-q", "origin", task["branch_name"])
    origin.commit("main", {"theirs": ""}, "Theirs")
    daemon.after(task, "sync", method="rebase", fetch=True)
    daemon.repository.git("merge-base", "--is-ancestor", f"origin/{task['branch_name']}", task["branch_name"])
    assert ((worktree(task) / "theirs").exists(), main_files(daemon)) == (True, ["README"])


@pytest.mark.parametrize("way", ["fix", "cancel"])
def test_a_sync_that_conflicts_is_handled_as_a_merge_is(daemon, way):
    daemon.script_agent("cat >/dev/null; echo both > README")
    task = daemon.run(writes("README", "mine"), COMMIT)
    daemon.repository.commit({"README": "theirs\n"})
    if way == "fix":
        task = daemon.after(task, "sync", fix=True)
        assert (worktree(task) / "README").read_text() == "both\n"
        daemon.act(1, "undo")
    else:
        assert daemon.after(task, "sync")["block_reason"] == "merge_conflict"
        task = daemon.after(task, "cancel")
    assert (task["state"], (worktree(task) / "README").read_text()) == (
        "done",
        "mine\n",
    )


def test_a_sync_step_lets_later_steps_see_the_base(daemon):
    arrive = (
        f"cd {daemon.repository.path} && touch theirs && git add theirs && git -c user.name=A -c "
        "user.email=a@example.com commit -qm Theirs"
    )
    assert (
        daemon.run(command("wait", arrive), step("sync", "sync"), command("use", "cat theirs"))["state"]
        == "done"
    )


def test_cancelling_a_rebase_of_work_that_was_left_detached_leaves_it_fit_to_merge(daemon):
    script = (
        "git switch -q --detach; echo work > new; git add new; "
        "git -c user.name=A -c user.email=a@b commit -qm new"
    )
    task = daemon.run(command("work", script, check="test ! -e broken"))
    daemon.repository.commit({"broken": ""})
    assert daemon.after(task, "sync", method="rebase")["block_reason"] == "check_failed"
    daemon.after(task, "cancel")
    daemon.repository.git("revert", "--no-edit", "HEAD")
    assert daemon.after(task, "merge")["outcome"] == "merged"
    assert daemon.repository.git("show", "main:new") == "work"
