"""What the real Claude Code and the real Codex both do."""

import time
from datetime import datetime

import pytest

from tests.real_agents.clis import CLAUDE, CODEX, DONE, PROMPT, files
from tests.support.mock_model import FRESH, OUTPUT
from tests.support.steps import gate, rows
from tests.support.waiting import alive, eventually

pytestmark = [pytest.mark.real_agents, pytest.mark.parametrize("cli", [CLAUDE, CODEX], ids=str)]

# Claude Code has usage windows only under a subscription.
SUBSCRIBED = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}


def spent_window(resets_at):
    unified = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    return {
        "status": 429,
        "headers": {f"anthropic-ratelimit-unified-{name}": value for name, value in unified.items()},
        "body": {"error": {"type": "usage_limit_reached", "message": "Spent", "resets_at": resets_at}},
    }


def assert_charged(task, cli, calls):
    assert (task["input_tokens"], task["output_tokens"]) == (calls * FRESH, calls * OUTPUT)
    assert task["cost_usd"] == (pytest.approx(calls * 0.002) if cli is CLAUDE else None)


def test_it_edits_a_file_and_runs_a_command(cli, start):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), cli.run("cp hello.txt copy.txt"), DONE)
    task = daemon.run(cli.step())
    assert rows(task, "agent", "result_summary") == [("work", "succeeded", cli.name, "Done.")]
    assert files(task) == {"hello.txt": "hello\n", "copy.txt": "hello\n"}
    assert_charged(task, cli, calls=3)
    shown = {line["type"] for line in daemon.transcript(task, query="?format=normalized")}
    assert shown >= {"agent.tool_use", "agent.tool_result", "agent.output", "agent.result"}


def test_its_probe_finds_its_version_models_and_efforts(cli, start, model):
    [found] = [it for it in start(cli, DONE).get("/agents")["agents"] if it["available"]]
    assert found["version"] == cli.pinned_version
    assert all(any(it["source"] == "cli" for it in found[options]) for options in ("models", "efforts"))
    assert found["logged_in"] is (cli is CLAUDE)  # To Codex, a custom provider's key is no login.
    assert not model.turns


def test_read_only_changes_nothing(cli, start):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), cli.run("touch ran.txt"), DONE)
    task = daemon.run(cli.step(permission_mode="read-only"))
    assert (task["state"], files(task)) == ("done", {})


def test_a_bad_key_blocks_at_once(cli, start):
    refusal = {"status": 401, "body": {"error": {"type": "authentication_error", "message": "Bad key"}}}
    task = start(cli, refusal).run(cli.step(max_retries=2))
    assert task["block_reason"] == "agent_unauthenticated"
    assert rows(task) == [("work", "failed")]


def test_a_usage_limit_queues_the_task_until_the_reported_reset(cli, start):
    resets_at = int(time.time()) + 2 * 24 * 3600
    daemon = start(cli, spent_window(resets_at), **SUBSCRIBED)
    task = daemon.until(daemon.create(cli.step()), lambda task: task["queued_reason"] or task["block_reason"])
    assert task["queued_reason"] == "usage_limit"
    # Codex names only the minute.
    assert 0 <= datetime.fromisoformat(task["admit_not_before"]).timestamp() - resets_at <= 60


def test_after_a_usage_limit_it_carries_on_by_itself(cli, start, model):
    daemon = start(
        cli, cli.write("hello.txt", "hello\n"), spent_window(int(time.time()) - 120), DONE, **SUBSCRIBED
    )
    daemon.configure(usage_limit_recheck_interval="1s")
    task = daemon.run(cli.step())
    assert rows(task, "failure_reason") == [
        ("work", "interrupted", "usage_limit"),
        ("work", "succeeded", None),
    ]
    assert all(words in model.turns[-1] for words in (PROMPT, "hello\\n", "Carry on"))
    assert (task["input_tokens"], task["output_tokens"]) == (2 * FRESH, 2 * OUTPUT)


def test_after_the_daemon_is_killed_it_continues_and_nothing_is_counted_twice(cli, start, model):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), {"hold": True}, DONE)
    task_id = daemon.create(cli.step())
    model.await_turns(2)
    [first] = eventually(lambda: [it for it in daemon.task(task_id)["steps"] if it["conversation_id"]])
    daemon.crash_and_restart()
    task = daemon.wait(task_id)
    conversation = first["conversation_id"]
    assert rows(task, "conversation_id") == [
        ("work", "interrupted", conversation),
        ("work", "succeeded", conversation),
    ]
    assert not alive(first["pid"])
    assert model.turns[-1].count(PROMPT) == 1
    assert all(words in model.turns[-1] for words in ("hello\\n", "Carry on"))
    assert_charged(task, cli, calls=2)


def test_a_later_step_continues_the_conversation_and_pays_its_own_share(cli, start, model):
    daemon = start(cli, cli.write("hello.txt", "hello\n"), DONE)
    task = daemon.run(cli.step(), cli.step(continue_from="work") | {"id": "more", "prompt": "Explain it"})
    assert rows(task, "input_tokens") == [("work", "succeeded", 2 * FRESH), ("more", "succeeded", FRESH)]
    assert all(words in model.turns[-1] for words in (PROMPT, "Explain it"))
    assert_charged(task, cli, calls=3)


def test_a_conversation_that_it_has_lost_starts_afresh_in_the_same_attempt(cli, start, model):
    daemon = start(cli, DONE)
    task = daemon.run(
        cli.step(), gate(), cli.step(continue_from="work") | {"id": "more", "prompt": "Explain it"}
    )
    [saved] = daemon.home.rglob(f"*{task['steps'][0]['conversation_id']}.jsonl")
    saved.unlink()
    task = daemon.after(task, "approve")
    assert rows(task)[2:] == [("more", "succeeded")]
    assert "Explain it" in model.turns[-1]
    assert PROMPT not in model.turns[-1]
    assert_charged(task, cli, calls=2)
