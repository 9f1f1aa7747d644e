import json

import pytest

from tests.agents.cursor_lines import LINES
from tests.agents.replay import capture, protocol_of
from vincent.agents.records import normalized


def read(lines, protocol):
    records = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
    shown = map(json.loads, normalized(records, protocol).splitlines())
    return [it for it in shown if it["type"] != "agent.raw"]


def entries(shown, key):
    return [entry for it in shown for entry in it.get(key, ())]


@pytest.mark.parametrize(
    ("name", "first_tools"),
    [
        ("claude-edit", [("Write", "/repo/hello.txt"), ("Bash", "cat hello.txt")]),
        ("codex-edit", [("edit", "/repo/hello.txt"), ("shell", "cat hello.txt")]),
        ("agent6-edit-journal", [("apply_edit", "hello.txt"), ("run_command", "cat hello.txt")]),
        ("gemini-acp-edit", [("edit", "hello.txt"), ("execute", "touch ran.txt")]),
        ("opencode-acp-edit", [("edit", "write"), ("execute", "bash")]),
    ],
)
def test_every_agent_shows_words_paired_tool_calls_and_a_result(name, first_tools):
    shown = read(capture(name), protocol_of(name))
    tools, results = entries(shown, "tools"), entries(shown, "results")
    for tool, (tool_name, words) in zip(tools[:2], first_tools, strict=True):
        assert tool["name"] == tool_name
        assert words in tool["summary"]
    assert [it["call_id"] for it in results] == [it["call_id"] for it in tools]
    assert any(it["type"] == "agent.output" and it["text"] for it in shown)
    assert shown[-1]["type"] == "agent.result"
    assert not any(it.get("is_error") for it in (*results, shown[-1]))


@pytest.mark.parametrize("name", ["claude-401", "codex-401", "agent6-401-journal", "gemini-acp-401"])
def test_an_api_failure_shows_as_an_error_and_not_as_the_agents_words(name):
    kinds = {it["type"] for it in read(capture(name), protocol_of(name))}
    assert "agent.error" in kinds
    assert "agent.output" not in kinds


@pytest.mark.parametrize("name", ["claude-denied", "codex-readonly"])
def test_a_failed_tool_call_is_marked(name):
    assert entries(read(capture(name), protocol_of(name)), "results")[0]["is_error"] is True


def test_cursor_lines_take_the_same_shapes():
    used = {"input_tokens": 100, "output_tokens": 20, "cache_read_tokens": 1000}
    failure = {"call_id": "t", "name": "shell", "summary": "no rule", "is_error": True}
    assert read(LINES, "cursor") == [
        {"type": "agent.thinking", "text": "Hm."},
        {"type": "agent.tool_use", "tools": [{"name": "shell", "summary": "make", "call_id": "t"}]},
        {"type": "agent.tool_result", "results": [failure]},
        {"type": "agent.output", "text": "Done."},
        {"type": "agent.usage", **used},
        {"type": "agent.result", "result_text": "Done.", **used},
    ]


def test_our_own_records_pass_and_unknown_lines_are_kept_raw():
    ours, theirs = b'{"type":"vincent.output","text":"x"}', b'{"type": "novelty"}'
    first, second = normalized(b"%s\n%s\n" % (ours, theirs), "claude").splitlines()
    assert (first, json.loads(second)) == (ours, {"type": "agent.raw", "line": theirs.decode()})
