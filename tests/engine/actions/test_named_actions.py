"""An action names the request, run or tree that it is meant for, and its reply shows what it committed."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import claude
from tests.support.claude import HEAR, init, question, request, result, say
from tests.support.landing import commit_project_file, main_files, preview, worktree, writes
from tests.support.steps import agent, command, gate, lane, step
from tests.support.terminal import Terminal

EDIT = command("edit", "echo work > new")


def asks(daemon, *requests):
    claude.install(daemon, HEAR, say(init()), *(f"{say(it)}; {HEAR}" for it in requests), say(result()))


def responses(daemon):
    return [it for it in daemon.transcript(daemon.task(1)) if it["type"] == "vincent.input_response"]


@pytest.mark.parametrize("action", ["approve", "reject", "skip"])
def test_a_decision_about_one_gate_does_not_reach_the_next(daemon, action):
    first = daemon.run(gate("one"), gate("two"))
    second = daemon.after(first, "approve", run_id=first["run_id"])
    response = daemon.request("POST", f"/tasks/1/{action}", {"run_id": first["run_id"]})
    assert response.status == 409
    assert response.error["details"] == {"reason": "stale_run", "run_id": second["run_id"]}
    assert daemon.cli("task", action, 1, "--run-id", first["run_id"]).returncode == 1
    assert daemon.task(1) == second
    assert daemon.cli("task", action, 1, "--run-id", second["run_id"]).returncode == 0


def test_a_repeated_skip_does_not_pass_the_next_block(daemon):
    first = daemon.run(command("one", "false"), command("two", "false"))
    second = daemon.after(first, "skip", run_id=first["run_id"])
    assert daemon.request("POST", "/tasks/1/skip", {"run_id": first["run_id"]}).status == 409
    assert daemon.task(1) == second


def test_an_approval_is_for_the_tree_that_was_seen(daemon):
    task = daemon.run(EDIT, gate())
    seen = daemon.get("/tasks/1/receipt")["end_tree"]
    Path(task["worktree_path"], "new").write_text("something else\n")
    refused = daemon.cli("task", "approve", 1, "--expected-tree", seen)
    assert refused.returncode == 1
    assert "vincent task diff 1" in refused.stderr
    now = daemon.get("/tasks/1/receipt")["end_tree"]
    assert daemon.cli("task", "approve", 1, "--expected-tree", now[:12]).returncode == 0


@pytest.mark.parametrize(
    ("asked", "answer"), [(request("Bash", command="make"), "--allow"), (question("Which?"), "Red")]
)
def test_an_answer_does_not_reach_a_later_request_with_the_same_words(daemon, asked, answer):
    asks(daemon, asked, asked)
    first = daemon.run(agent("work", "Build"))["pending_input"]["id"]
    assert first in daemon.cli("task", "show", 1).stdout
    assert daemon.cli("task", "answer", 1, answer, "--input-id", first).returncode == 0
    daemon.until(1, lambda task: task.get("pending_input", {}).get("id") not in (None, first))
    refused = daemon.cli("task", "answer", 1, answer, "--input-id", first)
    assert refused.returncode == 1
    assert "no longer open" in refused.stderr
    assert len(responses(daemon)) == 1


def test_the_words_of_a_denial_are_recorded_and_shown(daemon):
    asks(daemon, *[request("Bash", command="yarn test")] * 2)
    daemon.run(agent("work", "Test"))
    assert "only a denial carries text" in daemon.cli("task", "answer", 1, "--allow", "go on").stderr
    assert daemon.cli("task", "answer", 1, "--deny", "use npm test").returncode == 0
    daemon.wait(1, "awaiting_input")
    terminal = Terminal(daemon, "task", "answer", 1)
    terminal.expect("[a]llow").type("d Use NPM, please")
    assert terminal.finish() == 0
    daemon.wait(1, "done")
    assert [it["message"] for it in responses(daemon)] == ["use npm test", "Use NPM, please"]
    assert "denied: use npm test" in daemon.cli("task", "logs", 1).stdout


def test_a_reply_shows_the_task_as_the_action_left_it(daemon):
    daemon.script_agent("true")
    replies = [daemon.post("/tasks", **daemon.draft(agent("work", "x"), *(gate(it) for it in "abc")))]
    for action in ("approve", "skip", "reject", "retry", "approve", "fork"):
        daemon.wait(1)
        replies.append(daemon.act(1, action))
    assert [it["state"] for it in replies] == [*["queued"] * 3, "blocked", *["queued"] * 3]


def test_a_cancel_does_not_wait_for_a_relatives_teardown(daemon, latch):
    teardown = latch()
    daemon.repository.write({".vincent/project.yaml": f"teardown: |\n  {teardown.hold}\n"})
    daemon.create(step("fan_out", "spread", lanes=[lane("a", gate()), lane("b", gate())]))
    daemon.until(1, lambda task: len(task.get("children", {}).get("awaiting_gate", ())) == 2)
    daemon.act(2, "cancel")
    daemon.act(3, "approve")
    daemon.wait(1, "blocked")
    with ThreadPoolExecutor() as pool:
        archiving = pool.submit(daemon.act, 2, "archive")
        teardown.reached()
        try:
            assert daemon.act(1, "cancel")["state"] == "aborted"
            assert not archiving.done()
        finally:
            teardown.open()
    assert archiving.result()["state"] == "archived"


def test_a_merge_of_named_content_blocks_on_an_edit_during_its_check_and_a_retry_names_content_too(
    daemon, latch
):
    held, task = latch(), daemon.run(writes("file"))
    commit_project_file(daemon, check=held.hold)
    shown = preview(daemon, task)["tree"]
    daemon.act(task["id"], "merge", expected_tree=shown)
    held.reached()
    (worktree(task) / "file").write_text("unseen\n")
    held.open()
    assert (
        "changed while the merge was checking them: file"
        in daemon.wait(task["id"], "blocked")["block_message"]
    )
    assert "file" not in main_files(daemon)

    refused = daemon.request("POST", f"/tasks/{task['id']}/retry", {"expected_tree": shown})
    assert refused.error["details"]["reason"] == "stale_tree"
    assert daemon.after(task, "retry", expected_tree=refused.error["details"]["tree"])["outcome"] == "merged"


def test_a_revision_that_is_sent_again_runs_once_and_one_that_saw_nothing_marks_nothing_as_reviewed(daemon):
    daemon.script_agent("echo line >>file")
    task = daemon.run(agent("work", "Go"))
    for _ in range(2):
        daemon.after(task, "revise", text="More", request_id="one", seen="")
    assert (worktree(task) / "file").read_text() == "line\nline\n"
    assert not daemon.get(f"/tasks/{task['id']}/change")["reviewed_before"]
