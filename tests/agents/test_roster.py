import pytest

from vincent.agents import roster
from vincent.agents.catalog import Catalog
from vincent.model.report import Report
from vincent.settings.config import AgentSettings, Config, EnvironmentPolicy

MINE = AgentSettings(protocol="exec", command=("my-agent", "--yes"))


def with_installed(folder, *programs, **config):
    for program in programs:
        (folder / program).touch(0o755)
    return Config(environment=EnvironmentPolicy(inherit="none", set={"PATH": str(folder)}), **config)


def test_built_in_agents_come_in_their_order_and_then_the_users():
    names = roster.names(Config(agents={"mine": MINE, "codex": AgentSettings(path="/opt/codex")}))
    assert names == ["claude", "codex", "cursor", "agent6", "gemini", "opencode", "builtin", "mine"]


@pytest.mark.parametrize(
    ("installed", "configured", "default"),
    [
        (["opencode", "cursor-agent"], "", "cursor"),
        (["my-agent"], "", "mine"),
        (["claude"], "codex", "codex"),
        ([], "", "claude"),
    ],
)
def test_the_default_is_the_configured_agent_or_the_first_installed(installed, configured, default, tmp_path):
    config = with_installed(tmp_path, *installed, default_agent=configured, agents={"mine": MINE})
    assert Catalog(config).default_agent() == default


def test_path_replaces_only_the_program_and_env_goes_over_the_policy(tmp_path):
    mine = AgentSettings(protocol="acp", command=("a", "serve"), path="/opt/b", env={"PATH": "/opt"})
    agent = roster.find(with_installed(tmp_path, agents={"mine": mine}), "mine")
    assert (agent.command, agent.variables, agent.locate()) == (("/opt/b", "serve"), {"PATH": "/opt"}, None)
    assert "agents.mine.path" in agent.not_installed


@pytest.mark.parametrize(
    ("config", "path", "words"),
    [
        (Config(agents={"claud": AgentSettings()}), "agents.claud.protocol", "did you mean 'claude'"),
        (
            Config(agents={"mine": AgentSettings(protocol="acp")}),
            "agents.mine.command",
            "command is required",
        ),
        (Config(default_agent="codx"), "default_agent", "did you mean 'codex'"),
    ],
)
def test_a_config_error_names_its_key(config, path, words):
    report = Report()
    roster.check_config(config, report)
    [finding] = report.errors
    assert finding.path == path
    assert words in finding.message
