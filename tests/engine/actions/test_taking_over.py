"""Stopping an agent, working by hand, checking, and giving the task back. No state is a dead end."""

import pytest

from tests.support import claude, scripted
from tests.support.landing import checks_run, commit_project_file, main_files, worktree
from tests.support.steps import agent, command, gate, lane, rows, step
from tests.support.terminal import Terminal
from tests.support.waiting import alive

COMMIT, MERGE = step("commit", "save"), step("merge", "land")
WORK = agent("work", "echo one > work", check="test ! -e broken")


@pytest.fixture
def daemon(site):
    return scripted.install(site).start()


@pytest.fixture
def held(latch):
    return latch()


def stopped(daemon, held, *later, check="test -e mine"):
    task_id = daemon.create(agent("work", f"touch half; {held.hold}", check=check), *later)
    held.reached()
    return daemon.act(task_id, "pause", now=True)


def test_pausing_now_ends_the_attempt_and_uses_no_retry(daemon, held):
    task = stopped(daemon, held, check="true")
    assert task["state"] == "paused"
    assert not alive(held.reached())
    held.open()
    task = daemon.after(task, "resume")
    assert rows(task, "failure_reason") == [("work", "interrupted", "paused"), ("work", "succeeded", None)]


def test_the_agent_is_told_which_files_the_person_changed_and_their_note(daemon, held):
    task = stopped(daemon, held)
    (worktree(task) / "mine").touch()
    held.open()
    assert daemon.act(task["id"], "resume", note="Use my helper")["changed_files"] == ["mine"]
    assert daemon.wait(task["id"])["state"] == "done"
    assert "Use my helper\n\nI have changed these files myself: mine." in scripted.prompts(daemon)[1]


def test_a_step_that_was_finished_by_hand_only_runs_its_check_and_can_merge(daemon, held):
    task = stopped(daemon, held, agent("later", "touch later"), MERGE)
    (worktree(task) / "mine").touch()
    task = daemon.after(task, "resume", done=True)
    assert rows(task, "agent")[1:3] == [("work", "succeeded", None), ("later", "succeeded", "fake")]
    assert main_files(daemon) == ["README", "half", "later", "mine"]


def test_a_red_check_after_done_blocks_and_starts_no_agent(daemon, held):
    task = daemon.after(stopped(daemon, held), "resume", done=True)
    assert task["block_reason"] == "check_failed"
    assert len(scripted.prompts(daemon)) == 1
    (worktree(task) / "mine").touch()
    assert daemon.after(task, "retry", done=True)["state"] == "done"
    assert len(scripted.prompts(daemon)) == 1


def test_done_covers_one_pass_of_a_loop_and_not_the_next(daemon, held):
    body = agent(
        "work",
        f"[ $VINCENT_LOOP_INDEX = 2 ] || {{ {held.hold}; }}; touch pass-$VINCENT_LOOP_INDEX",
    )
    task_id = daemon.create(step("loop", "twice", count=2, steps=[body]))
    held.reached()
    task = daemon.after(daemon.act(task_id, "pause", now=True), "resume", done=True)
    assert [it.name for it in worktree(task).glob("pass-*")] == ["pass-2"]


def test_done_never_stands_for_a_step_after_the_setup_or_for_a_gate(daemon, held):
    commit_project_file(daemon, setup=held.hold)
    task_id = daemon.create(WORK, gate())
    held.reached()
    daemon.act(task_id, "pause", now=True)
    held.open()
    task = daemon.after({"id": task_id}, "resume", done=True)
    assert (worktree(task) / "work").exists()
    task = daemon.after(daemon.after(daemon.after(task, "cancel"), "reopen"), "resume", done=True)
    assert task["state"] == "awaiting_gate"


def test_a_revision_can_be_finished_by_hand(daemon, held):
    task = daemon.run(WORK, COMMIT)
    daemon.act(task["id"], "revise", text=held.hold)
    held.reached()
    daemon.act(task["id"], "pause", now=True)
    (worktree(task) / "mine").touch()
    task = daemon.after(task, "resume", done=True)
    assert task["verification"] == "passed"
    assert "pending_steers" not in task
    assert daemon.repository.git("ls-tree", "--name-only", task["branch_name"], "mine") == "mine"


def test_an_agent_that_waits_for_an_answer_can_be_paused(site):
    claude.install(
        site, claude.HEAR, claude.say(claude.init(), claude.question("Which?", "a", "b")), claude.HEAR
    )
    task = site.start().run(agent("work", "Ask"))
    assert site.act(task["id"], "pause", now=True)["state"] == "paused"


def test_a_conflict_is_resolved_by_hand_without_git(daemon):
    task = daemon.run(agent("work", "echo ours > README"), COMMIT)
    daemon.repository.commit({"README": "theirs\n"})
    task = daemon.after(task, "merge")
    assert daemon.after(task, "retry")["block_reason"] == "merge_conflict"
    (worktree(task) / "README").write_text("both\n")
    assert daemon.after(task, "retry")["outcome"] == "merged"
    assert daemon.repository.git("show", "main:README") == "both"


def test_the_shell_pauses_the_task_has_its_variables_and_offers_the_way_back(daemon, held):
    task_id = daemon.create(agent("work", held.hold, check='test "$(cat mine)" = $VINCENT_TASK_ID'), COMMIT)
    held.reached()
    terminal = Terminal(daemon, "task", "shell", task_id, SHELL="/bin/sh").expect("is paused")
    terminal.type("echo $VINCENT_TASK_ID > mine; exit")
    terminal.expect("[r]esume, [d]one, [l]eave?").type("d")
    assert terminal.expect("You changed mine.").finish() == 0
    assert daemon.wait(task_id)["verification"] == "passed"


def test_work_in_the_shell_takes_the_tick_from_a_done_task(daemon):
    task = daemon.run(WORK, COMMIT)
    done = daemon.cli("task", "shell", task["id"], input="touch mine", SHELL="/bin/sh")
    assert f"vincent task check {task['id']}" in done.stderr
    assert daemon.task(task["id"])["verification"] == "unverified"


def test_attach_opens_the_agents_cli_on_its_conversation(site):
    interactive = 'case "$*" in -p*) ;; *) pwd > "$HOME/opened"; exit;; esac'
    claude.install(site, interactive, claude.HEAR, claude.say(claude.init("s7"), claude.result()))
    task = site.start().run(agent("work", "Do it"))
    assert site.cli("task", "attach", task["id"]).returncode == 0
    assert claude.option(site, "resume") == [None, "s7"]
    assert (site.home / "opened").read_text().strip() == task["worktree_path"]


def test_attach_to_an_agent_without_a_conversation_stops_nothing_and_names_the_shell(daemon, held):
    task_id = daemon.create(agent("work", held.hold))
    held.reached()
    assert f"vincent task shell {task_id}" in daemon.cli("task", "attach", task_id).stderr
    assert daemon.task(task_id)["state"] == "running"


AT_REST = {
    "done": lambda daemon: daemon.run(WORK),
    "awaiting_gate": lambda daemon: daemon.run(WORK, gate()),
    "blocked": lambda daemon: daemon.run(WORK, command("fail", "false")),
    "aborted": lambda daemon: daemon.after(
        daemon.run(WORK, gate(), command("never", "touch never")), "cancel"
    ),
    "paused": lambda daemon: daemon.after(daemon.after(daemon.run(WORK, gate()), "cancel"), "reopen"),
}


@pytest.mark.parametrize("state", AT_REST)
def test_a_check_judges_the_files_as_they_are_and_leaves_the_state(daemon, state):
    before = AT_REST[state](daemon)
    (worktree(before) / "broken").touch()
    assert daemon.cli("task", "check", before["id"]).returncode == 1
    assert daemon.wait(before["id"])["verification"] == "failed"
    (worktree(before) / "broken").rename(worktree(before) / "mended")
    assert daemon.cli("task", "check", before["id"]).returncode == 0
    task = daemon.wait(before["id"])
    assert task["verification"] == "passed"
    assert task["state"] == state
    assert task["block_message"] == before["block_message"]
    assert sorted(it.name for it in worktree(task).iterdir()) == [".git", "README", "mended", "work"]


def test_a_follow_up_that_ends_unchecked_names_the_check_which_runs_the_projects(daemon):
    task = daemon.run(agent("work", "true"))
    assert "project.yaml" in daemon.cli("task", "check", task["id"]).stderr
    commit_project_file(daemon, check="touch cache; test -e more")
    daemon.act(task["id"], "follow_up", prompt="touch more")
    assert f"vincent task check {task['id']}" in daemon.cli("task", "wait", task["id"]).stdout
    assert daemon.after(task, "check")["verification"] == "passed"
    assert not (worktree(task) / "cache").exists()


def test_a_check_that_is_killed_or_cancelled_leaves_a_done_task_done(daemon, held):
    task = daemon.run(WORK)
    commit_project_file(daemon, check=held.hold)
    daemon.act(task["id"], "check")
    held.reached()
    daemon.crash_and_restart()
    held.reached(2)
    assert daemon.act(task["id"], "cancel")["state"] == "done"


def test_changes_that_are_asked_for_during_a_check_are_made_after_it(daemon, held):
    task = daemon.run(WORK)
    commit_project_file(daemon, check=held.hold)
    daemon.act(task["id"], "check")
    held.reached()
    daemon.act(task["id"], "revise", text="touch more")
    held.open()
    assert (worktree(daemon.wait(task["id"])) / "more").exists()


def test_a_cancelled_task_is_reopened_at_its_step_and_merges(daemon, held):
    task = daemon.after(stopped(daemon, held, COMMIT), "cancel")
    assert f"vincent task reopen {task['id']}" in daemon.cli("task", "merge", task["id"]).stderr
    task = daemon.after(task, "reopen")
    assert (task["state"], task["step_name"]) == ("paused", "work")
    (worktree(task) / "mine").touch()
    daemon.after(daemon.after(task, "resume", done=True), "merge")
    assert main_files(daemon) == ["README", "half", "mine"]
    assert checks_run(daemon, task)[-1] == ("test -e mine", "passed")


def test_lanes_that_were_cancelled_with_their_task_go_on_with_it(daemon, held):
    task_id = daemon.create(
        step("fan_out", "all", lanes=[lane("one", command("work", f"echo try >> tries; {held.hold}"))])
    )
    held.reached()
    daemon.after(daemon.after({"id": task_id}, "cancel"), "reopen")
    held.open()
    daemon.act(task_id, "resume")
    assert (worktree(daemon.wait(task_id, "done")) / "tries").read_text() == "try\ntry\n"


def test_a_reopened_task_waits_for_its_dependency_again(daemon):
    first = daemon.run(gate())
    task = daemon.after({"id": daemon.create(WORK, after=[first["id"]])}, "cancel")
    daemon.after(task, "reopen")
    assert daemon.act(task["id"], "resume")["queued_reason"] == "dependency"


@pytest.mark.parametrize(
    "steps", [(WORK,), (WORK, COMMIT), (WORK, MERGE), (command("nothing", "true"),)], ids=len
)
def test_an_archived_task_gets_back_its_files_and_its_state(daemon, steps):
    before = daemon.run(*steps)
    files = sorted(it.name for it in worktree(before).iterdir())
    daemon.act(before["id"], "archive", force=True, delete_branch=True)
    task = daemon.act(before["id"], "reopen")
    assert sorted(it.name for it in worktree(task).iterdir()) == files
    kept = ("state", "outcome", "verification", "finished_at", "archived_at")
    assert {key: task[key] for key in kept} == {key: before[key] for key in kept}
    daemon.after(daemon.after(task, "revise", text="touch more"), "merge")
    assert set(main_files(daemon)) == {*files, "more"} - {".git"}


def test_reopening_is_refused_while_its_branch_is_checked_out_elsewhere(daemon):
    task = daemon.run(WORK, COMMIT)
    daemon.act(task["id"], "archive")
    daemon.repository.git("switch", "-q", task["branch_name"])
    assert daemon.request("POST", f"/tasks/{task['id']}/reopen").status == 409
    assert daemon.task(task["id"])["state"] == "archived"
    daemon.repository.git("switch", "-q", "main")
    assert (worktree(daemon.act(task["id"], "reopen")) / "work").exists()


@pytest.mark.parametrize("state", AT_REST)
def test_every_refusal_of_an_action_names_a_command(daemon, state):
    task = AT_REST[state](daemon)
    unfit = {"approve", "steer", "resume", "retry", "merge", "reopen", "archive", "pause"} - {
        *task["available_actions"]
    }
    for action in unfit:
        assert (
            f" {task['id']}"
            in daemon.request("POST", f"/tasks/{task['id']}/{action}")
            .error["message"]
            .partition("`vincent task ")[2]
        )


@pytest.mark.parametrize("action", ["approve", "resume"])
def test_an_edit_by_hand_must_pass_the_tasks_own_check_beside_the_projects(daemon, held, action):
    commit_project_file(daemon, check="true")
    work = agent("work", "touch work", check="test ! -e broken")
    wait = gate() if action == "approve" else command("slow", held.hold)
    task_id = daemon.create(work, wait, step("commit", "save"), step("merge", "land"))
    if action == "resume":
        held.reached()
        daemon.act(task_id, "pause", now=True)
        held.open()
    task = daemon.wait(task_id, "awaiting_gate", "paused")
    (worktree(task) / "broken").touch()
    assert daemon.after(task, action)["block_reason"] == "check_failed"


def test_finishing_a_revision_by_hand_keeps_the_note_for_the_next_agent(daemon, held):
    task = daemon.run(agent("work", "touch work"))
    daemon.act(task["id"], "revise", text=held.hold)
    held.reached()
    daemon.act(task["id"], "pause", now=True)
    assert daemon.after(task, "resume", done=True, note="Mind this")["pending_steers"] == ["Mind this"]


def test_done_stands_for_the_agent_of_a_group_and_not_for_the_tests_beside_it(daemon, held, latch):
    tests = latch()
    members = [agent("work", held.hold), command("tests", f"{tests.hold}; false")]
    task_id = daemon.create(step("parallel", "both", steps=members))
    held.reached()
    tests.reached()
    daemon.act(task_id, "pause", now=True)
    tests.open()
    assert daemon.act(task_id, "resume", done=True)["done_by_hand"] == ["work"]
    assert daemon.wait(task_id)["state"] == "blocked"


def test_a_note_that_resumes_a_check_reaches_an_agent(daemon, held):
    task = daemon.run(agent("work", "touch work"))
    commit_project_file(daemon, check=held.hold)
    daemon.act(task["id"], "check")
    held.reached()
    daemon.act(task["id"], "pause", now=True)
    held.open()
    assert (worktree(daemon.after(task, "resume", note="touch noted")) / "noted").exists()
