"""What a receipt says, and the journal."""

import json
from pathlib import Path

from tests.support import claude
from tests.support.claude import HEAR, init, question, request, result, say
from tests.support.daemon import ROOT
from tests.support.reviewing import answers, finding
from tests.support.steps import agent, command, gate, lane, step


def receipt(daemon, task):
    return daemon.get(f"/tasks/{task['id']}/receipt")


def test_passed_turns_unverified_after_a_one_byte_edit_by_hand_and_outlives_the_worktree(daemon):
    task = daemon.run(command("edit", "printf a > new", check="test -s new"), step("commit", "save"))
    passed = receipt(daemon, task)
    assert (passed["verification"], passed["final_verify_id"], task["verification"]) == (
        "passed",
        "1",
        "passed",
    )
    assert passed["end_tree"] == daemon.repository.git("rev-parse", f"{task['branch_name']}^{{tree}}")
    Path(task["worktree_path"], "new").write_text("b")
    edited = receipt(daemon, task)
    assert (
        edited["verification"],
        edited["final_verify_id"],
        edited["verifications"][0]["saw_final_tree"],
    ) == ("unverified", None, False)
    assert "unverified" in daemon.cli("task", "receipt", task["id"]).stdout
    Path(task["worktree_path"], "new").write_text("a")
    daemon.act(task["id"], "archive")
    assert receipt(daemon, task) == passed


def test_the_verdict_follows_the_latest_run_of_each_check(daemon):
    def verified(id, run, **keys):
        return command(id, run, verify=True, **keys)

    cases = [
        ("not_applicable", [command("plain", "true")]),
        ("failed", [verified("lint", "false", allow_failure=True), verified("test", "true")]),
        (
            "passed",
            [
                verified("red", "test -e a", allow_failure=True),
                command("fix", "touch a"),
                verified("green", "test -e a"),
            ],
        ),
        ("unverified", [verified("test", "true"), command("later", "touch a")]),
        ("unverified", [verified("rewrites", "echo x >> README")]),
        ("passed", [verified("leaves-a-cache", "touch cache")]),
    ]
    assert [receipt(daemon, daemon.run(*steps))["verification"] for _, steps in cases] == [
        it for it, _ in cases
    ]


def test_green_through_tests_alone_is_warned_of(daemon):
    for changed, warned in (("tests/test_a.py", True), ("contest.py", False)):
        edit = f"[ $VINCENT_STEP_ATTEMPT = 1 ] || {{ mkdir tests; touch {changed}; }}"
        made = receipt(daemon, daemon.run(command("edit", edit, check=f"test -e {changed}", max_retries=1)))
        assert (made["verification"], made["test_only"], "**Warning:**" in made["text"]) == (
            "passed",
            warned,
            warned,
        )


def test_a_command_stays_text_in_the_markdown(daemon):
    text = receipt(daemon, daemon.run(command("it", "true", check="echo '`a` | <b>\n@someone'")))["text"]
    assert "| `` echo '`a` \\| <b> @someone' `` | passed |" in text


def test_the_journal_tells_the_whole_story_with_every_field_that_its_format_requires(daemon):
    tool = {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}]},
    }
    done = {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]},
    }
    asks = [f"{say(it)}; {HEAR}" for it in (question("Which?", "Red"), request("Bash", command="ls"))]
    mends = "[ $VINCENT_STEP_ATTEMPT = 1 ] || touch test_a.py"
    claude.install(daemon, HEAR, say(init(), tool, done), *asks, mends, say(result()))
    daemon.repository.write({".vincent/project.yaml": "setup: echo ready"})
    work = agent("work", "Go", check="test -e test_a.py", max_retries=1)
    task = daemon.run(work, gate(), step("fan_out", "spread", lanes=[lane("a", command("it", "true"))]))
    for _ in range(2):
        daemon.after(task, "answer", answers={"Which?": "Red"})
        daemon.after(task, "answer", allow=True)
    assert daemon.after(task, "approve")["state"] == "done"
    daemon.script_agent(answers(finding("README", 2)), "critic")
    tries = [lane(it, command("edit", "echo x >> README")) for it in "ab"]
    review = step("review", "review", reviewers=[{"agent": "critic"}], block_on="none")
    daemon.add_workflow(
        "more", step("fan_out", "tries", lanes=tries, merge={"strategy": "rank"}), review, gate()
    )
    daemon.after(task, "follow_up", workflow="more")
    daemon.act(task["id"], "findings/1/resolve", resolution={"disposition": "fixed"})
    for action in ("findings/1/reopen", "findings/1/fix"):
        daemon.after(task, action)
    daemon.after(task, "answer", answers={"Which?": "Red"})
    daemon.after(task, "answer", allow=True)
    daemon.after(task, "approve")
    printed = daemon.cli("task", "journal", task["id"]).stdout
    records = [json.loads(line) for line in printed.splitlines()]
    formats = json.loads((ROOT / "testdata/journal-fields.json").read_text())
    assert {it["type"] for it in records} == formats.keys() - {"steer.injected", "parallel.failed"}
    omitted = (ROOT / "docs/evidence.md").read_text().partition("leaves out")[2]
    for record in records:
        for field, kind in formats[record["type"]].items():
            if field in record:
                assert type(record[field]).__name__ == kind.replace("object", "dict"), (record, field)
            else:
                assert f"`{record['type']}`: " in omitted
                assert f"`{field}`" in omitted.partition(f"`{record['type']}`: ")[2].partition("\n")[0]
    by_type = {it["type"]: it for it in records}
    assert (by_type["tool.call"]["call_id"], by_type["question.answer"]["answers"]) == (
        by_type["tool.result"]["call_id"],
        ["Red"],
    )
    assert (by_type["budget.update"]["usd_total"], records[-1]["reason"]) == (0.5, "done")
    assert len({it["event_id"] for it in records}) == len(records)
    assert daemon.cli("task", "journal", task["id"]).stdout == printed
