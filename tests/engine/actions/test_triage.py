"""A person's say in findings."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.reviewing import answers, finding
from tests.support.steps import agent, command, gate, step

EDIT = command("edit", "echo new > new")


@pytest.fixture
def blocked(daemon):
    daemon.script_agent(answers(finding("new")), "critic")
    return daemon.run(EDIT, step("review", "review"))


def test_a_repeated_request_acts_once_and_a_stale_version_is_refused(daemon, blocked):
    def send(action, **body):
        return daemon.request("POST", f"/tasks/1/findings/1/{action}", body)

    version = daemon.get("/tasks/1/findings")["version"]
    resolve = {
        "request_id": "a",
        "expected_version": version,
        "resolution": {"disposition": "wont_fix", "reason": "Fine"},
    }
    first = send("resolve", **resolve).json
    assert first == {"request_id": "a", "finding_id": "1", "version": version + 1, "status": "resolved"}
    assert send("reopen", request_id="b", expected_version=version).error["details"] == {
        "reason": "stale_version",
        "version": version + 1,
    }
    assert send("reopen", request_id="a").error["details"] == {"reason": "request_id_reused"}
    assert send("reopen", request_id="b", expected_version=version + 1).status == 200
    assert send("resolve", **resolve).json == first
    assert daemon.get("/tasks/1/findings")["findings"][0]["status"] == "open"
    assert [send("fix", request_id="c").json["status"] for _ in range(2)] == ["submitted"] * 2
    assert [run["step_id"] for run in daemon.wait(1)["steps"]].count("__repair") == 1
    assert daemon.request("POST", "/tasks/1/findings/9/fix").status == 404


def test_resolving_what_blocks_lets_a_retry_pass_without_a_new_panel(daemon, blocked):
    assert "1 block new:1 Wrong" in daemon.cli("task", "findings", 1).stdout
    assert "is resolved" in daemon.cli("finding", "resolve", 1, 1, "--as", "false_positive").stdout
    assert (daemon.after(blocked, "retry")["state"], len(daemon.get("/tasks/1/findings")["panels"])) == (
        "done",
        1,
    )
    Path(blocked["worktree_path"], "new").write_text("changed\n")
    assert daemon.get("/tasks/1/findings")["freshness"] == "stale"
    kinds = [json.loads(line)["type"] for line in daemon.cli("task", "journal", 1).stdout.splitlines()]
    assert [it for it in kinds if it.startswith("review")] == [
        "review.start",
        "review.verdict",
        "review.panel",
        "review.finding.resolved",
    ]


def test_the_journal_says_what_each_finding_is_a_persons_too(daemon, blocked):
    daemon.post("/tasks/1/findings", title="Mine", location={"path": "README", "start_line": 1})
    told = [
        (record["type"], it["title"], it["severity"], it["location"]["path"])
        for record in map(json.loads, daemon.cli("task", "journal", 1).stdout.splitlines())
        for it in record.get("finding_details", ())
    ]
    assert told == [
        ("review.verdict", "Wrong", "block", "new"),
        ("review.panel", "Wrong", "block", "new"),
        ("review.finding.added", "Mine", "warn", "README"),
    ]


def test_an_open_blocking_finding_stops_a_merge_unless_forced(daemon, blocked):
    task = daemon.after(blocked, "skip")
    assert daemon.request("POST", "/tasks/1/merge").error["details"] == {"reason": "review_blocked"}
    assert (
        daemon.run(EDIT, step("review", "review", block_on="none"), step("merge", "land"))["block_reason"]
        == "review_blocked"
    )
    assert daemon.after(task, "merge", force=True)["merged"]["into"] == "main"


def test_a_persons_own_finding_reaches_the_agent(daemon):
    daemon.script_agent("cat")
    done, waiting = daemon.run(EDIT), daemon.run(EDIT, gate(), agent("next", "Go on"))
    assert "has no new:2" in daemon.cli("finding", "add", done["id"], "new:2", "Nowhere").stderr
    for task in (done, waiting):
        added = json.loads(
            daemon.cli(
                "finding", "add", task["id"], "README:1", "Say {{ hi }}", "--severity", "block", "--json"
            ).stdout
        )
        assert daemon.cli("finding", "fix", task["id"], added["finding_id"]).returncode == 0
    for task in (daemon.wait(done["id"]), daemon.wait(waiting["id"])):
        assert "README:1: Say {{ hi }}" in task["last_message"]
    assert daemon.get("/tasks/1/merge")["blocking_findings"] == 1


@pytest.mark.parametrize("last_step", [command("end", "true"), command("end", "false"), gate()])
def test_a_fix_that_cannot_be_recorded_is_not_sent_and_can_be_asked_for_again(daemon, last_step):
    daemon.script_agent("cat")
    before = daemon.run(EDIT, last_step)
    daemon.post("/tasks/1/findings", title="Mine", location={"path": "new"})
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db", isolation_level=None)) as db:
        db.execute("CREATE TRIGGER no BEFORE INSERT ON finding_actions BEGIN SELECT RAISE(ABORT, 'no'); END")
        assert daemon.request("POST", "/tasks/1/findings/1/fix", {"request_id": "a"}).status == 500
        assert daemon.task(1) == before
        db.execute("DROP TRIGGER no")
    for log in daemon.data_dir.glob("logs/*"):
        log.write_text("")  # The fault that this test caused.

    first = daemon.post("/tasks/1/findings/1/fix", request_id="a")
    daemon.wait(1)
    daemon.crash_and_restart()
    assert daemon.post("/tasks/1/findings/1/fix", request_id="a") == first
    task = daemon.wait(1)
    assert [run["step_name"] for run in task["steps"]].count("revise") == 1


def test_a_fork_takes_the_open_findings_about_the_files_that_it_starts_from(daemon):
    daemon.script_agent("echo later >> grown; echo later > late")
    task = daemon.run(command("edit", "echo bad | tee same grown mended"), agent("more", "More"))
    for path, line in (("same", 1), ("grown", 1), ("grown", 2), ("late", 1), ("mended", 1)):
        daemon.post("/tasks/1/findings", **finding(path, line, title=f"{path}:{line}"))
    daemon.post("/tasks/1/findings/5/resolve", resolution={"disposition": "wont_fix"})

    fork = daemon.wait(daemon.act(task["id"], "fork")["id"])
    taken = daemon.get("/tasks/2/findings")["findings"]
    assert [it["title"] for it in taken] == ["same:1", "grown:1"]
    assert daemon.request("POST", "/tasks/2/merge").error["details"]["reason"] == "review_blocked"

    for it in taken:
        daemon.post(f"/tasks/2/findings/{it['finding_id']}/resolve", resolution={"disposition": "wont_fix"})
    assert daemon.after(fork, "merge")["merged"]
    assert daemon.get("/tasks/1/findings")["open_counts"]["block"] == 4
