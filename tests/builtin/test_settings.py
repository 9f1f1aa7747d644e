"""Providers and models in config.yaml. Nothing here sends a request."""

import socket

import pytest

from vincent.agents.catalog import Catalog
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.report import Report
from vincent.ops import builtin_agent
from vincent.settings import providers
from vincent.settings.config import Config


def config(**keys):
    return shapes.require(Config, keys)


@pytest.mark.parametrize(
    ("name", "env", "base_url"),
    [
        ("anthropic/a", {"ANTHROPIC_BASE_URL": "https://a.invalid/"}, "https://a.invalid"),
        ("openai/a/b", {"OPENAI_BASE_URL": "https://o.invalid/v1"}, "https://o.invalid/v1"),
        ("ollama/a:7b", {"OLLAMA_HOST": "box.invalid"}, "http://box.invalid:11434/v1"),
        ("ollama/a", {"OLLAMA_HOST": "box.invalid:9"}, "http://box.invalid:9/v1"),
        ("ollama/a", {"OLLAMA_HOST": "https://box.invalid"}, "https://box.invalid/v1"),
    ],
)
def test_a_usual_provider_takes_its_usual_variable(name, env, base_url):
    route = providers.route(Config(), name, env)
    assert (route.name, route.base_url, route.price) == (name, base_url, None)


def test_the_config_replaces_only_what_it_gives_and_comes_before_a_variable():
    given = config(providers={"openai": {"base_url": "http://gate.invalid/v1"}})
    route = providers.route(given, "openai/m", {"OPENAI_BASE_URL": "http://other.invalid"})
    assert (route.api, route.base_url, route.key_env) == (
        "responses",
        "http://gate.invalid/v1",
        "OPENAI_API_KEY",
    )
    with pytest.raises(ReasonedError, match="OPENAI_BASE_URL must be an address"):
        providers.route(Config(), "openai/m", {"OPENAI_BASE_URL": "file:///x"})


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"providers": {"p": {"api": "chat"}}}, "providers.p.base_url: base_url is required"),
        ({"providers": {"p": {"api": "chat", "base_url": "http://me:pw@h"}}}, "with no user or password"),
        ({"providers": {"openai": {"api": "completions"}}}, "must be one of anthropic, responses, chat"),
        ({"providers": {"openai": {"key_env": "sk-abc"}}}, "must be the name of a variable, not the key"),
        ({"models": {"qwen": {}}}, "must be written as PROVIDER/MODEL"),
        ({"models": {"openai/m": {"price": {"input": 1}}}}, "output is required"),
        ({"builtin": {"model": "opnai/m"}}, "did you mean 'openai'?"),
        ({"builtin": {"mcp_servers": {"s": {"command": []}}}}, "command: must not be empty"),
    ],
)
def test_a_mistake_is_named(keys, problem):
    report = Report()
    providers.check_config(shapes.read(Config, keys, report), report)
    assert [problem in str(it) for it in report.errors] == [True]


def test_it_is_the_default_only_with_a_model_and_no_other_agent(tmp_path):
    def default(**keys):
        return Catalog(
            config(environment={"inherit": "none", "set": {"PATH": str(tmp_path)}}, **keys)
        ).default_agent()

    assert default() == "claude"
    assert default(builtin={"model": "openai/m"}) == "builtin"
    assert (
        default(builtin={"model": "openai/m"}, agents={"mine": {"protocol": "exec", "command": ["/bin/sh"]}})
        == "mine"
    )


def test_doctor_sees_that_a_local_server_is_not_running():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        local = {"api": "chat", "base_url": f"http://127.0.0.1:{server.getsockname()[1]}/v1"}
        given = config(providers={"local": local}, builtin={"model": "local/m"})
        assert ["nothing listens at" in it for it in builtin_agent.problems(given)] == [True]
        server.listen()
        assert list(builtin_agent.problems(given)) == []
