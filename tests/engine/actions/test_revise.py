"""Asking for changes works in every state, and the words are never dropped in silence."""

import pytest

from tests.support import claude, scripted
from tests.support.landing import checks_run, commit_project_file, main_files, receipt, worktree
from tests.support.steps import agent, command, gate, lane, rows, step

COMMIT, MERGE = step("commit", "save"), step("merge", "land")
WORK = agent("work", "echo one > work", check="test ! -e broken")


@pytest.fixture
def daemon(site):
    return scripted.install(site).start()


def committed(daemon, task):
    return daemon.repository.git("ls-tree", "-r", "--name-only", task["branch_name"]).split()


def test_a_done_task_is_changed_checked_and_committed(daemon):
    task = daemon.after(daemon.run(WORK, COMMIT), "revise", text="echo two > more")
    assert task["state"] == "done"
    assert task["verification"] == "passed"
    assert "more" in committed(daemon, task)
    assert "pending_steers" not in task


def test_work_stays_uncommitted_if_the_workflow_does_not_commit(daemon):
    task = daemon.after(daemon.run(WORK), "revise", text="echo two > more")
    assert committed(daemon, task) == ["README"]
    assert (worktree(task) / "more").exists()


def test_a_red_check_goes_back_to_the_agent_with_its_output(daemon):
    task = daemon.run(agent("work", "true", check="test ! -e broken || { echo it broke; false; }"), COMMIT)
    task = daemon.after(task, "revise", text="if [ -e broken ]; then mv broken mended; else touch broken; fi")
    assert rows(task)[2:] == [("follow_up", "failed"), ("follow_up", "succeeded")]
    assert "it broke" in scripted.prompts(daemon)[-1]
    assert committed(daemon, task) == ["README", "mended"]


def test_checks_that_stay_red_block_and_nothing_is_committed(daemon):
    task = daemon.after(daemon.run(WORK, COMMIT), "revise", text="touch broken")
    assert task["block_reason"] == "check_failed"
    assert rows(task)[2:] == [("follow_up", "failed")] * 3
    assert "broken" not in committed(daemon, task)
    assert f"vincent task skip {task['id']}" in task["block_message"]


def test_skipping_a_revision_at_a_gate_does_not_pass_the_gate(daemon):
    task = daemon.after(daemon.run(WORK, gate(), MERGE), "revise", text="touch broken")
    assert "touch broken" in daemon.act(task["id"], "skip")["warnings"][0]
    assert daemon.wait(task["id"])["state"] == "awaiting_gate"


def test_a_merge_warns_of_a_request_that_was_given_up(daemon):
    task = daemon.after(daemon.run(WORK, COMMIT), "revise", text="exit 1")
    assert daemon.after(task, "skip")["state"] == "done"
    assert daemon.act(task["id"], "merge")["warnings"] == ["no agent has acted on this message: exit 1"]


def test_at_a_gate_the_task_comes_back_to_that_gate_and_commits_no_sooner(daemon):
    before = daemon.run(WORK, gate(), COMMIT)
    task = daemon.after(before, "revise", text="echo two > more")
    assert task["state"] == "awaiting_gate"
    assert task["run_id"] != before["run_id"]
    assert committed(daemon, task) == ["README"]
    assert "more" in committed(daemon, daemon.after(task, "approve"))


@pytest.mark.parametrize(("later", "state"), [((), "done"), ((gate(),), "awaiting_gate"), ((MERGE,), "done")])
def test_three_requests_to_a_running_task_all_reach_an_agent_before_it_stops(daemon, latch, later, state):
    held = latch()
    task_id = daemon.create(WORK, COMMIT, command("slow", held.hold), *later)
    held.reached()
    for text in ("touch more", "# second", "# third"):
        assert daemon.act(task_id, "revise", text=text)["delivery"] == "next_attempt"
    held.open()
    task = daemon.wait(task_id)
    assert task["state"] == state
    assert scripted.prompts(daemon)[1].startswith("touch more\n\n# second\n\n# third")
    assert "more" in committed(daemon, task)
    assert ("more" in main_files(daemon)) is (MERGE in later)


def test_words_that_come_during_the_checks_of_a_merge_are_acted_on_before_it_lands(daemon, latch):
    held = latch()
    task = daemon.run(WORK, COMMIT)
    commit_project_file(daemon, check=held.hold)
    daemon.act(task["id"], "merge")
    held.reached()
    daemon.act(task["id"], "revise", text="touch more")
    held.open()
    assert daemon.wait(task["id"])["outcome"] == "merged"
    assert "more" in main_files(daemon)
    assert len([it for it in daemon.history() if it["type"] == "task.merged"]) == 1


def test_a_later_agent_step_that_hears_the_words_makes_another_run_needless(daemon):
    task = daemon.run(WORK, paused=True)
    assert daemon.act(task["id"], "revise", text="and be brief")["state"] == "paused"
    assert rows(daemon.after(task, "resume")) == [("work", "succeeded")]
    assert "and be brief" in scripted.prompts(daemon)[0]


def test_a_step_that_only_reads_does_not_use_up_a_request_for_changes(daemon, latch):
    held = latch()
    task_id = daemon.create(WORK, command("slow", held.hold), agent("sum-up", "echo fine", read_only=True))
    held.reached()
    daemon.act(task_id, "revise", text="touch more")
    held.open()
    assert (worktree(daemon.wait(task_id)) / "more").exists()


def test_a_task_that_waits_for_its_lanes_is_revised_after_the_join(daemon):
    task_id = daemon.create(step("fan_out", "all", lanes=[lane("one", WORK, gate())]))
    daemon.until(task_id, lambda task: task.get("children", {}).get("awaiting_gate"))
    daemon.act(task_id, "revise", text="cp work copy")
    daemon.act(task_id + 1, "approve")
    assert (worktree(daemon.wait(task_id, "done")) / "copy").read_text() == "one\n"
    refusal = daemon.request("POST", f"/tasks/{task_id + 1}/revise", {"text": "more"}).error
    assert f"vincent task revise {task_id} " in refusal["message"]


def test_a_step_that_failed_its_check_is_not_run_again_once_a_revision_has_mended_it(daemon):
    task = daemon.run(agent("work", "touch broken", check="test ! -e broken"), COMMIT)
    task = daemon.after(task, "revise", text="mv broken mended")
    assert task["state"] == "done"
    assert "blocked with check_failed" in scripted.prompts(daemon)[1]
    assert len(scripted.prompts(daemon)) == 2
    assert committed(daemon, task) == ["README", "mended"]


def test_an_agent_that_failed_runs_again_after_the_revision(daemon):
    task = daemon.run(agent("work", "test -e tool && touch work"))
    task = daemon.after(task, "revise", text="touch tool")
    assert rows(task) == [("work", "failed"), ("__repair", "succeeded"), ("work", "succeeded")]
    assert (worktree(task) / "work").exists()


def test_a_conflict_names_revise_which_resolves_it_and_lands(daemon):
    task = daemon.run(agent("work", "echo ours > README", check="true"), COMMIT)
    daemon.repository.commit({"README": "theirs\n"})
    task = daemon.after(task, "merge")
    assert f"vincent task revise {task['id']}" in task["block_message"]
    task = daemon.after(task, "revise", text="echo both > README")
    assert task["outcome"] == "merged"
    assert daemon.repository.git("show", "main:README") == "both"


def test_a_failed_setup_is_mended_and_run_again(daemon):
    commit_project_file(daemon, setup="test -e needed")
    task = daemon.after(daemon.run(WORK), "revise", text="touch needed")
    assert [it for it, _ in rows(task)] == ["__setup", "__repair", "__setup", "work"]


def test_an_aborted_task_is_revised_and_stays_aborted(daemon):
    task = daemon.after(daemon.after(daemon.run(WORK, gate(), COMMIT), "cancel"), "revise", text="touch more")
    assert task["state"] == "aborted"
    assert "more" in committed(daemon, task)


def test_the_projects_check_runs_too_unless_agents_are_still_to_work(daemon):
    commit_project_file(daemon, check="test -e later")
    task = daemon.after(daemon.run(WORK, gate(), agent("rest", "touch later")), "revise", text="true")
    assert ("test -e later", "failed") not in checks_run(daemon, task)
    task = daemon.after(daemon.after(task, "approve"), "revise", text="true")
    assert checks_run(daemon, task)[-1] == ("test -e later", "passed")


def test_a_kill_during_a_revision_loses_neither_the_words_nor_the_check(daemon, latch):
    held = latch()
    task = daemon.run(WORK, COMMIT)
    daemon.act(task["id"], "revise", text=f"{held.hold}; touch more")
    held.reached()
    daemon.crash_and_restart()
    held.reached(2)
    held.open()
    task = daemon.wait(task["id"])
    assert "more" in committed(daemon, task)
    assert receipt(daemon, task)["verification"] == "passed"


def test_it_goes_to_the_agent_that_did_the_work_in_its_conversation_and_its_mode(site):
    claude.install(site, claude.HEAR, claude.say(claude.init("s7"), claude.result()))
    task = site.start().run(agent("work", "Do it", model="opus", permission_mode="restricted"))
    site.script_agent("exit 1", "other")
    site.configure(default_agent="other")
    assert site.after(task, "revise", text="Rename it")["state"] == "done"
    assert claude.option(site, "resume") == [None, "s7"]
    assert claude.option(site, "model") == ["opus", "opus"]
    assert "--dangerously" not in (site.home / "arguments").read_text()


def test_an_agent_that_cannot_resume_is_told_the_task_and_what_it_last_said(daemon):
    daemon.after(daemon.run(agent("work", "echo I chose tabs"), title="Indent it"), "revise", text="true")
    assert all(it in scripted.prompts(daemon)[1] for it in ("Indent it", "I chose tabs"))


def test_a_steer_that_no_agent_heard_is_sent_by_all_open(daemon, latch):
    held = latch()
    task_id = daemon.create(WORK, command("slow", held.hold))
    held.reached()
    daemon.act(task_id, "steer", text="touch more")
    held.open()
    task = daemon.wait(task_id)
    assert f"vincent task revise {task_id} --all" in daemon.cli("task", "wait", task_id).stdout
    assert (worktree(daemon.after(task, "revise", all_open=True)) / "more").exists()


def test_a_request_without_words_or_for_an_archived_task_names_what_to_do(daemon):
    task = daemon.run(WORK, COMMIT)
    path = f"/tasks/{task['id']}/revise"
    assert "vincent finding add" in daemon.request("POST", path, {"all_open": True}).error["message"]
    daemon.act(task["id"], "archive")
    assert f"vincent task reopen {task['id']}" in daemon.request("POST", path, {"text": "x"}).error["message"]


def test_the_diff_since_the_review_leaves_out_what_came_from_the_base(daemon):
    task = daemon.run(WORK, COMMIT)
    assert "vincent task diff" in daemon.cli("task", "diff", task["id"], "--since-review").stderr
    daemon.repository.commit({"theirs": "theirs\n"})
    daemon.after(
        task,
        "revise",
        text="git -c user.name=A -c user.email=a@example.com merge -q main -m in; echo two >> work",
    )
    patch = daemon.cli("task", "diff", task["id"], "--since-review").stdout
    assert [line for line in patch.splitlines() if line[0] in "+-"] == ["--- a/work", "+++ b/work", "+two"]


def test_a_revision_never_stands_for_a_read_only_step_that_has_yet_to_pass(daemon):
    audit = agent("audit", 'test -e "$HOME/prompt-2"', read_only=True, check="false", max_retries=1)
    task = daemon.run(command("edit", "touch new"), audit, COMMIT, step("merge", "land"))
    task = daemon.after(task, "revise", text="Try again")
    assert task["block_reason"] == "check_failed"
    assert "Try again" in scripted.prompts(daemon)[-1]
    assert task["merged"] is None


def test_a_block_after_a_read_only_step_is_mended_by_an_agent_that_may_write(daemon):
    task = daemon.run(agent("look", "true", read_only=True), command("build", "test -e tool"))
    assert daemon.after(task, "revise", text="touch tool")["state"] == "done"


def test_a_cancel_gives_up_the_request_and_the_next_follow_up_runs_as_asked(daemon, latch):
    held, task = latch(), daemon.run(WORK, COMMIT)
    daemon.act(task["id"], "revise", text=f"{held.hold}; touch regret")
    held.reached()
    assert "this request is given up" in daemon.act(task["id"], "cancel")["warnings"][0]
    held.open()
    task = daemon.after(task, "follow_up", run="touch ran")
    assert (worktree(task) / "ran").exists()
    assert not (worktree(task) / "regret").exists()


def test_a_step_without_a_check_that_makes_the_changes_is_held_to_the_tasks_checks(daemon, latch):
    held, task = latch(), daemon.run(WORK, COMMIT)
    daemon.act(task["id"], "follow_up", prompt=f"{held.hold}; touch broken")
    held.reached()
    daemon.act(task["id"], "pause", now=True)
    held.open()
    daemon.act(task["id"], "revise", text="And this")
    assert daemon.after(task, "resume")["block_reason"] == "check_failed"
