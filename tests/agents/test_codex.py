from datetime import datetime

import pytest

from tests.agents.replay import Replay, capture
from vincent.model.permissions import PermissionMode


def reset_of(words, folder):
    lines = capture("codex-429-usage-limit", replacing={"at 7:05 PM": words})
    ending = Replay("codex", folder).hear(*lines).end(1)
    assert ending.failure == "usage_limit"
    return ending.resets_at and datetime.fromtimestamp(ending.resets_at)


def test_the_prompt_goes_to_stdin_and_options_come_before_resume(tmp_path):
    replay = Replay("codex", tmp_path, mode=PermissionMode.READ_ONLY, model="m", effort="high", resume="t1")
    assert (replay.sent, replay.input_closed) == (["Do it"], True)
    assert " ".join(replay.conversation.arguments()) == (
        'exec --json --sandbox read-only -c approval_policy="never" --model=m'
        ' -c model_reasoning_effort="high" resume t1 -'
    )


@pytest.mark.parametrize("relative", [False, True])
def test_restricted_may_write_what_a_commit_needs_but_not_hooks_or_config(relative, tmp_path, monkeypatch):
    shared, worktree = tmp_path.resolve() / "main/.git", tmp_path / "work"
    for folder in (worktree, *(shared / name for name in ("worktrees/work", "objects", "refs", "hooks"))):
        folder.mkdir(parents=True)
    (worktree / ".git").write_text(f"gitdir: {'../main/.git' if relative else shared}/worktrees/work\n")
    arguments = Replay("codex", worktree, mode=PermissionMode.RESTRICTED).conversation.arguments()
    writable = [it.removeprefix(f"--add-dir={shared}/") for it in arguments if it.startswith("--add-dir")]
    assert writable == ["worktrees/work", "objects", "refs"]
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    confined = Replay("codex", worktree, mode=PermissionMode.RESTRICTED, sandboxed=True)
    assert not any(it.startswith("--add-dir") for it in confined.conversation.arguments())


@pytest.mark.parametrize(
    ("words", "clock"), [("at 7:05 PM", "19:06"), ("at 12:00 AM", "00:01"), ("at 12:30 PM", "12:31")]
)
def test_a_reset_is_the_end_of_the_minute_that_it_names(words, clock, tmp_path):
    assert f"{reset_of(words, tmp_path):%H:%M}" == clock


def test_a_reset_on_another_day_has_its_date(tmp_path):
    assert reset_of("at Jan 2nd, 2027 3:05 AM", tmp_path) == datetime(2027, 1, 2, 3, 6)


@pytest.mark.parametrize("words", ["later", "at Feb 31st, 2027 3:05 AM", "at 3:99 PM"])
def test_a_reset_that_cannot_be_read_is_left_unknown(words, tmp_path):
    assert reset_of(words, tmp_path) is None


def test_only_a_missing_thread_is_a_lost_conversation(tmp_path):
    replay = Replay("codex", tmp_path, resume="t1")
    assert replay.end(1, "Error: no rollout found for thread id t1").conversation_lost
    assert not replay.end(1, "Error loading config.toml").conversation_lost
