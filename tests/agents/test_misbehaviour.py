"""Stand-in CLIs that go wrong, each run by a real daemon."""

import pytest

from tests.support import claude
from tests.support.claude import say
from tests.support.steps import agent, rows
from tests.support.waiting import alive

INIT, RESULT = claude.init(), claude.result()
HUGE_PROMPT = "word " * 100_000  # More than a pipe holds.


@pytest.fixture
def run(daemon):
    """Runs a shell script in the place of an agent's CLI."""

    def ran(*script, name="claude", prompt="Work", **keys):
        claude.install(daemon, *script, name=name)
        return daemon.run(agent("work", prompt, **keys))

    return ran


def test_one_that_hangs_after_its_result_is_stopped_and_the_result_stands(run, latch):
    hang = latch()
    task = run(say(INIT, RESULT), hang.hold)
    assert rows(task, "result_summary", "exit_code", "cost_usd") == [("work", "succeeded", "Done.", 0, 0.25)]
    assert not alive(hang.reached())


@pytest.mark.parametrize("name", ["claude", "codex", "cursor", "gemini"])
@pytest.mark.parametrize(("death", "fact"), [("exit 0", "status 0"), ("kill -9 $$", "was killed")])
def test_one_that_dies_without_a_result_fails_with_its_last_words(name, death, fact, run):
    task = run("echo out of memory >&2", death, name=name)
    assert task["block_reason"] == "agent_error"
    assert f"{fact} without a result: out of memory" in task["steps"][0]["result_summary"]


def test_garbage_is_kept_and_does_not_hide_the_result(run, daemon):
    garbage = (
        r"""printf 'plain\n\377\376\000\n[1]\n{"type":\n{"type":7}\n{"type":"assistant","message":3}\n'"""
    )
    task = run(garbage, say(INIT, RESULT))
    assert rows(task, "result_summary") == [("work", "succeeded", "Done.")]
    shown = daemon.transcript(task, query="?format=normalized")
    assert {"plain", "[1]", '{"type":'} <= {line.get("text") for line in shown}
    assert '{"type":7}' in {line.get("line") for line in shown}


def test_garbage_alone_is_no_result(run):
    assert run("echo Done.")["block_reason"] == "agent_error"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("claude", {"type": "control_request", "request_id": "r1", "request": {"subtype": "novelty"}}),
        ("gemini", {"id": 0, "method": "session/request_permission", "params": {"options": "none"}}),
    ],
)
def test_a_control_message_that_cannot_be_understood_fails_and_stops_it(name, message, run, tmp_path):
    task = run(f"echo $$ > {tmp_path}/pid", say(message), "exec sleep 600", name=name)
    assert task["block_reason"] == "input_protocol_error"
    assert not alive(int((tmp_path / "pid").read_text()))


def test_one_that_never_reads_its_prompt_times_out(run):
    assert run("exec sleep 600", prompt=HUGE_PROMPT, timeout="1s")["block_reason"] == "timeout"


def test_one_that_answers_without_reading_its_prompt_succeeds(run):
    assert run(say(INIT, RESULT), prompt=HUGE_PROMPT)["state"] == "done"


def test_one_that_dies_with_a_question_open_does_not_leave_the_task_waiting(run, daemon, latch):
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make"}}
    death = latch()
    task = run(say(INIT, {"type": "control_request", "request_id": "r1", "request": request}), death.hold)
    assert task["state"] == "awaiting_input"
    death.open()
    task = daemon.wait(task["id"], "blocked")
    assert (task["block_reason"], task.get("pending_input")) == ("agent_error", None)


def test_a_steer_that_agent6_never_takes_goes_into_the_next_prompt(daemon, latch, tmp_path):
    death = latch()
    script = f'case $1 in sessions) echo {tmp_path};; run) echo "$@" >> {tmp_path}/runs; {death.hold};; esac'
    daemon.configure(
        agents={"agent6": {"command": ["/bin/sh", "-c", script, "agent6"]}}, default_agent="agent6"
    )
    task_id = daemon.create(agent("work", "Work", max_retries=1))
    death.reached()
    daemon.act(task_id, "steer", text="Use tabs")
    death.open()
    assert len(daemon.wait(task_id)["steps"]) == 2
    assert (tmp_path / "runs").read_text().count("Use tabs") == 1
