import time

import pytest

from tests.agents.replay import Replay, capture
from vincent.model.errors import ReasonedError
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, Permission
from vincent.model.records import Usage

INIT = {"type": "system", "subtype": "init", "session_id": "s"}
RESULT = {"type": "result", "subtype": "success", "result": "Done."}


def lifecycle(steer, state):
    return {"type": "command_lifecycle", "command_uuid": steer["uuid"], "state": state}


@pytest.mark.parametrize("mode", PermissionMode)
def test_only_full_auto_skips_permissions_and_only_restricted_adds_tools(mode, tmp_path):
    arguments = Replay("claude", tmp_path, mode=mode, allowed_tools=("Bash(git *)",)).conversation.arguments()
    assert ("--dangerously-skip-permissions" in arguments) == (mode == "full-auto")
    assert ("--allowedTools=Bash(git *)" in arguments) == (mode == "restricted")


def test_a_tiny_budget_is_not_rounded_to_none(tmp_path):
    assert "--max-budget-usd=0.000001" in Replay("claude", tmp_path, budget_usd=1e-9).conversation.arguments()


def test_an_answer_goes_back_with_the_question(tmp_path):
    replay = Replay("claude", tmp_path)
    [question] = replay.hear_until_asked(capture("claude-question")).questions
    assert (question.text, question.options) == ("Which colour?", ("Red", "Blue"))
    replay.answer(Answer(answers={question.text: "Teal"}))
    decision = replay.sent[-1]["response"]["response"]
    assert decision["behavior"] == "allow"
    assert decision["updatedInput"]["answers"] == {"Which colour?": "Teal"}
    assert decision["updatedInput"]["questions"]


@pytest.mark.parametrize(
    ("answer", "behavior"), [(Answer(allow=True), "allow"), (Answer(allow=False), "deny"), (None, "deny")]
)
def test_a_tool_runs_only_when_a_person_allows_it(answer, behavior, tmp_path):
    replay = Replay("claude", tmp_path)
    assert replay.hear_until_asked(capture("claude-permission")).permission == Permission(
        "Write", "/repo/hello.txt"
    )
    replay.answer(answer)
    assert replay.sent[-1]["response"]["response"]["behavior"] == behavior


@pytest.mark.parametrize(
    "request_",
    [
        {"subtype": "hook_callback"},
        {"subtype": "can_use_tool", "tool_name": "Bash"},
        {"subtype": "can_use_tool", "tool_name": "AskUserQuestion", "input": {"questions": [{}]}},
    ],
)
def test_a_request_that_cannot_be_answered_fails_the_attempt(request_, tmp_path):
    with pytest.raises(ReasonedError) as raised:
        Replay("claude", tmp_path).hear({"type": "control_request", "request_id": "r", "request": request_})
    assert raised.value.reason == "input_protocol_error"


def test_the_input_stays_open_through_the_turn_that_a_late_steer_starts(tmp_path):
    replay = Replay("claude", tmp_path).hear(INIT)
    replay.conversation.steer("Use tabs")
    steer = replay.sent[-1]
    for line in (lifecycle(steer, "queued"), RESULT, lifecycle(steer, "started"), INIT):
        assert not replay.hear(line).conversation.concluded
    assert replay.hear(RESULT, lifecycle(steer, "completed")).conversation.concluded


def test_a_spent_window_gives_its_reset(tmp_path):
    assert Replay("claude", tmp_path).hear(*capture("claude-429-subscription")).end(1).resets_at == 1798225541


@pytest.mark.parametrize(("suffix", "resets_at"), [("", None), ("|1798225541", 1798225541)])
def test_an_older_build_reports_a_spent_window_in_words(suffix, resets_at, tmp_path):
    result = RESULT | {"is_error": True, "result": f"Claude AI usage limit reached{suffix}"}
    ending = Replay("claude", tmp_path).hear(INIT, result).end(1)
    assert (ending.failure, ending.resets_at) == ("usage_limit", resets_at)


def test_a_conversation_that_it_no_longer_has_is_lost(tmp_path):
    replay = Replay("claude", tmp_path, resume="gone").hear(*capture("claude-resume-missing"))
    assert replay.end(1).conversation_lost


def test_a_long_turn_counts_each_message_once_and_in_linear_time(tmp_path):
    blocks = [
        {"type": "assistant", "message": {"id": str(n), "usage": {"input_tokens": 2, "output_tokens": out}}}
        for n in range(2000)
        for out in (1, 5)
    ]
    started = time.process_time()
    assert Replay("claude", tmp_path).hear(*blocks).conversation.used == Usage(4000, 10_000)
    assert time.process_time() - started < 2


def test_its_refusal_of_root_comes_with_the_ways_out(tmp_path):
    refusal = "--dangerously-skip-permissions cannot be used with root/sudo privileges for security reasons"
    ending = Replay("claude", tmp_path).end(1, refusal)
    assert ending.failure == "agent_unavailable"
    assert all(part in ending.message for part in (refusal, "ordinary user", "--restricted"))


@pytest.mark.parametrize(
    ("result", "failure"),
    [
        ({"is_error": True, "result": "Invalid API key · Please run /login"}, "agent_unauthenticated"),
        ({"is_error": True, "result": "The test prints Invalid API key"}, "agent_error"),
        ({"subtype": "error_max_turns", "result": "Invalid API key is now handled"}, "agent_error"),
        ({"result": "Invalid API key is now handled"}, None),
    ],
)
def test_a_bad_key_is_known_by_the_cli_s_notice_when_the_error_has_no_kind(result, failure, tmp_path):
    assert Replay("claude", tmp_path).hear(INIT, RESULT | result).end().failure == failure


def test_a_bad_key_is_known_without_a_result(tmp_path):
    ending = Replay("claude", tmp_path).end(1, "A warning\nInvalid API key · Please run /login\n")
    assert ending.failure == "agent_unauthenticated"


def test_the_text_of_a_denial_goes_back_with_it(tmp_path):
    replay = Replay("claude", tmp_path)
    replay.hear_until_asked(capture("claude-permission"))
    replay.answer(Answer(allow=False, message="use npm test"))
    assert replay.sent[-1]["response"]["response"]["message"].endswith("use npm test")
