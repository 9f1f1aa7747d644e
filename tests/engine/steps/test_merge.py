"""Only checked content lands, exactly once, and never over a local change."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.landing import checks_run, main_files, writes
from tests.support.repository import IDENTITY
from tests.support.steps import agent, command, lane, rows, step
from tests.support.waiting import eventually

METHODS = ("squash", "merge", "ff_only")


def test_of_two_tasks_that_pass_alone_and_fail_together_exactly_one_lands(daemon):
    check = "[ ! -e a ] || [ ! -e b ] || { echo a and b clash; false; }"
    ids = [daemon.run(writes(name, check=check))["id"] for name in "ab"]
    assert daemon.get(f"/tasks/{ids[0]}/merge")["checks"] == [check]
    for task_id in ids:
        daemon.act(task_id, "merge")
    landed, blocked = sorted((daemon.wait(it) for it in ids), key=lambda task: task["state"], reverse=True)
    assert (landed["merged"]["sha"], blocked["merged"]) == (daemon.repository.git("rev-parse", "main"), None)
    assert (blocked["block_reason"], blocked["steps"][-1]["result_summary"]) == (
        "check_failed",
        "a and b clash",
    )
    assert (len(main_files(daemon)), len(checks_run(daemon, landed))) == (2, 1)
    assert daemon.repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("checked_out", [True, False])
def test_twenty_merges_while_someone_commits_to_the_base_lose_no_commit(daemon, checked_out):
    daemon.configure(max_parallel_tasks=8)
    git, stop, theirs = daemon.repository.git, threading.Event(), []
    ids = [daemon.wait(it)["id"] for it in [daemon.create(writes(f"task{n}")) for n in range(20)]]
    if not checked_out:
        git("checkout", "-q", "--detach")

    def commit_now_and_then():
        while len(theirs) < 10 and not stop.wait(0.1):
            tip = git("rev-parse", "main")
            new = git("commit-tree", "-p", tip, "-m", f"Theirs {len(theirs)}", f"{tip}^{{tree}}")
            moved = subprocess.run(
                ["git", "update-ref", "refs/heads/main", new, tip], cwd=daemon.repository.path, env=daemon.env
            )
            theirs.extend([new] * (moved.returncode == 0))

    with ThreadPoolExecutor(21) as pool:
        committer = pool.submit(commit_now_and_then)
        list(pool.map(lambda it: daemon.act(it, "merge", method=METHODS[it % 3]), ids))
        tasks = [daemon.wait(it) for it in ids]
        stop.set()
        committer.result()
    assert {task["state"] for task in tasks} == {"done"}
    assert {*theirs, *(task["merged"]["sha"] for task in tasks)} <= set(git("rev-list", "main").split())
    assert (len(main_files(daemon)), git("status", "--porcelain")) == (21, "")


def test_a_base_that_moves_during_the_check_is_brought_in_and_checked_again(daemon, latch):
    held = latch()
    task_id = daemon.create(writes("new"), step("merge", "land", check=f"{held.hold}; test ! -e theirs"))
    held.reached()
    theirs = daemon.repository.commit({"theirs": ""})
    held.open()
    assert (daemon.wait(task_id)["block_reason"], daemon.repository.git("rev-parse", "main")) == (
        "check_failed",
        theirs,
    )


def test_a_merge_never_overwrites_a_local_change(daemon):
    daemon.repository.commit({"other": "", ".gitignore": "secret\n"})
    daemon.repository.git("config", "merge.autoStash", "true")
    for name in ("README", "new", "secret"):
        task = daemon.run(command("edit", f"echo theirs > {name}; git add -f {name}"))
        daemon.repository.write({name: "mine", "other": "unrelated"})
        assert daemon.after(task, "merge")["block_reason"] == "base_dirty"
        assert (daemon.repository.path / name).read_text() == "mine"
        (daemon.repository.path / name).unlink()
        assert daemon.after(task, "retry")["merged"]["into"] == "main"
        assert [(daemon.repository.path / it).read_text() for it in (name, "other")] == [
            "theirs\n",
            "unrelated",
        ]


def test_a_base_that_is_being_rebased_is_left_alone(daemon):
    daemon.repository.commit({"second": ""})
    task = daemon.run(writes("new"))
    daemon.repository.git("-c", "sequence.editor=echo break >", "rebase", "-qi", "HEAD~")
    assert daemon.after(task, "merge")["block_reason"] == "base_dirty"


@pytest.mark.parametrize("stage", ["pre-commit", "pre-merge-commit", "check", "prepared", "committed"])
def test_a_crash_at_any_stage_ends_with_the_task_landed_exactly_once(daemon, latch, stage):
    held = latch()
    task = daemon.run(
        writes("new", check=f"[ ! -e theirs ] || {{ {held.hold}; }}" if stage == "check" else "true")
    )
    daemon.repository.commit({"theirs": ""}, "Theirs")
    if stage in ("prepared", "committed"):
        daemon.repository.hook(
            "reference-transaction", f"if [ $1 = {stage} ] && grep -q refs/heads/main; then {held.hold}; fi"
        )
    elif stage != "check":
        daemon.repository.hook(stage, held.hold)
    daemon.act(task["id"], "merge")
    held.reached()
    daemon.crash_and_restart()
    held.open()
    task = daemon.wait(task["id"])
    assert daemon.repository.git("log", "--format=%s", "main").split("\n") == [
        "A task",
        "Theirs",
        "Change files",
    ]
    assert (task["state"], task["merged"]["sha"]) == ("done", daemon.repository.git("rev-parse", "main"))
    assert daemon.repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("method", METHODS)
def test_a_landing_that_a_killed_daemons_git_finishes_during_the_next_attempt_is_recorded(
    daemon, latch, method
):
    landing, next_attempt = latch(), latch()
    task = daemon.run(writes("new"))
    repository = daemon.repository
    repository.hook(
        "reference-transaction", f"if [ $1 = prepared ] && grep -q refs/heads/main; then {landing.hold}; fi"
    )
    daemon.act(task["id"], "merge", method=method)
    landing.reached()
    daemon.kill()
    repository.hook("post-index-change", next_attempt.hold)
    os.utime(Path(task["worktree_path"], "new"), (1, 1))  # So that git writes the index.
    before = repository.git("rev-parse", "main")
    daemon.start()
    next_attempt.reached()
    landing.open()
    eventually(lambda: repository.git("rev-parse", "main") != before)
    landed = repository.git("rev-parse", "main")
    next_attempt.open()
    task = daemon.wait(task["id"])
    assert (task["state"], task["merged"]["sha"], repository.git("rev-parse", "main")) == (
        "done",
        landed,
        landed,
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_receipts_revert_command_restores_the_earlier_tree(daemon, method):
    task = daemon.run(writes("one"), step("commit", "save"), command("more", "rm README; touch two"))
    daemon.repository.commit({"theirs": ""})
    earlier = daemon.repository.git("rev-parse", "main^{tree}")
    task = daemon.after(task, "merge", method=method, message="Land {{ it }}")
    made = daemon.get(f"/tasks/{task['id']}/receipt")
    assert (made["end_tree"], made["merged"]["method"]) == (
        daemon.repository.git("rev-parse", "main^{tree}"),
        method,
    )
    assert "with no check to run" in made["text"]
    assert daemon.repository.git("log", "-1", "--format=%s") == "Land {{ it }}"
    assert "+work" in daemon.cli("task", "diff", task["id"]).stdout
    for setting in IDENTITY[1::2]:
        daemon.repository.git("config", *setting.split("="))
    subprocess.run(
        made["revert"]["command"], shell=True, cwd=daemon.repository.path, env=daemon.env, check=True
    )
    assert daemon.repository.git("rev-parse", "main^{tree}") == earlier


def test_the_steps_check_comes_first_then_the_projects_then_all_that_the_task_and_its_lanes_ran(daemon):
    spread = step("fan_out", "spread", lanes=[lane("a", writes("a$VINCENT_TASK_ID", check="echo lane"))])
    work = [command("one", "true", check="echo {{ task.title }} | grep task"), spread]
    assert [it for it, _ in checks_run(daemon, daemon.run(*work, step("merge", "land")))][1] == "echo lane"
    assert len(checks_run(daemon, {"id": 1})) == 3
    daemon.repository.write({".vincent/project.yaml": "check: echo project"})
    assert checks_run(daemon, daemon.run(*work, step("merge", "land")))[1:] == [("echo project", "passed")]
    assert checks_run(daemon, daemon.run(*work, step("merge", "land", check="echo own")))[1:] == [
        ("echo own", "passed")
    ]


def test_what_a_check_rewrites_is_checked_again_and_what_it_leaves_behind_does_not_land(daemon):
    task = daemon.run(writes("new"), step("merge", "land", check="echo tidy > new; touch cache"))
    assert (daemon.repository.git("show", "main:new"), len(checks_run(daemon, task))) == ("tidy", 2)
    task = daemon.run(writes("other"), step("merge", "land", check="touch report"))
    assert ("report" in main_files(daemon), daemon.act(task["id"], "archive")["state"]) == (False, "archived")
    task = daemon.run(writes("third"), step("merge", "land", check="echo again >> README"))
    assert ("changes tracked files" in task["block_message"], "third" in main_files(daemon)) == (True, False)


def test_what_a_failed_check_leaves_behind_does_not_land_after_a_retry(daemon):
    check = 'touch report; echo "not yet"; test -e "$HOME/ready"'
    task = daemon.run(writes("new"), step("merge", "land", check=check))
    assert (task["block_reason"], task["steps"][-1]["result_summary"]) == ("check_failed", "not yet")
    (daemon.home / "ready").touch()
    assert daemon.after(task, "retry")["merged"]
    assert "report" not in main_files(daemon)


def test_what_a_check_leaves_behind_when_the_daemon_stops_does_not_land(daemon, latch):
    held = latch()
    task_id = daemon.create(writes("new"), step("merge", "land", check=f"touch report; {held.hold}"))
    held.reached()
    daemon.stop()
    held.open()
    assert daemon.start().wait(task_id)["merged"]
    assert "report" not in main_files(daemon)


def test_a_conflict_is_left_for_a_repair_that_only_edits(daemon):
    daemon.script_agent("echo both > README")
    first, second = (daemon.run(writes("README", text)) for text in ("one", "two"))
    assert daemon.get("/tasks/1/merge")["same_paths"] == [
        {"task_id": 2, "title": "A task", "paths": ["README"]}
    ]
    assert "task 2 in README" in daemon.cli("task", "preview", 1).stdout
    done = daemon.cli("task", "merge", first["id"], second["id"])
    assert (done.returncode, "conflicts in README" in done.stdout) == (3, True)
    assert "<<<<<<<" in Path(second["worktree_path"], "README").read_text()
    daemon.after(second, "repair", prompt="Resolve it")
    assert (daemon.after(second, "retry")["state"], daemon.repository.git("show", "main:README")) == (
        "done",
        "both",
    )


def test_work_on_top_of_what_was_squashed_lands_without_a_false_conflict(daemon):
    below = daemon.run(writes("README", "one"))
    above = daemon.run(writes("README", "two"), after=[below["id"]], stack=True)
    daemon.repository.commit({"theirs": ""})
    daemon.after(below, "merge")
    assert daemon.after(above, "merge")["state"] == "done"
    daemon.after(above, "follow_up", run="echo three > README")
    landed = daemon.after(above, "merge")["merged"]
    again = daemon.after(above, "merge")
    assert (rows(again, "result_summary")[-1][2].startswith("nothing to merge"), again["merged"]) == (
        True,
        landed,
    )
    assert (daemon.repository.git("show", "main:README"), main_files(daemon)) == (
        "three",
        ["README", "theirs"],
    )


def test_a_task_with_no_local_branch_for_a_base_cannot_merge(daemon):
    daemon.repository.git("tag", "v1")
    task = daemon.run(writes("new"), base_branch="v1")
    for method in ("GET", "POST"):
        assert daemon.request(method, f"/tasks/{task['id']}/merge").error["details"] == {
            "reason": "no_merge_target"
        }
    assert (
        daemon.request("POST", "/tasks", daemon.draft(step("merge", "land"), base_branch="v1")).status == 400
    )


def test_a_file_that_appears_during_a_check_is_named_and_checked_before_it_lands(daemon):
    task = daemon.run(writes("new", check="test ! -e late && touch late"))
    assert daemon.get("/tasks/1/receipt")["added_during_check"] == ["late"]
    assert daemon.after(task, "merge")["block_reason"] == "check_failed"


def test_a_fork_and_a_stacked_task_must_pass_the_checks_of_the_work_that_they_carry(daemon):
    daemon.script_agent("echo bad > file")
    source = daemon.run(writes("file", "ok", check="grep ok file"), agent("spoil", "Go"))
    fork = daemon.wait(daemon.act(source["id"], "fork")["id"])
    stacked = daemon.run(writes("other"), after=[source["id"]], stack=True)
    assert [daemon.after(it, "merge")["block_reason"] for it in (fork, stacked)] == ["check_failed"] * 2


def test_new_work_lands_even_if_a_person_has_landed_the_old_by_hand(daemon):
    task = daemon.run(writes("new"))
    daemon.repository.write({"new": "in the way"})
    assert daemon.after(task, "merge", method="ff_only")["block_reason"] == "base_dirty"
    (daemon.repository.path / "new").unlink()
    daemon.repository.git("merge", "-q", task["branch_name"])
    daemon.act(task["id"], "skip")
    Path(task["worktree_path"], "later").touch()
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "later", "new"]


def test_merging_again_after_a_revert_says_so_and_keeps_the_work(daemon):
    task = daemon.after(daemon.run(writes("new")), "merge")
    daemon.repository.git("revert", "--no-edit", "main")
    assert "revert the revert" in daemon.after(task, "merge")["steps"][-1]["result_summary"]
    assert Path(task["worktree_path"], "new").exists()
