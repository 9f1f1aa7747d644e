"""The real agent6, Gemini CLI and opencode, which `./build.sh test-agents --all` adds."""

import pytest

from tests.real_agents.clis import AGENT6, GEMINI, OPENCODE, PROMPT, call, files
from tests.support.steps import command, rows
from tests.support.waiting import eventually

pytestmark = pytest.mark.real_agents


@pytest.mark.parametrize("cli", [AGENT6, GEMINI, OPENCODE], ids=str)
def test_it_edits_a_file_and_runs_a_command_beside_uncommitted_work(cli, start):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), cli.run("cp README copy.txt"), cli.finish)
    task = daemon.run(command("before", "echo changed > README"), cli.step())
    assert rows(task, "result_summary")[1:] == [("work", "succeeded", "Done.")]
    assert files(task) == {"hello.txt": "hello\n", "copy.txt": "changed\n"}
    assert task["input_tokens"] > 0
    assert set(daemon.repository.branches()) == {"main", task["branch_name"]}
    assert [it["version"] for it in daemon.get("/agents")["agents"] if it["available"]] == [
        cli.pinned_version
    ]


@pytest.mark.parametrize("cli", [AGENT6, GEMINI, OPENCODE], ids=str)
def test_restricted_edits_freely_and_asks_before_a_command(cli, start):
    daemon = start(
        cli, cli.write("hello.txt", "hello\n"), cli.run("touch yes"), cli.run("touch no"), cli.finish
    )
    task = daemon.run(cli.step(), restricted=True)
    assert task["pending_input"]["permission"]["tool"] == cli.shell_tool
    assert "touch yes" in task["pending_input"]["permission"]["summary"]
    task = daemon.after(daemon.after(task, "answer", allow=True), "answer", allow=False)
    assert (task["state"], files(task)) == ("done", {"hello.txt": "hello\n", "yes": ""})


@pytest.mark.parametrize("cli", [GEMINI, OPENCODE], ids=str)
def test_a_read_only_step_continues_the_conversation_and_changes_nothing(cli, start, model):
    daemon = start(cli, cli.finish, cli.write("hello.txt", "hello\n"), cli.run("touch no"), cli.finish)
    review = cli.step(continue_from="work", permission_mode="read-only") | {
        "id": "review",
        "prompt": "Review it",
    }
    task = daemon.run(cli.step(), review)
    assert (task["state"], files(task)) == ("done", {})
    assert all(words in model.turns[1] for words in (PROMPT, "Review it"))


@pytest.mark.parametrize("cli", [AGENT6, GEMINI, OPENCODE], ids=str)
def test_the_text_of_a_denial_reaches_the_model(cli, start, model):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), cli.run("touch no"), cli.finish, cli.finish)
    task = daemon.after(
        daemon.run(cli.step(), restricted=True), "answer", allow=False, message="use npm test"
    )
    assert task["state"] == "done"
    assert "use npm test" in model.turns[-1]


def test_agent6_takes_a_free_text_answer(start, model):
    ask = call("ask_user", {"questions": [{"question": "Which colour?", "options": ["Red", "Blue"]}]})
    daemon = start(AGENT6, ask, AGENT6.write("hello.txt", "hello\n"), AGENT6.finish)
    task = daemon.after(daemon.run(AGENT6.step()), "answer", answers={"Which colour?": "-A muddy teal"})
    assert task["state"] == "done"
    assert "-A muddy teal" in model.turns[-1]


@pytest.mark.parametrize("held", [0, 1], ids=["early", "too-late"])
def test_a_steer_reaches_agent6_live_or_in_its_next_prompt(held, start, model):
    script = [AGENT6.write("hello.txt", "hello\n"), AGENT6.finish, AGENT6.finish]
    script[held] = script[held] | {"hold": True}
    daemon = start(AGENT6, *script)
    task_id = daemon.create(AGENT6.step(), AGENT6.step() | {"id": "next"})
    model.await_turns(held + 1)
    assert daemon.act(task_id, "steer", text="Use tabs")["delivery"] == "live"
    eventually(lambda: any(daemon.home.rglob("steer.request")))
    model.release()
    assert daemon.wait(task_id)["state"] == "done"
    assert ["Use tabs" in turn for turn in model.turns[:3]] == [False, not held, bool(held)]
