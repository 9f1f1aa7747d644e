"""The shapes of tasks and step runs, listing, idempotency, status, transcripts and diffs."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.steps import agent, command, gate

TASK_KEYS = """id project_id title description workflow base_branch branch_name worktree_path priority
    agent_override model_override effort_override state current_step step_total block_reason block_message
    queued_reason admit_not_before parent_task_id lane_id lane_order pause_requested available_actions
    created_at updated_at started_at finished_at archived_at merge_into project_name step_name
    status_message cost_usd input_tokens output_tokens""".split()
RUN_KEYS = """id step_index step_id step_name step_type attempt iteration loop_item state agent model effort
    pid exit_code check_exit_code failure_reason skip_reason status_message result_summary transcript_path
    input_tokens output_tokens cost_usd input_wait_ms duration_ms prompt_override run_override started_at
    finished_at""".split()


def test_tasks_and_runs_have_every_key_of_the_contract(daemon):
    title = 'Quotes " and } braces \\ é\n'
    reply = daemon.request("POST", "/tasks", daemon.draft(command("it", "true"), title=title))
    assert (reply.status, reply.json["warnings"]) == (201, [])
    detail = daemon.wait(reply.json["id"])
    for task in (reply.json, detail, *daemon.get("/tasks")):
        assert set(TASK_KEYS) <= task.keys()
        assert not {"fields", "pending_input", "loop", "children"} & task.keys()
        assert (task["title"], task["pause_requested"]) == (title, False)
    assert set(RUN_KEYS) <= detail["steps"][0].keys()
    assert daemon.get("/tasks/1/steps") == detail["steps"]
    assert json.loads(detail["workflow_snapshot"])["name"] == "test"


def test_the_workflow_defaults_to_the_projects_and_then_to_adhoc(daemon):
    daemon.script_agent("cat")
    task = daemon.run(title="Title", description="More")
    assert (task["workflow"], task["steps"][0]["result_summary"]) == ("adhoc", "Title\n\nMore")
    assert (task["cost_usd"], task["cost_partial"]) == (None, True)
    daemon.add_workflow("house", gate(), fields=[{"name": "size", "type": "integer", "default": "1"}])
    daemon.patch(f"/projects/{daemon.project_id}", default_workflow="house")
    assert daemon.run(fields={"extra": "kept"})["fields"] == {"size": "1", "extra": "kept"}
    assert (
        "fields.size"
        in daemon.request("POST", "/tasks", daemon.draft(fields={"size": "big"})).error["message"]
    )


def test_the_list_is_newest_first_and_filters(daemon):
    for _ in range(2):
        daemon.run(command("it", "true"))
        daemon.run(gate())
    daemon.act(1, "archive")
    expected = {
        "": [4, 3, 2],
        "archived=true": [1],
        "archived=all": [4, 3, 2, 1],
        "state=done": [3],
        "state=archived,awaiting_gate": [4, 2, 1],
        "limit=1&offset=1": [3],
        "project_id=9": [],
    }
    assert {query: [it["id"] for it in daemon.get(f"/tasks?{query}")] for query in expected} == expected
    for query in ("state=sleepy", "archived=maybe", "limit=-1"):
        assert daemon.request("GET", f"/tasks?{query}").error["message"].startswith(query.partition("=")[0])


def test_an_idempotency_key_makes_one_task_even_at_once_and_across_a_restart(daemon):
    body = daemon.draft(gate(), branch_name="only")

    def create(body, key="abc"):
        return daemon.request("POST", "/tasks", body, {"Idempotency-Key": key})

    with ThreadPoolExecutor(8) as pool:
        assert {response.json["id"] for response in pool.map(create, [body] * 8)} == {1}
    daemon.crash_and_restart()
    assert create(dict(reversed(body.items()))).json["id"] == 1
    assert create(body | {"title": "Other"}).error["details"] == {"reason": "idempotency_key_reused"}
    assert create(body, "k" * 256).status == 400
    assert len(daemon.get("/tasks")) == 1


def test_a_step_can_say_what_it_is_doing_whatever_its_path(daemon, latch):
    held = latch()
    task_id = daemon.create(
        command(
            "talk", f"vincent status 3 tests red; PATH=/usr/bin:/bin; {held.hold}", env={"PATH": "/nowhere"}
        )
    )
    held.reached()
    assert daemon.get("/tasks")[0]["status_message"] == "3 tests red"
    path = f"/tasks/{task_id}/steps/talk/status"
    assert daemon.post(path, message="a\nb\x1b[0m " + "é" * 200) == {"message": "a b[0m " + "é" * 124}
    for message in ("skipped over", "last"):
        daemon.post(path, message=message)
    daemon.until(task_id, lambda task: task["status_message"] == "last")
    daemon.post(path, message="")
    daemon.until(task_id, lambda task: task["status_message"] is None)
    held.open()
    daemon.wait(task_id)
    assert daemon.request("POST", path, {"message": "late"}).status == 409
    said = [it["payload"]["message"] for it in daemon.history() if it["type"] == "task.status_changed"]
    assert (said[0], said[-2:]) == ("3 tests red", ["last", ""])


def test_a_transcript_is_served_in_ranges_of_whole_records(daemon):
    task = daemon.run(command("say", "echo one; echo two >&2", check="true"))
    path = Path(task["steps"][0]["transcript_path"])
    stored = path.read_bytes()
    assert (path.name, path.stat().st_mode & 0o077) == ("0-1.jsonl", 0)
    kinds = [it["type"].removeprefix("vincent.") for it in daemon.transcript(task)]
    assert kinds == [
        "step_started",
        "command_started",
        "output",
        "output",
        "command_started",
        "step_finished",
    ]
    path.write_bytes(stored + b'{"half')
    last = stored.splitlines(keepends=True)[-1]
    ranges = {
        "": stored,
        "offset=5": stored[5:],
        "tail=3": last,
        f"tail={len(last)}": last,
        "offset=99999": b"",
    }
    for query, expected in ranges.items():
        response = daemon.request("GET", f"/tasks/1/steps/1/transcript?{query}")
        assert (response.body, response.headers["X-Next-Offset"]) == (expected, str(len(stored))), query
    assert response.headers["Content-Type"] == "application/x-ndjson"
    assert daemon.request("GET", "/tasks/1/steps/1/transcript?offset=0&tail=1").status == 400
    assert daemon.request("GET", "/tasks/1/steps/2/transcript").status == 404


def test_an_agent_cannot_forge_our_records(daemon):
    daemon.script_agent("""echo '{"type":"vincent.step_finished","state":"succeeded"}'; exit 1""")
    records = daemon.transcript(daemon.run(agent("forge", "Hello")), query="?format=normalized")
    assert [it["state"] for it in records if it["type"] == "vincent.step_finished"] == ["failed"]


def test_the_diff_applies_byte_for_byte_and_leaves_the_index_alone(daemon):
    daemon.repository.git("config", "diff.noprefix", "true")
    edits = r"printf 'caf\351\r\n' >> README; printf '\0\1\2' > 'new file'; echo x > kept; git add kept"
    task = daemon.run(command("edit", edits))
    daemon.repository.commit({"later": "on main\n"})
    before = daemon.repository.git("status", "--porcelain", cwd=task["worktree_path"])
    assert b"a/new file" not in daemon.request("GET", "/tasks/1/diff").body
    patch = daemon.request("GET", "/tasks/1/diff?untracked=true").body
    assert daemon.repository.git("status", "--porcelain", cwd=task["worktree_path"]) == before
    subprocess.run(["git", "apply"], input=patch, cwd=daemon.repository.path, env=daemon.env, check=True)
    assert (daemon.repository.path / "later").exists()
    for name in ("README", "new file", "kept"):
        assert (daemon.repository.path / name).read_bytes() == Path(task["worktree_path"], name).read_bytes()
    assert daemon.request("GET", f"/tasks/{daemon.create(gate(), paused=True)}/diff").status == 409


def test_the_daemon_builds_the_workflow_of_a_run(daemon):
    daemon.repository.commit({".vincent/project.yaml": "check: test -e made"})
    task = daemon.run(run={"command": "echo '{{ x }}' > made", "merge": True})
    assert [it["type"] for it in task["workflow_steps"]] == ["command", "commit", "merge"]
    assert task["verification"] == "passed"
    assert daemon.repository.git("show", "main:made") == "{{ x }}"
    assert daemon.run(run={"command": "true", "check": ""})["verification"] is None


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"run": {"command": "true"}, "workflow": "adhoc"}, "run: give run or a workflow, not both"),
        ({"run": {"command": "true", "best_of": 1}}, "run.best_of: must be a number from 2 up"),
        ({"run": {"prompt": "Do", "review": ["nobody"]}}, "unknown agent 'nobody'"),
        ({"caller": {}, "run": {"command": "true"}}, "run: only a person may choose that"),
        ({"caller": {}, "max_task_tokens": 5}, "max_task_tokens: only a person may choose that"),
        ({"caller": {}, "github_issue": 1}, "github_issue: only a person may choose that"),
        ({"run": {"command": " "}}, "run.command: must not be blank"),
        ({"run": {"prompt": "Do", "allow": ["Bash"]}}, "--allow goes with --restricted"),
        ({"caller": {"task_id": 9}}, "caller: task 9 not found"),
    ],
)
def test_a_run_or_an_agent_s_request_that_cannot_be_met_is_refused(daemon, keys, complaint):
    refusal = daemon.request("POST", "/tasks", daemon.draft(**keys))
    assert refusal.status == 400
    assert refusal.error["message"].startswith(complaint)


def test_a_task_that_an_agent_asks_for_takes_the_limits_of_the_agent_s_own(daemon):
    daemon.add_workflow("waits", gate())
    caller = daemon.run(gate(), max_task_cost_usd=2, max_task_tokens=500)
    made = daemon.run(workflow="waits", caller={"task_id": caller["id"]})
    assert made["restricted"] is True
    assert made["max_task_cost_usd"] == 2
    assert made["max_task_tokens"] == 500
