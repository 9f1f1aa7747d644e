"""One way to start: `run` from every client, plans, questions, attachments, and editing before the start."""

import json
import re
from pathlib import Path

import pytest

from tests.support import claude, scripted
from tests.support.landing import checks_run, commit_project_file, main_files, worktree
from tests.support.steps import agent, command, gate, lane, rows, step
from tests.support.terminal import Terminal


@pytest.fixture
def daemon(site):
    return scripted.install(site).start()


def added(daemon, *arguments):
    done = daemon.cli("task", "add", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return daemon.wait(json.loads(done.stdout)["id"])


def test_task_add_takes_the_flags_of_run(daemon):
    added(daemon, "--title", "touch new", "--check", "test -e new", "--merge")
    assert main_files(daemon) == ["README", "new"]
    assert (
        "without a workflow"
        in daemon.cli("task", "add", "--title", "x", "--workflow", "adhoc", "--plan").stderr
    )


def test_run_can_be_a_projects_default_workflow(daemon):
    commit_project_file(daemon, check="test -e new")
    daemon.patch(f"/projects/{daemon.project_id}", default_workflow="run")
    task = daemon.run(title="touch new", description="Please.")
    assert scripted.prompts(daemon) == ["touch new\n\nPlease."]
    assert checks_run(daemon, task) == [("test -e new", "passed")]
    assert daemon.run(title="touch new", caller={})["workflow"] == "run"


def test_a_registered_workflow_named_run_still_runs(daemon):
    daemon.add_workflow("run", gate("theirs"))
    assert rows(daemon.run(workflow="run")) == [("theirs", "running")]


def test_adhoc_says_that_it_leaves_out_the_projects_check(daemon):
    assert daemon.post("/tasks", **daemon.draft(title="true"))["warnings"] == []
    commit_project_file(daemon, check="true")
    assert "leaves out the project's check" in daemon.cli("task", "add", "--title", "true").stderr


def test_a_plan_changes_nothing_is_revised_at_its_gate_and_is_then_carried_out(daemon):
    task = daemon.run(title="touch early; echo first plan", run={"plan": True, "check": "test -e early"})
    assert task["steps"][-1]["result_summary"].strip() == "first plan"
    assert not (worktree(task) / "early").exists()
    task = daemon.after(task, "revise", text="touch also; echo second plan")
    assert max(task["steps"], key=lambda run: run["id"])["result_summary"].strip() == "second plan"
    task = daemon.after(task, "approve", comment="Mind the tests")
    assert all(it in scripted.prompts(daemon)[-1] for it in ("second plan", "Mind the tests"))
    assert daemon.repository.git("ls-tree", "--name-only", task["branch_name"]).split() == ["README", "early"]


def test_a_plan_is_made_read_only_and_carried_out_in_the_same_conversation(site):
    claude.install(site, claude.HEAR, claude.say(claude.init("s7"), claude.result(result="The plan.")))
    terminal = Terminal(site.start(), "run", "Do it", "--plan").expect("The plan.")
    terminal.expect("[c]hange?").type("c make it shorter")
    terminal.expect("[c]hange?").type("a")
    assert terminal.finish() == 0
    assert claude.option(site, "resume") == [None, "s7", "s7"]
    assert ["dontAsk" in it for it in (site.home / "arguments").read_text().splitlines()] == [
        True,
        True,
        False,
    ]


def test_what_a_killed_read_only_step_wrote_is_put_back(daemon, latch):
    held = latch()
    task_id = daemon.create(agent("plan", f"echo try >> tries; {held.hold}", read_only=True))
    held.reached()
    daemon.crash_and_restart()
    held.open()
    assert daemon.wait(task_id)["outcome"] == "no_changes"


def test_a_read_only_step_names_what_cannot_be_put_back_and_saves_the_ignored_work(daemon):
    daemon.repository.commit({".gitignore": "*.local\n"})
    script = "rm notes.local; touch new.local; git init -q nested; touch nested/file"
    task = daemon.run(command("note", "echo precious > notes.local"), agent("read", script, read_only=True))
    said = daemon.cli("task", "logs", task["id"]).stdout
    assert "which stays so: nested, new.local" in said
    saved = re.search(r"notes.local; (\S+) has those", said)[1]
    assert Path(saved, "notes.local").read_text() == "precious\n"


def test_revising_a_cancelled_plan_runs_no_check_of_work_that_was_never_done(daemon):
    task = daemon.run(title="echo first plan", run={"plan": True, "check": "false"})
    task = daemon.after(daemon.after(task, "cancel"), "revise", text="echo second plan")
    assert task["state"] == "aborted"
    assert task["last_message"].strip() == "second plan"


def test_a_question_is_answered_and_leaves_no_branch_worktree_or_listing(daemon):
    done = daemon.cli("ask", "cat README; touch stray")
    assert done.stdout == (daemon.repository.path / "README").read_text()
    assert daemon.repository.branches() == ["main"]
    assert daemon.repository.git("status", "--porcelain") == ""
    assert [it for name in ("worktrees", "reviews") for it in daemon.data_dir.glob(f"{name}/*")] == []
    assert daemon.get("/tasks") == []
    assert daemon.get("/inbox") == {"items": []}


def test_a_question_continues_the_last_one(daemon):
    assert "without -c" in daemon.cli("ask", "-c", "echo what").stderr
    daemon.cli("ask", "echo forty-two")
    assert daemon.cli("ask", "-c", "echo again").stdout == "again\n"
    assert "Answer: forty-two" in scripted.prompts(daemon)[1]


def test_a_continued_question_resumes_its_conversation_and_pays_only_its_share(site):
    cost = 'echo x >> "$HOME/calls"; calls=$(wc -l < "$HOME/calls")'
    result = '{"type":"result","subtype":"success","result":"Yes.","total_cost_usd":%s}'
    claude.install(site, claude.HEAR, cost, claude.say(claude.init("s7")), f"printf '{result}\\n' $calls")
    site.start().cli("ask", "Is it?")
    site.cli("ask", "-c", "Really?")
    assert claude.option(site, "resume") == [None, "s7"]
    assert site.get("/usage")["total"]["cost_usd"] == 2


def test_a_question_about_a_running_task_sees_its_work_and_disturbs_nothing(daemon, latch):
    held = latch()
    task_id = daemon.create(agent("work", f"echo halfway > work; {held.hold}"))
    held.reached()
    before = daemon.task(task_id)
    assert daemon.cli("ask", "--task", task_id, "cat work; rm work").stdout == "halfway\n"
    assert "+halfway" in scripted.prompts(daemon)[1]
    assert daemon.task(task_id) == before
    assert (worktree(before) / "work").exists()


def test_a_question_that_fails_exits_3_and_can_be_cancelled_but_not_revised(daemon):
    assert daemon.cli("ask", "exit 1").returncode == 3
    assert "vincent ask -c" in daemon.cli("task", "revise", 1, "more").stderr
    assert daemon.act(1, "cancel")["state"] == "archived"


def test_attachments_reach_the_agent_outside_the_worktree_also_in_lanes(daemon, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "shot $(x).png").write_bytes(folder.encode() + b"\0\xff")
    daemon.add_workflow(
        "lanes",
        step("fan_out", "all", lanes=[lane("one", agent("work", 'cat "$VINCENT_ATTACHMENTS"/* > seen'))]),
    )
    files = [word for folder in "ab" for word in ("--attach", tmp_path / folder / "shot $(x).png")]
    task = daemon.wait(added(daemon, "--title", "Look", "--workflow", "lanes", *files)["id"], "done")
    assert [it["name"] for it in task["attachments"]] == ["shot $(x).png", "shot $(x)-2.png"]
    assert sorted((worktree(task) / "seen").read_bytes()) == sorted(b"a\0\xffb\0\xff")
    assert "attachments/2/shot $(x).png" in scripted.prompts(daemon)[0]


def test_an_attachment_is_in_a_backup(daemon, tmp_path):
    (tmp_path / "log.jsonl").write_text("no newline")
    added(daemon, "--title", 'cp "$VINCENT_ATTACHMENTS"/* .', "--attach", tmp_path / "log.jsonl", "--paused")
    daemon.post("/daemon/backup", path=str(tmp_path / "backup.tar.gz"))
    daemon.stop()
    daemon.data_dir.rename(tmp_path / "lost")
    assert daemon.cli("daemon", "restore", tmp_path / "backup.tar.gz", "--force").returncode == 0
    assert (worktree(daemon.start().after({"id": 1}, "resume")) / "log.jsonl").read_text() == "no newline"


def test_a_file_that_is_missing_or_too_large_makes_no_task(daemon, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(20 * 2**20 + 1)
    assert "larger than 20 MB" in daemon.cli("run", "x", "--attach", tmp_path / "huge").stderr
    assert "No such file" in daemon.cli("run", "x", "--attach", tmp_path / "absent").stderr
    assert daemon.request("POST", "/attachments?name=../up", b"x").status == 400
    assert daemon.request("POST", "/tasks", daemon.draft(attachments=["unknown"])).status == 400
    assert daemon.get("/tasks") == []


def test_editing_a_run_that_has_not_started_changes_its_prompt(daemon):
    daemon.cli("run", "touch old\nsecond line", "--paused", "-d", "--check", "test -e new")
    assert daemon.cli("task", "edit", 1, "--title", "touch new").returncode == 0
    assert daemon.after({"id": 1}, "resume")["verification"] == "passed"
    assert scripted.prompts(daemon) == ["touch new\n\nsecond line"]
    assert "vincent task revise 1" in daemon.cli("task", "edit", 1, "--title", "late").stderr


def test_edited_fields_are_checked_and_laid_over_the_rest(daemon):
    daemon.add_workflow("sized", gate(), fields=[{"name": "size", "type": "integer"}, {"name": "colour"}])
    task = daemon.run(workflow="sized", fields={"size": "1", "colour": "red"}, paused=True)
    assert daemon.request("PATCH", f"/tasks/{task['id']}", {"fields": {"size": "big"}}).status == 400
    assert daemon.patch(f"/tasks/{task['id']}", fields={"size": "2"})["fields"] == {
        "size": "2",
        "colour": "red",
    }
