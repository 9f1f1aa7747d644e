"""The built-in agent as a user meets it."""

import json
import tarfile

import pytest

from tests.support import builtin, proving
from tests.support.builtin import APIS, KEY, call, finish, turn
from tests.support.reviewing import finding, verdict
from tests.support.steps import agent, command, lane, rows, step
from tests.support.waiting import alive, eventually

OVERFLOW = {"status": 400, "body": {"error": {"message": "prompt is too long"}}}


@pytest.mark.parametrize("api", APIS)
def test_from_a_red_check_to_a_proven_merge_through_a_kill_and_two_summaries(site, model, latch, api):
    site.repository.commit(proving.FILES | proving.RED_TEST)
    builtin.install(site, model, api, model={"context": 100_000, "price": {"input": 1, "output": 5}})
    held = latch()
    model.script = [
        turn(call("read", path="calc.sh"), thinking="Look first.", fresh=90_000),
        finish("Nothing to do") | {"thinking": "It looks right."},
        turn(call("run", command=held.hold), thinking="This takes a while."),
        turn(call("search", pattern="add"), thinking="Back again."),
        OVERFLOW,
        turn(call("edit", path="calc.sh", old="$1 - $2", new="$1 + $2"), thinking="There."),
        finish("Mended the sign."),
    ]
    check = f"{proving.CHECK} && echo passed >report"
    started = site.start().cli(
        "run", "make add add", "--agent", "builtin", "--check", check, "--merge", "--detach"
    )
    assert started.returncode == 0, started.stderr
    shell = held.reached()
    site.crash_and_restart()
    task = site.wait(1)

    assert task["state"] == "done", task
    assert "$1 + $2" in site.repository.git("show", "main:calc.sh")
    assert proving.proof(site, task)["verdict"] == "proven"
    assert held.arrivals == [shell]
    assert not alive(shell)
    assert "FAILED tests/test_add.sh" in model.turns[2]
    assert "interrupted before this call returned" in model.turns[3]
    assert "make add add" in model.turns[-1]

    listed = site.get("/tasks/1/requests")
    assert [
        it["seat"][0] + str(it["status"]) for it in listed
    ] == "w200 s200 w200 w200 w200 w400 s200 w200 w200".split()
    recorded = [site.get(f"/tasks/1/requests/{it['seq']}") for it in listed if it["seat"] == "worker"]
    assert [it["request"]["body"] for it in recorded] == list(map(json.loads, model.turns))
    assert task["cost_usd"] == pytest.approx(sum(it["usage"]["cost_usd"] for it in listed if it["usage"]))
    assert all(KEY not in it.read_text() for it in site.data_dir.glob("transcripts/1/*"))
    journal = [json.loads(it) for it in site.request("GET", "/tasks/1/journal").body.splitlines()]
    kinds = [it["type"] for it in journal]
    counts = {"model.call": 9, "model.attempt": 9, "provider.request": 9, "compact.summarise.done": 2}
    counts |= {"finish.refused.verify": 1, "pin.restored": 1, "compact.restored": 1}
    assert {kind: kinds.count(kind) for kind in counts} == counts
    assert {it["execution_id"] for it in journal if it["type"] == "model.call"} == {"1.1", "1.2"}


def test_a_retry_resumes_after_a_kill_and_otherwise_has_the_earlier_answers(daemon, model):
    builtin.install(daemon, model)
    model.script = [
        turn(call("ask", questions=[{"question": "Which store?"}])),
        turn(call("run", command="kill -9 $PPID")),
        {"status": 400, "body": {"error": "bad"}},
        finish(),
    ]
    daemon.run(agent("work", "Go", max_retries=2))
    daemon.act(1, "answer", answers={"Which store?": "Postgres"})
    assert [state for _, state in rows(daemon.wait(1, "done"))] == ["failed", "failed", "succeeded"]
    assert "interrupted before this call returned" in model.turns[2]
    [_, afresh] = json.loads(model.turns[3])["messages"]
    assert afresh["content"].endswith("already:\n- Which store?\n  Postgres")


def test_it_serves_as_a_judge_and_as_a_reviewer(daemon, model):
    builtin.install(daemon, model)
    model.script = [
        finish(output={"ranking": ["b", "a"], "rationale": "b is plainer"}),
        turn(call("read", path="best")),
        finish(output=verdict(finding("best", title="Too plain"))),
    ]
    lanes = [lane(name, command("write", f"echo {name} >best")) for name in "ab"]
    task = daemon.run(
        step("fan_out", "try", lanes=lanes, merge={"strategy": "rank", "judge": {"agent": "builtin"}}),
        step("review", "look", reviewers=[{"agent": "builtin"}]),
    )
    assert (task["comparison"]["ranked_by"], task["comparison"]["rationale"]) == ("judge", "b is plainer")
    assert "1\\tb" in model.turns[2]
    assert task["block_reason"] == "review_blocked"
    assert "Too plain" in json.dumps(daemon.get("/tasks/1/findings"))
    assert {len(json.loads(it)["tools"]) for it in model.turns} == {3}


def test_a_person_answers_steers_follows_up_and_reads_the_requests(daemon, model, tmp_path):
    builtin.install(daemon, model, mcp_servers={})
    model.script = [
        turn(
            call("plan", items=[{"title": "Choose", "status": "done"}]),
            call("ask", questions=[{"question": "Which?"}]),
        ),
        turn(call("run", command="touch made"), hold=True),
        finish("First.\nSecond \x1b[31mline."),
    ]
    task = daemon.run(agent("work", "Go", permission_mode="restricted"))
    assert [it["text"] for it in task["pending_input"]["questions"]] == ["Which?"]
    daemon.act(1, "answer", answers={"Which?": "Blue"})
    model.await_turns(2)
    assert [it["outcome"] for it in eventually(lambda: daemon.get("/tasks/1/requests")[1:])] == ["incomplete"]
    daemon.act(1, "steer", text="Hurry up")
    model.release()
    daemon.until(1, lambda it: "permission" in it.get("pending_input", {}))
    daemon.act(1, "answer", allow=True)
    task = daemon.after(daemon.wait(1, "done"), "follow_up", prompt="Once more")
    assert [state for _, state in rows(task)] == ["succeeded"] * 2
    assert all(it in model.turns[-1] for it in ("Blue", "Hurry up", "Once more"))

    logs = daemon.cli("task", "logs", 1, "--run", 1).stdout
    assert "[x] Choose" in logs
    assert "  First.\n  Second line.\n" in logs
    listing = daemon.cli("task", "requests", 1).stdout.splitlines()
    assert listing[1].split()[2:] == ["work", "mock/m", "completed", "100", "1000", "20", "tool_calls"]
    whole = daemon.cli("task", "requests", 1, 4).stdout
    assert "The user answered: Blue\n" in whole
    assert "\x1b" not in whole
    assert "has no request 9" in daemon.cli("task", "requests", 1, 9).stderr
    daemon.request("POST", "/daemon/backup", {"path": str(archive := tmp_path / "backup.tar.gz")})
    with tarfile.open(archive) as backup:
        assert b'{"type":"request"' in backup.extractfile("transcripts/1/0-1.jsonl").read()
    (daemon.data_dir / "transcripts/1/0-1.jsonl").unlink()
    assert "has been removed" in daemon.request("GET", "/tasks/1/requests/1").error["message"]


def test_a_key_that_commands_and_checks_inherit_is_masked_in_all_that_is_shown(daemon):
    daemon.configure(environment={"set": {"OPENAI_API_KEY": KEY}})
    # The line is so long that it is stored in pieces.
    show = 'echo "${#OPENAI_API_KEY} $OPENAI_API_KEY"; yes $OPENAI_API_KEY | head -9000 | tr -d "\\n" >&2'
    task = daemon.run(command("show", show, check=f"{show}; false"))
    assert task["block_reason"] == "check_failed"
    [transcript] = (it.read_text() for it in daemon.data_dir.glob("transcripts/1/*"))
    assert transcript.count(f"{len(KEY)} [masked]") == 2
    assert transcript.count("[masked]") == 2 * 9001
    assert KEY[:6] not in transcript + json.dumps([task, daemon.get("/tasks/1/steps")])


def test_a_result_that_holds_a_key_reaches_the_next_step_whole(daemon):
    daemon.configure(environment={"set": {"OPENAI_API_KEY": KEY}})
    same = 'test {{ steps.read.result }} = "$OPENAI_API_KEY"'
    assert daemon.run(command("read", 'echo "$OPENAI_API_KEY"'), command("compare", same))["state"] == "done"


def test_what_is_not_set_up_blocks_at_once_and_says_what_to_set(daemon, model):
    def blocked(**keys):
        task = daemon.run(agent("work", "Go", agent="builtin", max_retries=3), **keys)
        assert len(task["steps"]) == 1
        return f"{task['block_reason']}: {task['block_message']}"

    def listed():
        return next(it for it in daemon.get("/agents")["agents"] if it["name"] == "builtin")

    assert not listed()["available"]
    assert "set builtin.model" in listed()["error"]
    assert "builtin: needs a model" in daemon.cli("doctor").stdout
    assert "agent_unavailable: Step 'work' failed: no model is chosen. Give --model" in blocked()
    daemon.configure(
        **builtin.settings(model.url, "chat", mcp_servers={"s": {"command": ["true"], "env": {"A": "b"}}})
    )
    assert daemon.get("/config")["builtin"]["mcp_servers"]["s"]["env"] != {"A": "b"}
    assert [listed()[key] for key in ("available", "default", "logged_in", "default_model")] == [
        True,
        True,
        False,
        "mock/m",
    ]
    assert "unknown provider; did you mean 'mock'?" in blocked(agent="builtin", model="mok/m")
    assert "agent_unauthenticated: Step 'work' failed: MOCK_KEY is not set" in blocked()
    assert ["MOCK_KEY is not set" in it["message"] for it in daemon.get("/doctor")["problems"]] == [True]
    builtin.install(daemon, model)
    assert daemon.get("/doctor")["problems"] == []
    model.script = [turn(call("search"))]
    assert "cost_limit: Step 'work' failed: the attempt has used 240 tokens" in blocked(max_task_tokens=200)
    assert "--agent builtin" in daemon.cli("agent").stderr
    assert "mock/m has no price" in daemon.cli("task", "add", "x", "--max-cost", 1, "--paused").stderr
