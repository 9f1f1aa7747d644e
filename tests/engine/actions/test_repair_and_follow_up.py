"""Repairs and follow-ups."""

from pathlib import Path

from tests.support.steps import agent, command, gate, rows, step


def test_a_repair_is_told_about_the_failure_and_decides_nothing(daemon):
    daemon.script_agent("cat > prompt; touch fixed")
    blocked = daemon.run(
        command("build", "echo {{ task.title }} is broken; test -e fixed || exit 9", max_retries=1)
    )
    reply = daemon.act(blocked["id"], "repair", prompt="Mend {{ it }}")
    assert reply["warnings"] == []
    task = daemon.wait(blocked["id"])
    keys = ("state", "current_step", "block_reason", "block_message")
    assert [task[key] for key in keys] == [blocked[key] for key in keys]
    assert rows(task, "step_index")[-1] == ("__repair", "succeeded", 0)
    prompt = Path(task["worktree_path"], "prompt").read_text()
    assert prompt.startswith("Mend {{ it }}\n")
    for fact in (
        "echo A task is broken",
        "nonzero_exit",
        "Exit code: 9",
        "\nA task is broken",
        blocked["steps"][-1]["transcript_path"],
    ):
        assert fact in prompt
    assert daemon.after(task, "retry")["state"] == "done"


def test_a_repair_that_fails_leaves_the_same_block_and_can_be_repeated(daemon):
    daemon.script_agent("exit 1")
    task = daemon.run(command("build", "true", check="false"))
    task = daemon.after(daemon.after(task, "repair", prompt="Try"), "repair", prompt="Again")
    assert task["block_reason"] == "check_failed"
    assert rows(task, "attempt") == [
        ("build", "failed", 1),
        ("__repair", "failed", 1),
        ("__repair", "failed", 2),
    ]
    for body in ({"prompt": " \n"}, {}, {"prompt": "x", "agent": "nobody"}):
        assert daemon.request("POST", f"/tasks/{task['id']}/repair", body).status == 400


def test_follow_ups_are_rounds_past_the_workflow_and_their_text_is_literal(daemon):
    daemon.script_agent("cat")
    task = daemon.run(command("one", "true"), command("two", "true"))
    task = daemon.after(task, "follow_up", prompt="Say {{ this }} {% raw %}")
    task = daemon.after(task, "follow_up", run="echo '{{.Task.Title}}' \"${#HOME}\" | cut -c1-15")
    assert (task["state"], task["current_step"], task["step_total"]) == ("done", 2, 2)
    assert rows(task, "step_index", "result_summary")[2:] == [
        ("follow_up", "succeeded", 2, "Say {{ this }} {% raw %}"),
        ("follow_up", "succeeded", 3, "{{.Task.Title}}"),
    ]


def test_a_follow_up_takes_exactly_one_kind_of_work(daemon):
    task = daemon.run(command("one", "true"))
    for body in (
        {},
        {"prompt": "a", "run": "b"},
        {"workflow": "nothing"},
        {"prompt": "a", "agent": "nobody"},
    ):
        assert daemon.request("POST", f"/tasks/{task['id']}/follow_up", body).status == 400


def test_a_follow_up_workflow_can_hold_gates_and_loops_and_never_changes_the_verdict(daemon):
    loop = step("loop", "twice", count=2, steps=[command("note", "echo x >> log")])
    daemon.add_workflow("more", loop, gate("look"), command("last", "wc -l < log"))
    task = daemon.run(gate(), command("never", "false"))
    daemon.act(task["id"], "cancel")
    assert daemon.after(task, "follow_up", workflow="more")["state"] == "awaiting_gate"
    task = daemon.after(task, "approve")
    assert (task["state"], task["current_step"]) == ("aborted", 0)
    assert [(run["step_id"], run["step_index"]) for run in task["steps"][1:]] == [
        ("look", 2),
        ("last", 2),
        ("note", 2),
        ("note", 2),
    ]
    assert rows(task, "result_summary")[-1][2].strip() == "2"


def test_a_failed_follow_up_blocks_and_can_be_retried_abandoned_or_cancelled(daemon):
    task = daemon.after(daemon.run(command("one", "true")), "follow_up", run="test -e fixed")
    assert (task["state"], task["current_step"]) == ("blocked", 1)
    assert daemon.request("POST", f"/tasks/{task['id']}/retry", {"run_override": "true"}).status == 400
    assert daemon.after(task, "retry")["state"] == "blocked"
    assert daemon.act(task["id"], "skip")["state"] == "done"
    assert daemon.after(task, "follow_up", run="false")["current_step"] == 2
    assert daemon.act(task["id"], "cancel")["state"] == "aborted"


def test_extra_work_is_never_freer_than_the_workflow_was(daemon):
    daemon.script_agent("touch ran")
    task = daemon.run(command("one", "true"), defaults={"permission_mode": "restricted"})
    assert daemon.after(task, "follow_up", prompt="More")["block_reason"] == "restricted_unsupported"
    task = daemon.after(
        daemon.run(agent("work", "Hello", permission_mode="read-only")), "repair", prompt="Mend"
    )
    assert rows(task, "failure_reason")[-1] == ("__repair", "failed", "restricted_unsupported")
    assert not Path(task["worktree_path"], "ran").exists()
