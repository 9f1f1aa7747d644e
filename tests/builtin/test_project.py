"""What the agent takes from the project and the config: instructions, skills and MCP servers."""

import sys
from pathlib import Path

from tests.support.builtin import call, finish, turn
from vincent.model.questions import Answer

SERVER = {
    "command": [sys.executable, "-S", str(Path(__file__).with_name("mcp_stand_in.py"))],
    "env": {"OWN": "1"},
}


def test_instructions_and_skills_are_in_the_system_prompt_however_they_were_saved(agent, files):
    texts = {
        "AGENTS.md": "Use tabs.\nRun make.\n",
        "CLAUDE.md": "Be brief.\n",
        ".agents/skills/a/SKILL.md": "---\nname: ship\ndescription: >-\n  Cuts a\n  release.\nx: y\n---\nZ",
        ".claude/skills/a/SKILL.md": "---\nname: ship\ndescription: A copy\n---\n",
        ".claude/skills/lint/SKILL.md": '---\ndescription: "Lints: all"\n---\n',
    }
    agent.repository.write(texts)
    agent.run(finish(), api="anthropic")
    system = agent.sent()["system"]
    assert "## AGENTS.md\nUse tabs.\nRun make.\n\n## CLAUDE.md\nBe brief." in system
    assert system.endswith(
        "\n- ship (.agents/skills/a/SKILL.md): Cuts a release."
        "\n- lint (.claude/skills/lint/SKILL.md): Lints: all"
    )
    for name, text in texts.items():
        (files / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    agent.run(finish(), api="anthropic")
    assert agent.sent()["system"] == system
    agent.repository.write(dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "x" * 50_000))
    agent.run(finish(), api="anthropic")
    assert agent.sent()["system"].count("for the rest.]") == 1


def test_mcp_tools_are_offered_and_a_server_that_fails_is_only_an_error(agent):
    servers = {
        "s": SERVER,
        "absent": {"command": ["/no/such/server"]},
        "quits": {"command": ["sh", "-c", "echo bye >&2"]},
    }
    names = ("echo", "fail", "exit", "echo")
    run = agent.run(
        turn(*(call(f"mcp__s__{it}", n=1) for it in names)), finish(), config={"mcp_servers": servers}
    )
    offered = [it["function"]["name"] for it in agent.sent()["tools"]][9:]
    assert offered[:3] == ["mcp__s__echo", "mcp__s__fail", "mcp__s__exit"]
    assert offered[3].startswith("mcp__s__odd_name_")
    assert run.results[:4] == [
        "{\"n\": 1} OWN=1 MOCK_KEY=None\n[Content of type 'audio' is left out.]",
        "!It went wrong",
        *["!The MCP server s has exited."] * 2,
    ]
    absent, quits = (it["text"] for it in run.shown("agent.notice"))
    assert absent.startswith("The MCP server absent cannot start")
    assert quits == "The MCP server quits has exited. bye\nThe agent goes on without it."
    system = agent.sent()["messages"][0]["content"]
    assert "# The MCP server s\nEcho first.\n\n# The MCP server absent\nIt did not start" in system


def test_a_silent_mcp_server_is_given_up(agent):
    run = agent.run(
        finish(),
        config={"mcp_servers": {"mute": {"command": ["sh", "-c", "cat >/dev/null"], "timeout": "50ms"}}},
    )
    assert "gave no answer in 50ms" in run.shown("agent.notice")[0]["text"]
    assert run.ending.result == "Done."


def test_restricted_asks_before_an_mcp_tool_and_a_reader_has_none(agent):
    config, script = (
        {"mcp_servers": {"s": SERVER}},
        (turn(call("mcp__s__echo"), call("mcp__s__exit")), finish()),
    )
    run = agent.run(
        *script,
        config=config,
        mode="restricted",
        allowed_tools=("mcp__s__echo",),
        answers=[Answer(allow=False)],
    )
    assert [it.permission.tool for it in run.asked] == ["mcp__s__exit"]
    assert run.results[1] == "!The user did not allow this."
    agent.run(finish(), config=config, mode="read-only")
    assert "mcp__" not in agent.model.turns[-1]
