"""The built-in agent with a real model server and a real MCP server.

The model is far too small to code. It shows that the wire works and that nonsense is survived.
"""

import json
import socket
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.real_agents.clis import INSTALLED
from tests.support import builtin
from tests.support.builtin import APIS, call, finish, turn
from tests.support.steps import agent
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(900)]
HERE, CONTEXT = Path(__file__).parent, 4096


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    """The address of a llama-server that wants a key."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    home = tmp_path_factory.mktemp("llama")
    argv = [INSTALLED / "llama/server/bin/llama-server", "--model", INSTALLED / "llama/model.gguf", "--jinja"]
    argv += ["--chat-template-file", HERE / "tools.jinja", "--api-key", builtin.KEY]
    argv += f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --parallel 1 --threads 1 --temp 0".split()

    def is_ready():
        assert server.poll() is None, (home / "log").read_text()
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200

    with (
        open(home / "log", "w") as log,
        subprocess.Popen(argv, env={"HOME": str(home)}, stdout=log, stderr=log) as server,
    ):
        try:
            eventually(is_ready)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def run(daemon, url, api, prompt, key=builtin.KEY, **keys):
    settings = builtin.settings(url, api, model={"max_output": 60}, max_turns=4)
    daemon.configure(**settings, agents={"builtin": {"env": {"MOCK_KEY": key}}})
    task_id = daemon.create(agent("work", prompt, permission_mode="restricted", on_input="deny", **keys))
    eventually(lambda: daemon.task(task_id)["state"] in ("done", "blocked"), patience=600)
    return daemon.task(task_id), daemon.get(f"/tasks/{task_id}/requests")


@pytest.mark.parametrize("api", APIS)
def test_a_real_model_calls_a_tool_hears_its_result_and_cannot_fake_a_success(built, llama, api):
    task, requests = run(built.start(), llama, api, "Read README", check="test -e never")
    assert task["block_reason"] in ("agent_error", "check_failed")
    assert "without a result" not in task["block_message"]
    assert len(requests) > 1
    assert {it["outcome"] for it in requests} == {"completed"}
    assert all(it["usage"]["output_tokens"] for it in requests)
    assert requests[1]["usage"]["cache_read_tokens"] > 0
    assert "1\\thello" in json.dumps(built.get("/tasks/1/requests/2")["request"]["body"])

    task, _ = run(built, llama, api, "word " * 2 * CONTEXT)
    assert "does not fit the context" in task["block_message"]
    task, _ = run(built, llama, api, "Go", key="wrong")
    assert task["block_reason"] == "agent_unauthenticated"


def test_the_tools_of_a_server_on_the_official_sdk(built, model):
    server = {"command": [sys.executable, str(HERE / "sdk_mcp_server.py")]}
    builtin.install(built, model, "anthropic", mcp_servers={"sums": server})
    calls = call("mcp__sums__add", a=2, b=3), call("mcp__sums__add", a="x"), call("mcp__sums__draw")
    model.script = [turn(*calls), finish()]
    assert built.start().run(agent("work", "Go"))["state"] == "done"
    sent = json.loads(model.turns[-1])
    assert sent["tools"][-2]["description"] == "Adds two numbers."
    good, bad, picture = sent["messages"][-1]["content"]
    assert (good["content"][0]["text"], good["is_error"]) == ("5", False)
    assert bad["is_error"]
    assert picture["content"][1]["source"]["media_type"] == "image/png"
