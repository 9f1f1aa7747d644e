"""Gates, pausing, retrying, skipping and archiving."""

from pathlib import Path

from tests.support.steps import agent, command, gate, rows, step


def test_a_gate_shows_its_instructions_and_its_comment_becomes_its_result(daemon):
    task = daemon.run(
        gate(instructions="Read {{ task.title }}"), command("say", "echo {{ steps.gate.result }}")
    )
    assert rows(task, "result_summary") == [("gate", "running", "Read A task")]
    assert task["available_actions"] == ["approve", "cancel", "check", "reject", "revise", "skip"]
    task = daemon.after(task, "reject", comment="too long")
    assert (task["block_reason"], "too long" in task["block_message"]) == ("rejected", True)
    assert daemon.after(task, "retry")["state"] == "awaiting_gate"
    assert rows(daemon.after(task, "approve", comment="fine"), "result_summary") == [
        ("gate", "rejected", "too long"),
        ("gate", "approved", "fine"),
        ("say", "succeeded", "fine"),
    ]


def test_skip_moves_past_a_gate_and_past_a_failure(daemon):
    task = daemon.after(daemon.after(daemon.run(gate(), command("bad", "false")), "skip"), "skip")
    assert task["state"] == "done"
    assert rows(task, "skip_reason") == [
        ("gate", "skipped", None),
        ("bad", "failed", None),
        ("bad", "skipped", None),
    ]


def test_an_action_that_the_state_does_not_allow_is_409_with_the_state(daemon):
    task = daemon.run(command("it", "true"))
    for action in (
        "cancel",
        "pause",
        "resume",
        "retry",
        "skip",
        "approve",
        "reject",
        "answer",
        "steer",
        "repair",
    ):
        response = daemon.request("POST", f"/tasks/{task['id']}/{action}")
        assert (response.status, response.error["code"]) == (409, "invalid_state"), action
        assert response.error["details"] == {"state": "done"}


def test_pause_lets_the_step_finish_and_holds_the_next(daemon, latch):
    held = latch()
    task_id = daemon.create(command("held", held.hold), command("next", "true"))
    held.reached()
    reply = daemon.act(task_id, "pause")
    assert (reply["state"], reply["pause_requested"]) == ("running", True)
    held.open()
    task = daemon.wait(task_id)
    assert (task["state"], task["pause_requested"], task["current_step"]) == ("paused", False, 1)
    assert rows(daemon.after(task, "resume")) == [("held", "succeeded"), ("next", "succeeded")]


def test_a_task_created_paused_and_cancelled_never_touches_the_repository(daemon):
    task = daemon.run(command("it", "true"), paused=True)
    daemon.act(task["id"], "cancel")
    assert "branch" not in daemon.act(task["id"], "archive")
    assert daemon.repository.branches() == ["main"]


def test_a_retry_can_rewrite_the_step_for_this_task_only(daemon):
    daemon.add_workflow(
        "flow", step("parallel", "group", steps=[command("good", "true"), command("bad", "false")])
    )
    task = daemon.run(workflow="flow")
    assert task["blocked_step"]["run"] == "false"
    for body, key in [
        ({"prompt_override": "x"}, "prompt_override"),
        ({"run_override": "{{ task.titel }}"}, "title"),
    ]:
        response = daemon.request("POST", f"/tasks/{task['id']}/retry", body)
        assert (response.status, key in response.error["message"]) == (400, True)
    task = daemon.after(task, "retry", run_override="echo {{ task.title }}")
    assert rows(task, "run_override", "result_summary")[-1] == ("bad", "succeeded", True, "A task")
    assert daemon.run(workflow="flow")["state"] == "blocked"


def test_a_retry_with_another_agent_overrides_even_the_steps_own_choice(daemon):
    daemon.script_agent("exit 1", "weak")
    daemon.script_agent('echo "model=$VINCENT_MODEL"', "strong")
    for keys, chosen in [({"agent": "weak", "model": "small"}, {}), ({}, {"model": "small"})]:
        task = daemon.run(agent("work", "Hello", **keys), **chosen)
        assert daemon.request("POST", f"/tasks/{task['id']}/retry", {"agent": "nobody"}).status == 400
        task = daemon.after(task, "retry", agent="strong")
        assert rows(task, "agent", "model", "result_summary")[-1] == (
            "work",
            "succeeded",
            "strong",
            None,
            "model=",
        )


def test_a_retry_can_move_the_work_to_another_branch(daemon):
    task = daemon.run(
        command("edit", "touch new"), step("commit", "save"), command("bad", "test $VINCENT_BRANCH = mine")
    )
    for name in ("main", "a..b", "-x"):
        assert daemon.request("POST", f"/tasks/{task['id']}/retry", {"branch_override": name}).status == 400
    assert daemon.after(task, "retry", branch_override="mine")["state"] == "done"
    assert daemon.repository.branches() == ["main", "mine"]
    assert daemon.repository.git("ls-tree", "--name-only", "mine") == "README\nnew"


def test_archive_refuses_unsaved_work_unless_forced(daemon):
    task = daemon.run(command("edit", "touch new"))
    response = daemon.request("POST", f"/tasks/{task['id']}/archive")
    assert (response.status, response.error["details"]) == (409, {"reason": "worktree_dirty"})
    assert Path(task["worktree_path"], "new").exists()
    reply = daemon.post(f"/tasks/{task['id']}/archive?force")
    assert (reply["state"], reply["worktree_path"], reply["available_actions"]) == (
        "archived",
        None,
        ["reopen"],
    )
    assert reply["branch"] == {"name": task["branch_name"], "result": "deleted"}
    assert not Path(task["worktree_path"]).exists()
    assert len(daemon.repository.git("worktree", "list").splitlines()) == 1


def test_archive_refuses_commits_that_are_on_no_branch(daemon):
    task = daemon.run(
        command(
            "stray",
            "git checkout -q --detach; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m x",
        )
    )
    assert "on no branch" in daemon.request("POST", f"/tasks/{task['id']}/archive").error["message"]


def test_archive_keeps_a_branch_with_commits_and_its_diff(daemon):
    task = daemon.run(command("edit", "echo work > new"), step("commit", "save"))
    assert daemon.act(task["id"], "archive")["branch"]["result"] == "has_commits"
    assert b"+work" in daemon.request("GET", f"/tasks/{task['id']}/diff").body


def test_archive_keeps_a_branch_that_it_cannot_judge_or_is_told_to_keep(daemon):
    daemon.repository.git("branch", "old")
    unjudged, kept = daemon.run(command("it", "true"), base_branch="old"), daemon.run(command("it", "true"))
    daemon.repository.git("branch", "-D", "old")
    assert daemon.act(unjudged["id"], "archive")["branch"]["result"] == "unknown"
    daemon.configure(delete_empty_branch_on_archive=False)
    assert "branch" not in daemon.act(kept["id"], "archive")
    assert {unjudged["branch_name"], kept["branch_name"]} < set(daemon.repository.branches())


def test_a_retry_can_mend_a_mistyped_check(daemon):
    task = daemon.run(command("it", "true", check="ture"))
    assert "a program was not found" in task["block_message"]
    task = daemon.after(task, "retry", check_override="true")
    assert (task["state"], task["verification"]) == ("done", "passed")
