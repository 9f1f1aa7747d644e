"""What the command line says is true, and is in the words that its user types."""

import signal

from tests.support.landing import writes
from tests.support.steps import command, gate
from tests.support.terminal import Terminal


def test_a_run_that_returns_at_a_gate_says_that_its_merge_is_dropped(daemon):
    daemon.add_workflow("flow", writes("new"), gate())
    done = daemon.cli("run", "--workflow", "flow", "--merge")
    assert "will not merge task 1" in done.stderr
    assert "`vincent task merge 1`" in done.stderr
    daemon.after(daemon.task(1), "approve")
    assert daemon.cli("task", "merge", 1).returncode == 0


def test_a_run_that_is_interrupted_says_that_its_merge_is_dropped(daemon, latch):
    held = latch()
    daemon.add_workflow("flow", command("wait", f"echo begun; {held.hold}"))
    terminal = Terminal(daemon, "run", "--workflow", "flow", "--merge")
    terminal.expect("begun").process.send_signal(signal.SIGINT)
    assert terminal.finish() == 130
    assert "will not merge task 1" in terminal.text


def test_a_merge_that_has_begun_is_not_called_dropped(daemon):
    daemon.repository.commit({".vincent/project.yaml": "check: 'false'"})
    daemon.add_workflow("flow", writes("new"))
    done = daemon.cli("run", "--workflow", "flow", "--merge")
    assert daemon.task(1)["block_reason"] == "check_failed"
    assert "will not merge" not in done.stderr


def test_a_repository_of_another_user_gets_gits_own_complaint(daemon):
    done = daemon.cli("run", "--command", "true", GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert done.returncode == 1
    assert "safe.directory" in done.stderr


def test_archiving_says_why_a_merged_branch_is_deleted(daemon):
    daemon.after(daemon.run(writes("new")), "merge", method="merge")
    assert "was deleted: it had no commits that main lacks" in daemon.cli("task", "archive", 1).stdout


def test_refusals_name_commands_and_options_as_they_are_typed(daemon):
    daemon.run(writes("new"))
    assert "follow-up" in daemon.cli("task", "retry", 1).stderr
    assert "follow-up" in daemon.cli("task", "show", 1).stdout
    daemon.run(command("bad", "false"))
    assert "cannot follow-up task 2" in daemon.cli("task", "follow-up", 2, "More").stderr
    assert daemon.cli("task", "retry", 2, "--prompt", "x").stderr.startswith("vincent: --prompt: ")


def test_only_spare_text_is_told_to_use_quotes(site):
    assert "3 4; it takes one task at a time" in site.cli("task", "show", 2, 3, 4).stderr
    assert "needs quotes" in site.cli("task", "repair", 2, "mend", "3").stderr


def test_what_a_lane_left_behind_is_named_wherever_its_parents_is(daemon):
    daemon.repository.commit({".gitignore": "*.ign\n"})
    daemon.script_agent("echo half > README; git stash -q; echo x > new; echo data > out.ign")
    ran = daemon.cli("run", "Work", "--check", "true", "--best-of", "2")
    made = daemon.get("/tasks/1/receipt")
    [lane] = made["left_in_lanes"]
    assert lane["task_id"] == made["comparison"]["winner"]
    assert f"-C {daemon.task(1)['worktree_path']} stash apply" in lane["stashes"][0]["command"]
    assert f"in lane `{lane['lane_id']}`, checks can read these ignored files" in made["text"]
    where = f"in lane {lane['lane_id']} (task {lane['task_id']}),"
    for done in (ran, daemon.cli("task", "receipt", 1), daemon.cli("task", "preview", 1)):
        assert f"{where} work is left in git stash" in done.stdout
        assert f"{where} ignored files will not land, and archiving deletes them: out.ign" in done.stdout
