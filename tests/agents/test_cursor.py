import json

import pytest

from tests.agents.cursor_lines import LINES
from tests.agents.replay import Replay
from tests.support.steps import agent
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.records import Usage


def test_a_run_gives_its_result_session_and_tokens(tmp_path):
    replay = Replay("cursor", tmp_path).hear(*LINES)
    assert (replay.end().failure, replay.end().result) == (None, "Done.")
    assert (replay.conversation.id, replay.conversation.used) == ("c1", Usage(100, 20, 1000))


def test_restricted_runs_in_the_sandbox_and_is_not_forced(tmp_path):
    arguments = Replay(
        "cursor", tmp_path, mode=PermissionMode.RESTRICTED, resume="c1"
    ).conversation.arguments()
    assert " ".join(arguments).endswith("--trust --sandbox enabled --resume c1")


@pytest.mark.parametrize(
    ("stderr", "failure", "lost"),
    [
        ("Not logged in", "agent_unauthenticated", False),
        ("You've hit your usage limit", "usage_limit", False),
        ("No such chat", "agent_error", True),
    ],
)
def test_stderr_says_why_there_is_no_result(stderr, failure, lost, tmp_path):
    ending = Replay("cursor", tmp_path, resume="c1").end(1, stderr)
    assert (ending.failure, ending.conversation_lost) == (failure, lost)
    assert stderr in ending.message


def test_a_failure_after_the_session_opened_does_not_lose_it(tmp_path):
    opened = Replay("cursor", tmp_path, resume="c1").hear(LINES[0])
    assert not opened.end(1, "Connection reset").conversation_lost


def test_a_chosen_model_is_passed_on(tmp_path):
    assert "--model big " in " ".join(Replay("cursor", tmp_path, model="big").conversation.arguments())


def test_a_task_that_chooses_no_model_leaves_it_to_cursor(daemon):
    script = f"""case "$*" in *--model*) exit 1 ;; esac; echo '{json.dumps(LINES[-1])}'"""
    daemon.configure(agents={"cursor": {"command": ["/bin/sh", "-c", script, "cursor-agent"]}})
    assert daemon.run(agent("work", "Do it", agent="cursor"))["state"] == "done"


def says(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def test_the_result_is_the_last_message_and_not_all_of_them_run_together(tmp_path):
    end = {"type": "result", "result": "I will look.Done."}
    assert Replay("cursor", tmp_path).hear(says("I will look."), says("Done."), end).end().result == "Done."


def test_the_model_s_words_in_a_failed_result_do_not_name_the_failure(tmp_path):
    end = {"type": "result", "is_error": True, "result": "The page says: not logged in.Connection reset"}
    ending = Replay("cursor", tmp_path).hear(says("The page says: not logged in."), end).end(1)
    assert ending.failure == "agent_error"
    assert ending.message == "Connection reset"


def test_a_call_of_a_function_is_shown_as_a_tool(tmp_path):
    call = {"function": {"name": "search", "arguments": '{"query": "retry"}'}}
    line = {"type": "tool_call", "subtype": "started", "call_id": "t", "tool_call": call}
    [began] = BY_PROTOCOL["cursor"].normalize(Message(line))
    [ended] = BY_PROTOCOL["cursor"].normalize(Message(line | {"subtype": "completed"}))
    assert began["tools"] == [{"name": "search", "summary": "retry", "call_id": "t"}]
    assert ended["results"] == [{"name": "search", "call_id": "t"}]
