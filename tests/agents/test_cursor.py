import pytest

from tests.agents.cursor_lines import LINES
from tests.agents.replay import Replay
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
    assert " ".join(arguments).endswith("--trust --model auto --sandbox enabled --resume c1")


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
