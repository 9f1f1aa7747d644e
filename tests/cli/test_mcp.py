"""`vincent mcp`, through the official SDK's client and through bare lines."""

import asyncio
import json
import subprocess

from mcp import Client, StdioServerParameters

GATE = {"id": "look", "type": "manual"}


def command(run):
    return {"id": "say", "type": "command", "run": run}


def talk(site, conversation, **variables):
    async def connect():
        program, *args = site.program
        server = StdioServerParameters(
            command=program, args=[*args, "mcp"], env=site.env | variables, cwd=site.repository.path
        )
        async with Client(server) as client:
            await conversation(client)

    asyncio.run(connect())


async def said(client, tool, failed=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == failed, result.content
    return result.content[0].text


async def answer(client, tool, **arguments):
    return json.loads(await said(client, tool, **arguments))


def line(method, params, **keys):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **keys})


def exchange(site, *lines):
    done = subprocess.run(
        [*site.program, "mcp"], input="\n".join(lines), env=site.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(it) for it in done.stdout.splitlines()]


def test_a_client_lists_the_tools_creates_a_task_waits_and_reads_it(daemon):
    daemon.add_workflow("count", command("seq 20000 | tee numbers; echo {{ task.title }}"))

    async def conversation(client):
        assert {tool.name for tool in (await client.list_tools()).tools} == {
            *(f"task_{it}" for it in ("ls", "show", "logs", "diff", "receipt", "checkpoints", "findings")),
            *("task_compare", "task_wait", "task_cancel", "task_add"),
            *("project_ls", "workflow_ls", "workflow_show", "agents"),
        }
        assert "not registered" in await said(client, "workflow_ls", True)
        assert "not registered" in await said(client, "task_add", True, title="T")
        assert await answer(client, "project_ls") == []
        project = str(daemon.project_id)
        made = await answer(client, "task_add", title="a; b", workflow="count", project=project)
        assert (await answer(client, "task_wait", id=made["id"]))["state"] == "done"
        logs, diff = [await said(client, tool, id=made["id"]) for tool in ("task_logs", "task_diff")]
        assert "a; b" in logs
        assert "+1\n" in diff
        assert all("[cut" in it and len(it) <= 50_000 for it in (logs, diff))
        assert (await answer(client, "task_diff", id=made["id"], stat=True))[0]["added"] == 20000
        held = daemon.create(GATE, after=[daemon.run(GATE)["id"]])
        assert (await answer(client, "task_wait", id=held, timeout="1ms"))["timed_out"]
        assert (await answer(client, "task_cancel", id=held))["state"] == "aborted"

    talk(daemon, conversation)


def test_no_tool_merges_chooses_a_command_or_takes_an_unlisted_argument(daemon):
    check = [{"name": "check", "default": "true"}]
    daemon.add_workflow("lands", {"id": "land", "type": "merge"})
    daemon.add_workflow("field", command("{{ task.fields.check | raw }}"), fields=check)
    daemon.add_workflow("title", command("{% if step.attempt > 1 %}{{ task.title | raw }}{% endif %} :"))
    daemon.add_workflow("evals", command("eval {{ task.description }}"))
    daemon.add_workflow("includes", {"id": "in", "type": "include", "workflow": "lands"})
    daemon.add_workflow(
        "lanes", {"id": "out", "type": "fan_out", "lanes": [{"id": "a", "workflow": "title"}]}
    )
    daemon.add_workflow(
        "forks", {"id": "out", "type": "fan_out", "lanes": [{"id": "a", "workflow": "lands"}]}
    )
    assert daemon.project_id

    async def conversation(client):
        async def refusal(**arguments):
            return await said(client, "task_add", True, title="T", **arguments)

        for name in ("lands", "includes"):
            assert "merges" in await refusal(workflow=name)
        assert "merge" in await refusal(workflow="forks")
        for name in ("title", "evals", "lanes"):
            assert "shell code" in await refusal(workflow=name)
        assert "shell code" in await refusal(workflow="field", fields={"check": "id"})
        for key in ("workflow_yaml", "runner", "max_task_cost_usd", "max_task_tokens", "merge"):
            assert "no such argument" in await refusal(**{key: "0"})
        assert "must be a JSON object" in await refusal(fields=["a=b"])
        assert "must be a JSON integer" in await said(client, "task_show", True, id=True)
        assert daemon.get("/tasks") == []
        assert (await answer(client, "task_add", title="T", workflow="field"))["id"] == 1

    talk(daemon, conversation)


def test_a_task_made_inside_a_restricted_task_is_no_freer(daemon):
    daemon.add_workflow("gate", GATE)
    daemon.add_workflow("runs", command("true"))
    caller = daemon.create(GATE, restricted=True, max_task_tokens=500)

    async def conversation(client):
        made = await answer(client, "task_add", title="T", workflow="gate", restricted=False)
        assert (made["restricted"], made["max_task_tokens"]) == (True, 500)
        assert "freer" in await said(client, "task_add", True, title="T", workflow="runs")

    talk(daemon, conversation, VINCENT_TASK_ID=str(caller))


def test_a_wait_holds_nothing_up_and_is_not_answered_once_cancelled(daemon):
    held = daemon.create(GATE, after=[daemon.run(GATE)["id"]])
    replies = exchange(
        daemon,
        line("tools/call", {"name": "task_wait", "arguments": {"id": held, "timeout": "1h"}}, id=1),
        line("ping", {}, id=2),
        line("notifications/cancelled", {"requestId": 1}),
    )
    assert [it["id"] for it in replies] == [2]


def test_bad_messages_and_a_missing_daemon_get_errors(site):
    *errors, last = exchange(
        site,
        "{nope",
        "[]",
        line("tasks/approve", {}, id=1),
        line("tools/call", {"name": "task_approve"}, id=2),
        line("tools/call", {"name": "task_ls"}, id=3),
    )
    assert [it["error"]["code"] for it in errors] == [-32700, -32600, -32601, -32602]
    assert last["result"]["isError"]
    assert "vincent daemon start" in last["result"]["content"][0]["text"]
