"""Lanes, joins and conflicts."""

import shutil
from pathlib import Path

from tests.support.steps import agent, command, gate, lane, rows, step


def writes(name, text="work"):
    return command("edit", f"echo {text} > {name}")


def files(daemon, task):
    return daemon.repository.git("ls-tree", "--name-only", task["branch_name"]).split()


def lanes_of(daemon, task_id):
    return daemon.get(f"/tasks?parent_id={task_id}")


def test_three_levels_finish_with_one_slot_and_uncommitted_work_is_merged(daemon):
    daemon.configure(max_parallel_tasks=1)
    third = step("fan_out", "third", lanes=[lane("deep", command("edit", "cat root > deep"))])
    second = step("fan_out", "second", lanes=[lane("x", writes("x"), third), lane("y", writes("y"))])
    task = daemon.run(
        writes("root"), step("fan_out", "first", lanes=[lane("a", second), lane("b", writes("b"))])
    )
    assert rows(task) == [("edit", "succeeded"), ("first", "succeeded")]
    assert files(daemon, task) == ["README", "b", "deep", "root", "x", "y"]
    assert {key: task["children"][key] for key in ("total", "settled", "by_state", "blocked")} == {
        "total": 5,
        "settled": 5,
        "by_state": {"done": 5},
        "blocked": [],
    }
    assert [it["id"] for it in daemon.get("/tasks")] == [1]
    assert len(daemon.get("/tasks?include_children=true")) == 6
    heard = {
        it["payload"]["child_id"]
        for it in daemon.history()
        if it["type"] == "task.children_changed" and it["task_id"] == 1
    }
    assert heard == {2, 3, 4, 5, 6}
    daemon.act(task["id"], "archive")
    assert daemon.repository.branches() == ["main", task["branch_name"]]
    assert list((daemon.data_dir / "worktrees").iterdir()) == []


def test_a_lane_inherits_from_its_parent_and_may_run_a_named_workflow(daemon):
    daemon.script_agent("cat")
    daemon.add_workflow(
        "say",
        agent("say", "{{ task.fields.a }}{{ task.fields.b }}{{ task.fields.c }}"),
        fields=[{"name": "c", "default": "3"}],
    )
    spread = step(
        "fan_out",
        "spread",
        lanes=[{"id": "one", "workflow": "say", "fields": {"b": "2"}}, lane("off", gate(), if_="false")],
    )
    task = daemon.run(spread, description="Why", fields={"a": "1", "b": "0"}, priority=4, model="big")
    (child,) = lanes_of(daemon, task["id"])
    assert (child["title"], child["description"], child["priority"]) == ("A task — one", "Why", 4)
    assert (child["base_branch"], child["lane_id"], child["lane_order"]) == (task["branch_name"], "one", 0)
    assert rows(daemon.task(child["id"]), "model", "result_summary") == [("say", "succeeded", "big", "123")]


def test_a_lane_whose_workflow_lacks_a_required_field_is_refused_at_creation(daemon):
    daemon.add_workflow("needy", gate(), fields=[{"name": "ticket", "required": True}])
    response = daemon.request(
        "POST", "/tasks", daemon.draft(step("fan_out", "it", lanes=[{"id": "a", "workflow": "needy"}]))
    )
    assert (response.status, "fields.ticket" in response.error["message"]) == (400, True)


def test_lanes_get_branches_of_their_own_under_a_template_that_ignores_the_id(daemon):
    daemon.configure(branch_template="fixed")
    task = daemon.run(step("fan_out", "spread", lanes=[lane(it, writes(it)) for it in "ab"]))
    assert (task["branch_name"], files(daemon, task)) == ("fixed", ["README", "a", "b"])


def test_with_no_lane_selected_it_succeeds_at_once(daemon):
    task = daemon.run(step("fan_out", "spread", lanes=[lane("off", gate(), if_="false")]))
    assert (rows(task), "children" in task) == ([("spread", "succeeded")], False)


def test_a_failed_lane_merges_nothing_and_a_retry_starts_only_that_lane_again(daemon):
    flaky = command("edit", "touch b; test $VINCENT_TASK_ID != 3")
    task_id = daemon.create(step("fan_out", "spread", lanes=[lane("a", writes("a")), lane("b", flaky)]))
    task = daemon.until(
        task_id, lambda task: task.get("children", {}).get("by_state") == {"done": 1, "blocked": 1}
    )
    assert task["children"]["blocked"] == [3]
    daemon.wait(task_id, "awaiting_children")
    daemon.act(3, "cancel")
    task = daemon.wait(task_id)
    assert (task["block_reason"], "'b' (task 3)" in task["block_message"]) == ("lane_failed", True)
    assert files(daemon, task) == ["README"]
    task = daemon.after(task, "retry")
    assert [(it["lane_id"], it["state"]) for it in lanes_of(daemon, task_id)] == [
        ("a", "done"),
        ("b", "aborted"),
        ("b", "done"),
    ]
    assert (rows(task), files(daemon, task)) == (
        [("spread", "failed"), ("spread", "succeeded")],
        ["README", "a", "b"],
    )


def test_cancel_reaches_every_unfinished_lane(daemon, latch):
    held = latch()
    inner = step("fan_out", "inner", lanes=[lane("held", command("held", held.hold))])
    task_id = daemon.create(step("fan_out", "outer", lanes=[lane("a", inner), lane("b", gate())]))
    held.reached()
    daemon.act(task_id, "cancel")
    assert daemon.task(task_id)["children"]["by_state"] == {"aborted": 3}


def conflicting(**merge):
    lanes = [lane("a", writes("README", "one")), lane("b", writes("README", "two")), lane("c", writes("c"))]
    return step("fan_out", "spread", lanes=lanes, merge=merge)


def test_a_conflict_waits_in_the_worktree_until_a_resolution_without_markers_is_staged(daemon):
    task = daemon.run(conflicting())
    worktree = Path(task["worktree_path"])
    assert (task["block_reason"], "lane 'b' conflicts in README" in task["block_message"]) == (
        "merge_conflict",
        True,
    )
    assert daemon.after(task, "retry")["block_reason"] == "merge_conflict"
    daemon.repository.git("add", "README", cwd=worktree)
    assert daemon.after(task, "retry")["block_reason"] == "merge_conflict"
    (worktree / "README").write_text("both\n")
    daemon.repository.git("add", "README", cwd=worktree)
    assert daemon.after(task, "retry")["state"] == "done"
    assert (daemon.repository.git("show", f"{task['branch_name']}:README"), "c" in files(daemon, task)) == (
        "both",
        True,
    )
    assert "Merge lane 'b' of task 3" in daemon.repository.git(
        "log", "--format=%s", task["branch_name"]
    ).split("\n")


def test_markers_that_are_staged_are_not_committed_even_if_the_file_looks_resolved(daemon):
    task = daemon.run(conflicting())
    daemon.repository.git("add", "README", cwd=task["worktree_path"])
    Path(task["worktree_path"], "README").write_text("both\n")
    assert daemon.after(task, "retry")["state"] == "done"
    assert daemon.repository.git("show", f"{task['branch_name']}:README") == "both"


def test_skipping_a_conflict_leaves_no_markers_for_a_later_step_to_commit(daemon):
    task = daemon.run(conflicting(), step("commit", "save"))
    Path(task["worktree_path"], "README").write_text("half resolved\n")
    task = daemon.after(task, "skip")
    (kept,) = daemon.get(f"/tasks/{task['id']}/checkpoints")
    assert daemon.repository.git("show", f"{kept['sha']}:README") == "half resolved"
    assert (task["state"], daemon.repository.git("show", f"{task['branch_name']}:README")) == ("done", "one")


def test_an_agent_resolves_a_conflict_but_surviving_markers_still_block(daemon):
    resolver = agent("resolve", "{{ conflicts | join(' ') }}")
    daemon.script_agent("echo resolved > $(cat)", "able")
    daemon.script_agent("echo all good", "idle")
    task = daemon.run(conflicting(on_conflict="agent", agent=resolver), agent="able")
    assert (task["state"], daemon.repository.git("show", f"{task['branch_name']}:README")) == (
        "done",
        "resolved",
    )
    task = daemon.run(conflicting(on_conflict="agent", agent=resolver), agent="idle")
    assert (task["block_reason"], "left them unresolved" in task["block_message"]) == (
        "merge_conflict",
        True,
    )


def test_a_conflict_without_markers_is_not_resolved_by_an_agent_that_says_so(daemon):
    daemon.script_agent("echo resolved")
    lanes = [lane(it, command("edit", rf"printf '\0{it}' > blob")) for it in "ab"]
    merge = {"on_conflict": "agent", "agent": agent("resolve", "Go")}
    assert daemon.run(step("fan_out", "spread", lanes=lanes, merge=merge))["block_reason"] == "merge_conflict"


def test_an_agent_may_commit_its_resolution_but_not_its_markers_and_may_not_abort(daemon):
    commit = "git -c user.name=a -c user.email=a@b commit -qam Resolved"
    daemon.script_agent('eval "$(cat)"')
    scripts = [f"echo both > README; {commit}", commit, "git merge --abort"]
    good, marked, aborted = (
        daemon.run(conflicting(on_conflict="agent", agent=agent("resolve", it))) for it in scripts
    )
    assert [it["block_reason"] for it in (good, marked, aborted)] == [
        None,
        "merge_conflict",
        "merge_conflict",
    ]
    assert daemon.repository.git("show", f"{marked['branch_name']}:README") == "one"
    assert daemon.after(marked, "retry")["block_reason"] == "merge_conflict"


def test_no_later_commit_takes_staged_markers(daemon):
    daemon.add_workflow("save", step("commit", "save"))
    task = daemon.run(conflicting())
    daemon.repository.git("add", "README", cwd=task["worktree_path"])
    daemon.act(task["id"], "cancel")
    assert daemon.after(task, "follow_up", workflow="save")["block_reason"] == "git_error"


def test_a_lanes_work_is_safe_on_its_branch_once_it_is_done(daemon):
    task_id = daemon.create(step("fan_out", "spread", lanes=[lane("a", writes("a")), lane("b", gate())]))
    daemon.until(
        task_id, lambda task: task.get("children", {}).get("by_state") == {"done": 1, "awaiting_gate": 1}
    )
    shutil.rmtree(daemon.task(2)["worktree_path"])
    daemon.act(3, "approve")
    assert files(daemon, daemon.wait(task_id)) == ["README", "a"]


def test_a_follow_up_never_adopts_the_lanes_of_a_cancelled_round(daemon):
    for name, member in (("first", gate()), ("second", writes("new"))):
        daemon.add_workflow(name, step("fan_out", "spread", lanes=[lane("a", member)]))
    task = daemon.run(command("it", "true"))
    daemon.act(task["id"], "follow_up", workflow="first")
    daemon.wait(task["id"], "awaiting_children")
    daemon.act(task["id"], "cancel")
    task = daemon.after(task, "follow_up", workflow="second")
    assert (rows(task, "step_index")[-1], files(daemon, task)) == (
        ("spread", "succeeded", 2),
        ["README", "new"],
    )


def test_archive_removes_nothing_if_any_lane_has_unsaved_work(daemon):
    task = daemon.run(step("fan_out", "spread", lanes=[lane(it, writes(it)) for it in "ab"]))
    first, second = lanes_of(daemon, task["id"])
    Path(first["worktree_path"], "notes").touch()
    assert daemon.request("POST", f"/tasks/{task['id']}/archive").error["details"] == {
        "reason": "worktree_dirty"
    }
    assert Path(second["worktree_path"]).exists()
    assert b"+work" in daemon.request("GET", f"/tasks/{second['id']}/diff").body
