"""`vincent mcp`, through the official SDK's client and through bare lines."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from tests.support.reviewing import answers, finding
from tests.support.steps import lane, step
from vincent.cli.mcp.reading import bounded

GATE = {"id": "look", "type": "manual"}


def command(run):
    return {"id": "say", "type": "command", "run": run}


def talk(site, conversation, cwd=None, **variables):
    async def connect():
        program, *args = site.program
        server = StdioServerParameters(
            command=program, args=[*args, "mcp"], env=site.env | variables, cwd=cwd or site.repository.path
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
            *("task_proof", "task_compare", "task_wait", "task_cancel", "task_add"),
            *("project_ls", "workflow_ls", "workflow_show", "agents", "inbox", "usage"),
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


def test_each_reading_tool_gives_what_its_command_prints(daemon):
    daemon.script_agent(answers(finding("made", severity="warn")))
    daemon.add_workflow("gate", GATE)
    lanes = [lane("a", command("echo a >made") | {"check": "true"})]
    best = step("fan_out", "best", lanes=lanes, merge={"strategy": "rank"})
    task = daemon.run(best, step("review", "review"))["id"]
    daemon.after({"id": task}, "prove")
    long = daemon.create(GATE, description="long " * 13_000, paused=True)

    async def conversation(client):
        for tool, arguments, path, telling in [
            ("task_ls", {"state": "done"}, "/tasks?state=done", "A task"),
            ("task_receipt", {"id": task}, f"/tasks/{task}/receipt", "passed"),
            ("task_checkpoints", {"id": task + 1}, f"/tasks/{task + 1}/checkpoints", "after_attempt"),
            ("task_proof", {"id": task}, f"/tasks/{task}/proof", "verdict"),
            ("task_findings", {"id": task}, f"/tasks/{task}/findings", "Wrong"),
            ("workflow_ls", {}, "/workflows?project_id=1", "gate"),
            ("workflow_show", {"workflow": "gate"}, "/workflows/definition?project_id=1&name=gate", "look"),
            ("agents", {}, "/agents", "fake"),
        ]:
            text = await said(client, tool, **arguments)
            assert telling in text, tool
            assert json.loads(text) == daemon.get(path), tool
        assert (await answer(client, "task_compare", id=task))["winner"] == task + 1
        logs = await said(client, "task_logs", id=task)
        assert "with 1 finding." in logs
        assert '"findings"' not in logs
        assert '"findings"' in await said(client, "task_logs", id=task, verbose=True)
        shown = await answer(client, "task_show", id=long)
        assert "[cut: " in shown["description"]
        assert shown | {"description": ""} == daemon.task(long) | {"description": ""}

    talk(daemon, conversation)


def test_a_long_answer_stays_json_and_says_what_it_lacks():
    steps = [{"id": number, "said": f"first{'.' * 9000}last"} for number in range(3000)]
    text = bounded({"steps": steps, "state": "done"})
    assert 25_000 < len(text) <= 50_000
    kept, state = json.loads(text).values()
    marker = kept.pop(len(kept) // 2)
    assert (state, kept[0]["id"], kept[-1]["id"]) == ("done", 0, 2999)
    assert marker == f"[cut: {3000 - len(kept)} items]"
    start, lost, end = re.fullmatch(r"(first\.+)\[cut: (\d+) characters\](\.+last)", kept[0]["said"]).groups()
    assert len(start) + int(lost) + len(end) == 9009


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


def test_a_warning_about_a_checks_last_line_refuses_no_task(daemon):
    daemon.add_workflow("lines", command("echo {{ task.title }}") | {"check": "false\necho linted"})
    assert daemon.project_id

    async def conversation(client):
        assert (await answer(client, "task_add", title="T", workflow="lines"))["id"] == 1

    talk(daemon, conversation)


def test_a_task_made_inside_a_restricted_task_is_no_freer(daemon):
    daemon.add_workflow("gate", GATE)
    daemon.add_workflow("runs", command("true"))
    daemon.configure(runners={"box": {"type": "prefix", "command": ["env"]}})
    split = step("fan_out", "split", lanes=[lane("a", GATE)])
    caller = daemon.create(split, restricted=True, max_task_tokens=500, runner="box")
    daemon.wait(caller, "awaiting_children")
    (within_its_lane := Path(daemon.wait(caller + 1)["worktree_path"], "lib/.git")).mkdir(parents=True)

    async def conversation(client):
        wanted = {"title": "T", "project": str(daemon.project_id)}
        made = await answer(client, "task_add", **wanted, workflow="gate", restricted=False)
        assert (made["restricted"], made["max_task_tokens"], made["runner_override"]) == (True, 500, "box")
        assert "freer" in await said(client, "task_add", True, **wanted, workflow="runs")

    talk(daemon, conversation, VINCENT_TASK_ID=str(caller))
    talk(daemon, conversation, cwd=within_its_lane.parent)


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


def test_the_schemas_describe_what_the_tools_take(daemon):
    daemon.add_workflow("gate", GATE)
    project, task = daemon.project_id, daemon.run(GATE)["id"]

    async def conversation(client):
        tools = {it.name: it for it in (await client.list_tools()).tools}
        for tool in tools.values():
            Draft202012Validator.check_schema(tool.input_schema)
            assert not re.search(r"--\w|`vincent|exit \d|repeat for", tool.model_dump_json()), tool.name
        for name, arguments, is_valid in [
            ("task_add", {"title": "T", "project": project, "workflow": "gate", "after": [task]}, True),
            ("task_add", {"title": "T", "project": str(project), "workflow": "gate"}, True),
            ("task_add", {"workflow": "gate"}, False),
            ("task_ls", {"project": project}, True),
            ("task_ls", {"project": "repo"}, True),
            ("task_ls", {"project": True}, False),
            ("task_show", {"id": float(task)}, True),
            ("task_show", {"id": 1.5}, False),
            ("workflow_ls", {"project": project}, True),
            ("workflow_show", {"workflow": "gate", "project": project}, True),
            *((name, {}, False) for name, tool in tools.items() if tool.input_schema["required"]),
            *((name, {}, True) for name, tool in tools.items() if not tool.input_schema["required"]),
        ]:
            assert Draft202012Validator(tools[name].input_schema).is_valid(arguments) == is_valid, arguments
            await said(client, name, not is_valid, **arguments)

    talk(daemon, conversation)


def test_an_error_names_an_argument_and_not_its_flag(daemon):
    async def conversation(client):
        assert (await said(client, "workflow_ls", True)).endswith("or pass project")

    talk(daemon, conversation)


def test_a_wait_reports_progress_for_as_long_as_it_lasts(daemon, latch):
    held, reports = latch(), []
    task = daemon.create(command(held.hold))
    held.reached()

    async def hear(progress, total, message):
        reports.append((progress, message))
        if len(reports) == 2:
            held.open()

    async def conversation(client):
        result = await client.call_tool("task_wait", {"id": task}, progress_callback=hear)
        assert json.loads(result.content[0].text)["state"] == "done"

    talk(daemon, conversation)
    assert reports[:2] == [(1, "Task 1 is running."), (2, "Task 1 is running.")]


def greeting(revision):
    return line("initialize", {"protocolVersion": revision}, id=0)


def batch(*lines):
    return f"[{','.join(lines)}]"


def test_a_batch_gets_one_list_of_responses(daemon):
    held = daemon.create(GATE, after=[daemon.run(GATE)["id"]])
    _, empty, responses = exchange(
        daemon,
        greeting("2025-03-26"),
        batch(),
        batch(line("notifications/initialized", {})),
        batch(
            line("ping", {}, id=1),
            line("tools/call", {"name": "task_show", "arguments": {"id": held}}, id=2),
            line("tools/call", {"name": "task_wait", "arguments": {"id": held}}, id=3),
            greeting("2025-03-26"),
            "7",
        ),
        line("notifications/cancelled", {"requestId": 3}),
    )
    assert empty["error"]["code"] == -32600
    assert {it["id"] for it in responses if "result" in it} == {1, 2}
    assert {it["id"] for it in responses if "error" in it} == {0, None}


def test_a_later_revision_has_no_batches(site):
    _, refusal = exchange(site, greeting("2025-06-18"), batch(line("ping", {}, id=1)))
    assert refusal["error"]["code"] == -32600
