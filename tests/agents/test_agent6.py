import tomllib
from pathlib import Path

import pytest

from tests.agents.replay import Replay, capture
from vincent.agents.adapter import NOBODY_IS_THERE
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, Permission
from vincent.model.records import Usage

APPROVAL = {"type": "approval.prompt", "id": "approval-1", "prompt": "Allow run_command: make"}


def option(replay, name):
    return next(it for it in replay.conversation.arguments() if it.startswith(f"--{name}=")).partition("=")[2]


def session_folder(replay):
    return replay.folder / "sessions/runs" / option(replay, "session-id")


def test_the_prompt_cannot_pass_for_an_option(tmp_path):
    arguments = Replay("agent6", tmp_path, prompt="--disable-sandbox").conversation.arguments()
    assert arguments[-3:] == ["--auto-approve", "--", "--disable-sandbox"]


def test_restricted_asks_before_commands_whatever_its_own_config_says(tmp_path):
    replay = Replay("agent6", tmp_path, mode=PermissionMode.RESTRICTED)
    assert "--auto-approve" not in replay.conversation.arguments()
    assert tomllib.loads(Path(option(replay, "config")).read_text())["sandbox"] == {"run_commands": "ask"}


def test_the_journal_is_read_once_and_in_whole_lines(tmp_path):
    replay = Replay("agent6", tmp_path)
    assert replay.conversation.poll() == []
    session_folder(replay).mkdir(parents=True)
    with (session_folder(replay) / "logs.jsonl").open("wb", buffering=0) as journal:
        journal.write(b"one\ncaf\xc3")
        assert replay.conversation.poll() == ["one"]
        journal.write(b"\xa9\n")
        assert replay.conversation.poll() == ["café"]
    assert replay.conversation.poll() == []


def test_both_spellings_of_the_journal_read_alike(tmp_path):
    renamed = {"session.end": "session.stop", '"role.': '"model.', '"args"': '"args_preview"'}
    older, newer = capture("agent6-edit-journal"), capture("agent6-edit-journal", replacing=renamed)
    normalize = BY_PROTOCOL["agent6"].normalize
    assert [normalize(Message(it)) for it in newer] == [normalize(Message(it)) for it in older]
    priced = {"type": "budget.update", "input_total": 5, "cache_write_total": 7, "usd_total": 0.25}
    replay = Replay("agent6", tmp_path).hear(*newer, priced)
    assert (replay.end().result, replay.conversation.used) == ("Done.", Usage(5, 0, 0, 7, 0.25))


@pytest.mark.parametrize(
    ("answer", "text"), [(Answer(answers={"Which colour?": "--teal"}), "--teal"), (None, NOBODY_IS_THERE)]
)
def test_a_question_is_answered_through_its_cli(answer, text, tmp_path):
    replay = Replay("agent6", tmp_path)
    assert replay.hear_until_asked(capture("agent6-question-journal")).questions[0].options == ("Red", "Blue")
    replay.answer(answer)
    assert replay.inquiries[-1] == (
        "answer",
        "--question=question-1",
        "--",
        option(replay, "session-id"),
        text,
    )


def test_an_answer_that_it_refuses_fails_the_attempt(tmp_path):
    replay = Replay("agent6", tmp_path)
    replay.hear_until_asked(capture("agent6-question-journal"))
    replay.refuses = True
    with pytest.raises(ReasonedError, match="refused"):
        replay.answer(None)


@pytest.mark.parametrize(
    ("answer", "word"), [(Answer(allow=True), "yes"), (Answer(allow=False), "no"), (None, "no")]
)
def test_an_approval_is_answered_with_a_file(answer, word, tmp_path):
    replay = Replay("agent6", tmp_path).hear(APPROVAL)
    assert replay.asked[0].permission == Permission("run_command", "make")
    replay.answer(answer)
    assert (session_folder(replay) / "approvals/approval-1.answer").read_text() == word


def test_an_allowed_tool_is_approved_without_asking(tmp_path):
    replay = Replay("agent6", tmp_path, allowed_tools=("run_command",)).hear(APPROVAL)
    assert not replay.asked
    assert (session_folder(replay) / "approvals/approval-1.answer").read_text() == "yes"


def test_an_approval_whose_id_is_no_file_name_fails_the_attempt(tmp_path):
    with pytest.raises(ReasonedError, match="cannot understand"):
        Replay("agent6", tmp_path).hear(APPROVAL | {"id": "../elsewhere"})


def test_steers_wait_for_the_session_and_for_each_other(tmp_path):
    replay = Replay("agent6", tmp_path)

    def offered():
        return [arguments[-1] for arguments in replay.inquiries if arguments[0] == "steer"]

    replay.conversation.steer("one")
    replay.conversation.steer("two")
    assert offered() == []
    replay.hear({"type": "session.start"})
    assert offered() == ["one"]
    replay.hear({"type": "loop.steer.injected"})
    assert offered() == ["one", "two"]
    assert replay.conversation.unheard_steers == ["two"]


def test_a_spent_plan_gives_its_reset(tmp_path):
    ending = (
        Replay("agent6", tmp_path)
        .hear(
            {"type": "budget.update", "account": {"resets_at": 1798225541}},
            {"type": "model.result", "ok": False, "error": "ChatGPT stream error: usage_limit_reached"},
            {"type": "session.stop", "reason": "provider_error", "summary": "provider error (HTTP 429)"},
        )
        .end(1)
    )
    assert (ending.failure, ending.resets_at) == ("usage_limit", 1798225541)


def test_a_finish_over_a_failed_verify_command_is_a_failure(tmp_path):
    stop = {"type": "session.stop", "reason": "finish_session", "verification": "failed"}
    assert "verify command" in Replay("agent6", tmp_path).hear(stop).end().message


def test_a_refusal_to_start_is_passed_on(tmp_path):
    ending = Replay("agent6", tmp_path).end(2, "no provider is configured")
    assert ending.failure == "agent_unavailable"
    assert "no provider is configured" in ending.message


def test_the_text_of_a_denial_is_a_steer(tmp_path):
    replay = Replay("agent6", tmp_path).hear({"type": "session.start"}, APPROVAL)
    replay.answer(Answer(allow=False, message="use npm test"))
    assert replay.inquiries[-1][0] == "steer"
    assert replay.inquiries[-1][-1].endswith("use npm test")
    assert (session_folder(replay) / "approvals/approval-1.answer").read_text() == "no"
