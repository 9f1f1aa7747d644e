"""A real daemon drives an agent that is built on the official ACP SDK."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.steps import agent, command
from tests.support.waiting import alive, eventually

WORK = agent("work", "Do it")
KEY, BROWSER = {"id": "api-key", "name": "API key"}, {"id": "browser", "name": "Log in"}


@pytest.fixture
def play(daemon, tmp_path):
    """Makes a script the default agent, and gives a function that reads what has happened to it."""

    def configure(*turns, name="sdk", **script):
        (log := tmp_path / "calls").touch()
        script |= {"log": str(log), "turns": turns or [[]]}
        argv = [sys.executable, str(Path(__file__).with_name("sdk_agent.py")), json.dumps(script)]
        # Only a preset such as gemini has a restricted mode.
        settings = {"command": argv, **({"protocol": "acp"} if name == "sdk" else {})}
        daemon.configure(agents={name: settings}, default_agent=name)
        return lambda: [tuple(json.loads(line)) for line in log.read_text().splitlines()]

    return configure


def says(text, **keys):
    content = {"type": "text", "text": text}
    return {"update": {"sessionUpdate": "agent_message_chunk", "content": content, **keys}}


def announces(call_id, update="tool_call", **keys):
    return {"update": {"sessionUpdate": update, "toolCallId": call_id, **keys}}


def fails(words):
    return {"error": {"code": -32603, "message": "Internal error", "data": {"message": words}}}


def choice(id, *values):
    options = [{"value": it, "name": it} for it in values]
    return {"id": id, "name": id, "type": "select", "currentValue": values[0], "options": options}


def test_an_error_shows_the_cause_in_its_data(daemon, play):
    play([fails("The model is overloaded")])
    [run] = daemon.run(WORK)["steps"]
    assert run["failure_reason"] == "agent_error"
    assert run["failure_message"] == "Internal error: The model is overloaded"


def test_a_usage_limit_in_an_error_s_data_makes_the_task_wait(daemon, play):
    play([fails("You've hit your usage limit. Try again later.")])
    task = daemon.until(daemon.create(WORK), lambda it: it["steps"] and it["state"] != "running")
    assert task["state"] == "queued"
    assert task["steps"][0]["failure_reason"] == "usage_limit"


@pytest.mark.parametrize("locked", ["new", "prompt"])
def test_it_is_signed_in_once_it_asks_for_that(locked, daemon, play):
    unset = {"id": "other-key", "name": "Another key"}
    calls = play(hello={"authMethods": [BROWSER, unset, KEY]}, locked=locked, accepts="api-key")
    assert daemon.run(WORK)["state"] == "done"
    assert [it[1] for it in calls() if it[0] == "authenticate"] == ["other-key", "api-key"]


def test_a_sign_in_that_fails_blocks_with_the_reason(daemon, play):
    play(hello={"authMethods": [KEY]}, locked="new")
    task = daemon.run(WORK)
    assert task["block_reason"] == "agent_unauthenticated"
    assert "api-key: Internal error: its variable is not set" in task["steps"][0]["failure_message"]


def test_the_model_and_effort_are_set_through_options_with_no_category(daemon, play):
    options = [
        choice("verbosity", "low", "high"),
        choice("llm", "small", "big"),
        choice("effort", "low", "high"),
    ]
    calls = play(options=options, hello={"authMethods": [KEY]})
    assert daemon.run(WORK | {"model": "big", "effort": "high"})["state"] == "done"
    assert calls() == [("new",), ("set", "llm", "big"), ("set", "effort", "high"), ("prompt", "Do it")]


def test_a_permission_request_with_only_an_id_is_about_the_call_that_was_announced(daemon, play):
    turn = [
        announces("t1", title="Edit", kind="edit", locations=[{"path": "a.py"}]),
        announces("t2", title="Terminal", kind="execute"),
        announces("t2", "tool_call_update", rawInput={"command": "make test"}),
        {"ask": {"toolCallId": "t1"}},
        {"ask": {"toolCallId": "t2"}},
    ]
    calls = play(turn, name="gemini")
    task = daemon.run(WORK, restricted=True)
    assert calls()[-1] == ("outcome", "allow_once")
    assert task["pending_input"]["permission"] == {"tool": "execute", "summary": "make test"}
    assert daemon.after(task, "answer", allow=True)["state"] == "done"


def test_the_result_is_the_last_message(daemon, play):
    play([says("Let me see.", messageId="a"), says("All ", messageId="b"), says("done.", messageId="b")])
    assert daemon.run(WORK)["steps"][0]["result_summary"] == "All done."


def test_thoughts_that_are_part_of_the_output_are_counted_once(daemon, play):
    usage = {"inputTokens": 100, "outputTokens": 50, "thoughtTokens": 30, "totalTokens": 150}
    play([{"end": {"usage": usage}}])
    task = daemon.run(WORK)
    assert task["input_tokens"] == 100
    assert task["output_tokens"] == 50


def test_an_agent_with_another_version_of_the_protocol_gets_no_work(daemon, play):
    calls = play(hello={"protocolVersion": 2})
    task = daemon.run(WORK)
    assert task["block_reason"] == "agent_unavailable"
    assert "version 2 of ACP" in task["steps"][0]["failure_message"]
    assert calls() == []


@pytest.mark.parametrize("why", ["end_turn", "cancelled"])
def test_the_text_of_a_denial_is_the_next_prompt(why, daemon, play):
    usage = {"inputTokens": 10, "outputTokens": 1, "totalTokens": 11}
    first = [{"ask": {"toolCallId": "t", "kind": "execute", "title": "make"}}, says("I cannot.")]
    second = [says("Done."), {"end": {"usage": usage}}]
    calls = play([*first, {"end": {"stopReason": why, "usage": usage}}], second, name="gemini")
    task = daemon.after(daemon.run(WORK, restricted=True), "answer", allow=False, message="use npm test")
    assert calls()[-2] == ("outcome", "reject_once")
    assert calls()[-1] == ("prompt", "The user did not allow this (execute: make), and says:\n\nuse npm test")
    assert task["steps"][0]["result_summary"] == "Done."
    assert task["input_tokens"] == 20


USED = {"inputTokens": 7, "outputTokens": 1, "totalTokens": 8}
STOPS_WHEN_ASKED = [{"hold": "until cancelled"}, {"end": {"stopReason": "cancelled", "usage": USED}}]


def prompted(daemon, calls, *steps):
    task = daemon.create(*steps)
    eventually(lambda: ("prompt", "Do it") in calls())
    return task


def closed(daemon, task):
    return daemon.until(task, lambda it: all(run["state"] != "running" for run in it["steps"]))


def test_a_cancel_lets_the_agent_end_its_turn_before_any_signal(daemon, play):
    calls = play(STOPS_WHEN_ASKED)
    task = prompted(daemon, calls, WORK)
    daemon.act(task, "cancel")
    assert closed(daemon, task)["input_tokens"] == 7
    assert calls()[2:4] == [("cancel", "s1"), ("tidied",)]


def test_stopping_a_sibling_step_does_not_signal_the_agent_first(daemon, play):
    calls = play(STOPS_WHEN_ASKED)
    group = {"id": "both", "type": "parallel", "steps": [command("idle", "sleep 600"), WORK]}
    prompted(daemon, calls, group)
    daemon.stop()
    assert calls()[2:4] == [("cancel", "s1"), ("tidied",)]


def test_an_agent_that_ignores_the_cancel_gets_the_signal(daemon, play):
    calls = play([{"hold": "for ever"}])
    task = prompted(daemon, calls, WORK)
    daemon.act(task, "cancel")
    closed(daemon, task)
    assert calls()[2:] == [("cancel", "s1"), ("TERM",)]


def test_an_agent_that_exits_when_asked_has_still_failed_and_leaves_no_process(daemon, play):
    ask = {"ask": {"toolCallId": "t", "kind": "execute"}}
    calls = play([{"spawn": ["sleep", "600"]}, ask, {"hold": "until cancelled, then exit"}], name="gemini")
    task = daemon.create(WORK | {"input_timeout": "1s"}, restricted=True)
    [run] = daemon.wait(task, "blocked")["steps"]
    noted = {event[0]: event[-1] for event in calls()}
    assert run["failure_reason"] == "input_timeout"
    assert noted["outcome"] == "cancelled"
    assert "TERM" not in noted
    assert not alive(noted["spawned"])
