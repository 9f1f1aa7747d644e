"""What the real CLIs printed, read as the engine reads it."""

import pytest

from tests.agents.replay import CAPTURES, Replay, capture, protocol_of
from vincent.model.records import Usage

NOTHING, FREE = Usage(), Usage(cost_usd=0)


def claude(calls, dollars=0.002):
    return Usage(100 * calls, 20 * calls, 1000 * calls, 200 * calls, round(dollars * calls, 9))


def unpriced(calls):
    return Usage(100 * calls, 20 * calls, 1000 * calls)


# The exit status, the failure, the result or a part of the message, and what was used.
OUTCOMES = {
    "claude-400-credit": (1, "agent_error", "Credit balance is too low", FREE),
    "claude-401": (1, "agent_unauthenticated", "Invalid API key", FREE),
    "claude-429": (1, "agent_error", "Request rejected (429)", FREE),
    "claude-429-subscription": (1, "usage_limit", "5-hour limit", FREE),
    "claude-429-subscription-bare": (1, "agent_error", "not your usage limit", FREE),
    "claude-429-unified": (1, "agent_error", "Request rejected (429)", FREE),
    "claude-500": (1, "agent_error", "Internal server error", FREE),
    "claude-529": (1, "agent_error", "Overloaded", FREE),
    "claude-budget": (1, "cost_limit", "Reached maximum budget", claude(1)),
    "claude-denied": (0, None, "Done.", claude(3)),
    "claude-edit": (0, None, "Done.", claude(3)),
    "claude-interrupt": (0, None, "Done.", claude(2)),
    "claude-limit-warning": (0, None, "Done.", claude(1, dollars=0.001)),
    "claude-maxturns": (1, "agent_error", "maximum number of turns", claude(1)),
    "claude-nokey": (1, "agent_unauthenticated", "Not logged in", FREE),
    "claude-partial": (0, None, "Done.", claude(1)),
    "claude-permission": (0, None, "Done.", claude(3)),
    "claude-plan": (1, "agent_error", "could not check some actions", claude(3)),
    "claude-question": (0, None, "Done.", claude(2)),
    "claude-question-closed": (0, None, "Done.", claude(2)),
    "claude-question-skip": (0, None, "Done.", claude(2)),
    "claude-readonly": (0, None, "Done.", claude(3)),
    "claude-resume": (0, None, "Done.", claude(4)),
    "claude-resume-missing": (1, "agent_error", "No conversation found", FREE),
    "claude-schema": (0, None, '{"verdict":"pass"}', claude(2)),
    "claude-schema-ignored": (0, None, "Done.", claude(2)),
    "claude-sigint": (0, "agent_error", "ede_diagnostic", claude(1)),
    "claude-sigterm": (143, "agent_error", "status 143 without a result", Usage(100, 1, 1000, 200)),
    "claude-steer": (0, None, "Done.", claude(2)),
    "claude-steer-late": (0, None, "Second.", claude(2)),
    "codex-401": (1, "agent_unauthenticated", "Incorrect API key", NOTHING),
    "codex-429": (1, "agent_error", "Too Many Requests", NOTHING),
    "codex-429-quota": (1, "agent_error", "Quota exceeded", NOTHING),
    "codex-429-usage-limit": (1, "usage_limit", "hit your usage limit", NOTHING),
    "codex-500": (1, "agent_error", "high demand", NOTHING),
    "codex-codemode": (0, None, "Done.", unpriced(2)),
    "codex-edit": (0, None, "Done.", unpriced(4)),
    "codex-nokey": (1, "agent_unauthenticated", "MOCK_KEY", NOTHING),
    "codex-question": (0, None, "Done.", unpriced(2)),
    "codex-readonly": (0, None, "Done.", unpriced(4)),
    "codex-resume": (0, None, "Done.", unpriced(5)),
    "codex-schema": (0, None, '{"verdict":"pass"}', unpriced(1)),
    "codex-sigterm": (1, "agent_error", "without a result", NOTHING),
    "codex-unknown-model": (0, None, "hi", unpriced(1)),
    "codex-workspace": (0, None, "Done.", unpriced(4)),
    "agent6-401-journal": (1, "agent_unauthenticated", "HTTP 401", FREE),
    "agent6-429-journal": (1, "agent_error", "HTTP 429", FREE),
    "agent6-budget-journal": (3, "cost_limit", "budget exhausted", unpriced(1)),
    "agent6-edit-journal": (0, None, "Done.", unpriced(3)),
    "agent6-question-journal": (0, None, "Done.", unpriced(4)),
    "agent6-sigterm-journal": (130, "agent_error", "interrupted", unpriced(2)),
    "agent6-acp-401": (0, "agent_error", "refusal", NOTHING),
    "agent6-acp-cancel": (0, "agent_error", "cancelled", NOTHING),
    "agent6-acp-edit": (0, None, "Done.", NOTHING),
    "agent6-acp-question": (0, None, "Done.", NOTHING),
    "gemini-acp-401": (0, "agent_unauthenticated", "mock error", NOTHING),
    "gemini-acp-cancel": (0, "agent_error", "cancelled", NOTHING),
    "gemini-acp-edit": (0, None, "Done.", unpriced(3)),
    # opencode passes on the provider's words without the status, and only its last call's tokens.
    "opencode-acp-401": (0, "agent_error", "mock error", NOTHING),
    "opencode-acp-cancel": (0, "agent_error", "cancelled", NOTHING),
    "opencode-acp-edit": (0, None, "Done.", Usage(100, 20, 1000, 0, 0.0006)),
}


def share(conversation, earlier=NOTHING):
    total = conversation.running_total
    return total.beyond(earlier, at_least=conversation.used) if total else conversation.used


@pytest.mark.parametrize("name", sorted(path.stem for path in CAPTURES.glob("*.jsonl")))
def test_a_capture_gives_its_outcome_tokens_and_cost(name, tmp_path):
    code, failure, words, used = OUTCOMES[name]
    replay = Replay(protocol_of(name), tmp_path).hear(*capture(name))
    ending = replay.end(code)
    assert ending.failure == failure
    assert words in ending.message if failure else ending.result.partition("\n")[0] == words
    assert share(replay.conversation) == used
    assert replay.conversation.concluded == (name not in ("claude-sigterm", "codex-sigterm"))


@pytest.mark.parametrize(("protocol", "one_call"), [("claude", claude(1)), ("codex", unpriced(1))])
def test_a_resumed_run_is_charged_only_its_own_share(protocol, one_call, tmp_path):
    first = Replay(protocol, tmp_path).hear(*capture(f"{protocol}-edit")).conversation
    second = Replay(protocol, tmp_path, resume=first.id).hear(*capture(f"{protocol}-resume")).conversation
    assert second.id == first.id
    assert share(second, earlier=share(first)) == one_call


@pytest.mark.parametrize("name", ["claude-edit", "codex-edit", "agent6-edit-journal", "gemini-acp-edit"])
def test_a_run_that_talks_of_limits_and_logins_is_a_success(name, tmp_path):
    words = "Not logged in: 401 Unauthorized. You've hit your usage limit, usage limit reached|1798225541"
    lines = capture(name, replacing={"Done.": words})
    ending = Replay(protocol_of(name), tmp_path).hear(*lines).end()
    assert (ending.failure, ending.result) == (None, words)


@pytest.mark.parametrize("name", ["claude-edit", "codex-edit", "agent6-edit-journal", "gemini-acp-edit"])
def test_a_result_counts_only_with_exit_status_zero(name, tmp_path):
    ending = Replay(protocol_of(name), tmp_path).hear(*capture(name)).end(7, "out of memory")
    assert (ending.failure, ending.message) == (
        "nonzero_exit",
        "the agent exited with status 7: out of memory",
    )
