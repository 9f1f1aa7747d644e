"""The merge queue: its order, its overlapping checks, and the agent's mending of what fails in it."""

import re
import shlex

import pytest

from tests.support.landing import commit_project_file, main_files, worktree, writes
from tests.support.steps import agent, command, step
from tests.support.waiting import eventually

LOG_FILES = "echo $VINCENT_TASK_ID $(ls) >> ~/checked"
RESOLVE = "sed -i.old '/^[<=>]\\{7\\}/d' CHANGES; rm CHANGES.old"


@pytest.fixture
def daemon(site):
    site.configure(max_parallel_tasks=6)
    return site.start()


def done(daemon, *names):
    return [daemon.run(writes(name), title=name) for name in names]


def merge_all(daemon, tasks, **body):
    for task in tasks:
        daemon.act(task["id"], "merge", **body)


def entries(daemon):
    return [(it["task_id"], it["state"]) for it in daemon.get("/projects/1/merge_queue")["entries"]]


def landed(daemon):
    return daemon.repository.git("log", "--reverse", "--format=%s", "main").split("\n")


def checked(daemon):
    return sorted((daemon.home / "checked").read_text().replace(" README", "").splitlines())


def test_each_is_checked_once_on_top_of_those_ahead_all_at_once_and_they_land_in_order(daemon, latch):
    commit_project_file(daemon, check=f"{LOG_FILES}; {(held := latch()).hold}")
    a, b, c = done(daemon, "a", "b", "c")
    merge_all(daemon, [c, a, b])
    held.reached(3)
    assert entries(daemon) == [(3, "merging"), (1, "checking"), (2, "checking")]
    assert "checking" in daemon.cli("queue").stdout
    assert "c" not in daemon.repository.git("ls-tree", "--name-only", a["branch_name"]).split()
    held.open()
    assert [daemon.wait(it)["verification"] for it in (1, 2, 3)] == ["passed"] * 3
    assert (landed(daemon)[-3:], checked(daemon)) == (["c", "a", "b"], ["1 a c", "2 a b c", "3 c"])
    assert entries(daemon) == []


def test_one_beyond_the_window_waits_without_a_slot_and_a_crash_keeps_the_order(site, latch):
    site.configure(merge_queue={"window": 1}, max_parallel_tasks=2)
    commit_project_file(daemon := site.start(), check=(held := latch()).hold)
    merge_all(daemon, reversed(done(daemon, "a", "b", "c")))
    held.reached()
    assert [daemon.task(it)["queued_reason"] for it in (1, 2)] == ["merge_queue"] * 2
    assert daemon.run(writes("other"))["state"] == "done"
    daemon.crash_and_restart()
    held.open()
    daemon.wait(1)
    assert landed(daemon)[-3:] == ["c", "b", "a"]


@pytest.mark.parametrize("end", ["fails", "is cancelled", "is paused"])
def test_those_behind_one_that_leaves_are_checked_again_without_it_and_are_not_blamed(daemon, latch, end):
    commit_project_file(daemon, check=f"{LOG_FILES}; test ! -e bad || {{ {(held := latch()).hold}; false; }}")
    merge_all(daemon, done(daemon, "bad", "b", "c"))
    held.reached(3)
    if end == "fails":
        held.open()
    else:
        daemon.act(
            1,
            *(["cancel"] if end == "is cancelled" else ["pause"]),
            **({"now": True} if "paused" in end else {}),
        )
    after = [daemon.wait(it) for it in (2, 3)]
    assert [it["outcome"] for it in after] == ["merged"] * 2
    assert "bad" not in main_files(daemon)
    assert {"2 b", "3 b c"} <= set(checked(daemon))
    assert not any((worktree(it) / "bad").exists() for it in after)


def test_two_that_only_fail_together_block_the_second(daemon):
    commit_project_file(daemon, check="test ! -e a -o ! -e b")
    merge_all(daemon, done(daemon, "a", "b", "c"))
    assert [daemon.wait(it)["block_reason"] for it in (1, 2, 3)] == [None, "check_failed", None]
    assert main_files(daemon)[-2:] == ["a", "c"]


@pytest.mark.parametrize("end", ["kill", "stop", "cancel"])
def test_an_end_during_a_check_on_top_of_others_gives_the_task_its_own_files_back(daemon, latch, end):
    commit_project_file(daemon, check=(held := latch()).hold)
    a, b = done(daemon, "a", "b")
    merge_all(daemon, [a, b])
    held.reached(2)
    assert (worktree(b) / "a").exists()
    assert "diff --git a/a" not in daemon.cli("task", "diff", 2).stdout
    if end != "cancel":
        getattr(daemon, end)()
        daemon.start()
    daemon.act(2, "cancel")
    eventually(lambda: daemon.task(2)["state"] == "done" and not (worktree(b) / "a").exists())
    eventually(lambda: daemon.repository.git("branch", "--show-current", cwd=worktree(b)) == b["branch_name"])
    held.open()
    daemon.wait(1)
    assert "b" not in main_files(daemon)
    assert daemon.after(b, "merge")["outcome"] == "merged"


def test_a_commit_on_the_base_meanwhile_has_everything_checked_again(daemon, latch):
    commit_project_file(daemon, check=f"{LOG_FILES}; {(held := latch()).hold}")
    merge_all(daemon, done(daemon, "a", "b"))
    held.reached(2)
    daemon.repository.commit({"mine": ""})
    held.open()
    daemon.wait(2)
    assert {"1 a mine", "2 a b mine"} <= set(checked(daemon))


def test_a_stacked_task_lands_after_the_one_below_in_whichever_order_they_are_named(daemon):
    (below,) = done(daemon, "below")
    daemon.run(writes("above"), title="above", after=[below["id"]], stack=True)
    assert daemon.cli("task", "merge", 2, 1).returncode == 0
    assert landed(daemon)[-2:] == ["below", "above"]


def test_a_request_for_changes_takes_a_waiting_task_out_of_line_until_they_are_made(daemon, latch):
    daemon.configure(merge_queue={"window": 1})
    daemon.script_agent("cat >/dev/null; touch revised")
    commit_project_file(daemon, check=f"test -e b || {{ {(held := latch()).hold}; }}")
    merge_all(daemon, done(daemon, "a", "b"))
    held.reached()
    daemon.act(2, "revise", text="More")
    eventually(lambda: (worktree(daemon.task(2)) / "revised").exists())
    held.open()
    assert daemon.wait(2)["outcome"] == "merged"
    assert "revised" in main_files(daemon)


def test_five_tasks_that_each_add_a_changelog_line_all_land(daemon):
    daemon.repository.commit({"CHANGES": "Changes\n"})
    commit_project_file(daemon, check="! grep -q '<<<' CHANGES", merge={"on_failure": "agent"})
    daemon.script_agent(f"cat > ~/prompt-$VINCENT_TASK_ID; {RESOLVE}")
    tasks = [daemon.run(command("add", f"echo line{n} >> CHANGES"), title=f"Add {n}") for n in range(5)]
    assert daemon.cli("task", "merge", *(it["id"] for it in tasks)).returncode == 0
    assert sorted(daemon.repository.git("show", "main:CHANGES").split()) == [
        "Changes",
        *(f"line{n}" for n in range(5)),
    ]
    assert all(it in (daemon.home / "prompt-2").read_text() for it in ("conflicts in CHANGES", "Add 0"))


def test_a_stacked_task_waits_while_the_one_below_is_mended(daemon, latch):
    daemon.script_agent(f"cat >/dev/null; {(held := latch()).hold}; touch fits")
    (below,) = done(daemon, "below")
    above = daemon.run(writes("above"), title="above", after=[1], stack=True)
    commit_project_file(daemon, check="test -e fits")
    merge_all(daemon, [below, above], fix=True)
    held.reached()
    eventually(lambda: entries(daemon) == [(2, "held")])
    held.open()
    daemon.wait(2)
    assert (landed(daemon)[-2:], len(held.arrivals)) == (["below", "above"], 1)


def test_a_red_merge_goes_to_the_agent_with_its_output(daemon):
    daemon.script_agent("cat > ~/prompt; if grep -q clash ~/prompt; then touch fits; else touch mine; fi")
    task = daemon.run(agent("work", "Work"))
    commit_project_file(daemon, check="test -e fits || { echo clash; false; }")
    assert daemon.after(task, "merge", fix=True)["outcome"] == "merged"
    assert "fits" in main_files(daemon)


def test_fix_frees_a_merge_or_a_sync_that_is_blocked_already(daemon):
    daemon.script_agent(f"cat >/dev/null; {RESOLVE}; touch fits")
    daemon.repository.commit({"CHANGES": "Changes\n"})
    merged, synced = (daemon.run(command("add", f"echo {it} >> CHANGES")) for it in ("one", "two"))
    daemon.repository.commit({"CHANGES": "Changes\ntheirs\n"})
    assert daemon.run(writes("a"), step("merge", "land", check="test -e fits"))["state"] == "blocked"
    assert daemon.after({"id": 3}, "merge", fix=True)["outcome"] == "merged"

    assert daemon.after(merged, "merge", message="My words")["block_reason"] == "merge_conflict"
    for body in ({}, {"fix": True, "push": True}):
        assert "Give only --fix" in daemon.request("POST", "/tasks/1/merge", body).error["message"]
    assert daemon.request("POST", "/tasks/1/sync", {"fix": True}).status == 409
    assert daemon.cli("task", "merge", 1, "--fix").returncode == 0
    assert landed(daemon)[-1] == "My words"

    assert daemon.after(synced, "sync")["block_reason"] == "merge_conflict"
    assert daemon.after(synced, "sync", fix=True)["state"] == "done"
    lines = (worktree(synced) / "CHANGES").read_text().split()
    assert sorted(lines) == ["Changes", "one", "theirs", "two"]


@pytest.mark.parametrize(("script", "runs"), [("true", 3), ("exit 1", 2)])
def test_an_agent_that_does_not_mend_it_blocks_the_merge_with_its_cause(daemon, script, runs):
    daemon.script_agent(f"cat >/dev/null; echo >> ~/runs; {script}")
    task = daemon.run(writes("a"), step("merge", "land", check="false", on_failure="agent", max_rounds=3))
    assert (task["block_reason"], len((daemon.home / "runs").read_text())) == ("check_failed", runs)
    assert (entries(daemon), "a" in main_files(daemon)) == ([], False)


def test_a_fix_that_throws_the_tasks_work_away_blocks_and_says_how_to_get_it_back(daemon):
    daemon.script_agent("cat >/dev/null; git reset -q --hard main")
    task = daemon.run(writes("README", "mine"))
    daemon.repository.commit({"README": "theirs\n"})
    task = daemon.after(task, "merge", fix=True, delete_branch=True)
    assert task["state"] == "blocked"
    way_back = re.search(r"dropped all of the task's change, which `git (.*?)`", task["block_message"])[1]
    daemon.repository.git(*shlex.split(way_back))
    assert (worktree(task) / "README").read_text().strip() == "mine"
    assert daemon.after(task, "retry")["state"] == "blocked"


def test_lists_show_a_done_task_that_no_longer_merges_cleanly(daemon):
    daemon.run(writes("README", "mine"))
    daemon.run(writes("other"))
    daemon.repository.commit({"README": "theirs\n"})
    assert [it.get("conflicts") for it in daemon.get("/tasks")] == [None, True]
    assert "done (conflicts)" in daemon.cli("task", "ls").stdout
    assert "vincent task merge 1 --fix" in daemon.cli("inbox").stdout
