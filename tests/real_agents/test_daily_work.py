"""Revising, taking over, plans and attachments, with the real Claude Code and the real Codex."""

import json
import time
from pathlib import Path

import pytest

from tests.real_agents.clis import AS_ROOT, CLAUDE, CODEX, DONE, PROMPT, call, files
from tests.support.steps import rows, step
from tests.support.waiting import eventually
from tests.tui.emulator import ENTER, Tui, pasted

pytestmark = [pytest.mark.real_agents, pytest.mark.parametrize("cli", [CLAUDE, CODEX], ids=str)]


def conversations(task):
    return {run["conversation_id"] for run in task["steps"] if run["agent"]}


def test_a_revision_continues_the_conversation_and_is_retried_against_the_check(cli, start, model):
    script = [
        cli.write("hello.txt", "hello\n"),
        DONE,
        cli.write("broken", "x\n"),
        DONE,
        cli.run("mv broken bye.txt"),
        DONE,
    ]
    daemon = start(cli, *script)
    task = daemon.run(
        cli.step(check="test ! -e broken || { echo it is broken; false; }"), step("commit", "save")
    )
    daemon.post(
        f"/tasks/{task['id']}/findings", title="Too curt", location={"path": "hello.txt", "start_line": 1}
    )
    task = daemon.after(task, "revise", text="Say goodbye too", all_open=True)
    assert rows(task)[2:] == [("follow_up", "failed"), ("follow_up", "succeeded")]
    assert len(conversations(task)) == 1
    assert all(words in model.turns[-1] for words in (PROMPT, "Say goodbye too", "Too curt", "it is broken"))
    assert daemon.repository.git("show", f"{task['branch_name']}:bye.txt") == "x"


def test_after_a_pause_it_hears_what_the_person_changed(cli, start, model):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), {"hold": True}, DONE)
    task_id = daemon.create(cli.step())
    model.await_turns(2)
    eventually(lambda: any(run["conversation_id"] for run in daemon.task(task_id)["steps"]))
    task = daemon.act(task_id, "pause", now=True)
    Path(task["worktree_path"], "mine.txt").touch()
    task = daemon.after(task, "resume", note="Use my file")
    assert rows(task) == [("work", "interrupted"), ("work", "succeeded")]
    assert len(conversations(task)) == 1
    assert all(words in model.turns[-1] for words in (PROMPT, "Use my file", "myself: mine.txt"))


def test_what_is_said_in_its_own_cli_is_part_of_the_conversation(cli, start, model):
    daemon = start(cli, {"text": "Greeted."}, {"text": "Noted by hand."}, DONE)
    task = daemon.run(cli.step())
    _skip_first_run_questions(daemon, task)
    screen = Tui(daemon, arguments=("task", "attach", str(task["id"])))
    try:
        if "Use existing model" in screen.shows("Greeted|Use existing model").text:
            screen.until(
                lambda: "Use existing" not in screen.press("2").text, "its offer of a new model to close"
            )
        screen.shows("Greeted")
        _enter(screen, "Remember the walrus", lambda: len(model.turns) > 1)
        screen.shows("Noted by hand")
        _enter(screen, "/exit", lambda: "Task 1 is done" in screen.text)
    finally:
        screen.close()
    daemon.after(task, "revise", text="Go on")
    assert all(words in model.turns[-1] for words in (PROMPT, "Remember the walrus", "Go on"))


def _enter(screen, text, has_worked):
    """Pastes it, and presses Enter now and then. Keys in quick succession would be taken for a paste too."""
    screen.press(pasted(text)).shows(text)
    due = 0

    def press_if_due():
        nonlocal due
        if time.monotonic() > due and not has_worked():
            due = time.monotonic() + 1
            screen.press(ENTER)
        return has_worked()

    screen.until(press_if_due, f"{text!r} to be taken")


def _skip_first_run_questions(daemon, task):
    """Gives each CLI the answers that a person who has used it here before would have given."""
    trusted = (task["worktree_path"], str(daemon.repository.path))
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {it: {"hasTrustDialogAccepted": True} for it in trusted},
    }
    (daemon.home / ".claude.json").write_text(json.dumps(settings))
    if (config := daemon.home / ".codex/config.toml").exists():
        missing = (it for it in trusted if json.dumps(it) not in config.read_text())
        config.write_text(
            config.read_text()
            + "".join(f'\n[projects.{json.dumps(it)}]\ntrust_level = "trusted"\n' for it in missing)
        )


def test_it_plans_without_writing_and_then_works_in_the_same_conversation(cli, start, model):
    daemon = start(
        cli, cli.write("early.txt", "x\n"), {"text": "One: greet."}, cli.write("hello.txt", "hello\n"), DONE
    )
    task = daemon.run(title=PROMPT, run={"plan": True}, restricted=cli is CLAUDE and AS_ROOT)
    assert (task["state"], files(task)) == ("awaiting_gate", {})
    task = daemon.after(task, "approve")
    assert files(task) == {"hello.txt": "hello\n"}
    assert len(conversations(task)) == 1


@pytest.mark.parametrize("mode", ["restricted", "read-only"])
def test_it_reads_an_attachment_without_asking(cli, start, model, built, mode):
    path = f"{built.data_dir}/attachments/1/crash.log"
    daemon = start(cli, call("Read", {"file_path": path}) if cli is CLAUDE else cli.run(f"cat {path}"), DONE)
    upload = daemon.request("POST", "/attachments?name=crash.log", b"the walrus crashed\n").json
    task = daemon.run(cli.step(permission_mode=mode, allowed_tools=[]), attachments=[upload["id"]])
    assert task["state"] == "done"
    assert "the walrus crashed" in model.turns[-1]


def test_a_question_is_continued_in_its_conversation(cli, start, model):
    daemon = start(cli, {"text": "Because."}, {"text": "Quite so."})
    assert daemon.cli("ask", "Why is it so?").stdout == "Because.\n"
    assert daemon.cli("ask", "-c", "Really?").stdout == "Quite so.\n"
    assert len(conversations(daemon.task(1))) == 1
