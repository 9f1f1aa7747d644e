"""Lanes that a step works out, that need each other, or that run in other projects."""

from pathlib import Path

from tests.support import scripted
from tests.support.repository import Repository
from tests.support.steps import agent, command, gate, lane, rows, step


def lanes_of(daemon, task):
    return daemon.get(f"/tasks?parent_id={task['id']}&archived=all")


def test_a_planner_decides_the_lanes_and_a_retry_starts_a_failed_one_with_its_item(daemon):
    plan = command(
        "plan", """echo '{"parts": ["a b", "left out", "c"]}'""", output=[{"name": "parts", "type": "list"}]
    )
    each = {
        "if": "lane.item != 'left out'",
        "steps": [command("write", "echo {{ lane.id }} >{{ lane.item }}"), gate(if_="lane.index == 3")],
    }
    task_id = daemon.create(
        plan, step("fan_out", "split", for_each="{{ steps.plan.output.parts }}", lane=each)
    )

    def at_its_gate():
        return daemon.until(task_id, lambda it: it.get("children", {}).get("awaiting_gate"))["children"][
            "awaiting_gate"
        ][0]

    daemon.act(at_its_gate(), "cancel")
    assert daemon.wait(task_id)["block_reason"] == "lane_failed"
    daemon.act(task_id, "retry")
    daemon.act(at_its_gate(), "approve")
    task = daemon.wait(task_id)
    assert [(it["title"], it["state"]) for it in lanes_of(daemon, task)] == [
        ("A task — a b", "done"),
        ("A task — c", "aborted"),
        ("A task — c", "done"),
    ]
    assert Path(task["worktree_path"], "a b").read_text() == "lane-1\n"
    assert Path(task["worktree_path"], "c").read_text() == "lane-3\n"


def test_more_items_than_the_limit_start_no_lane(site):
    site.configure(fan_out={"max_tasks": 2})
    daemon = site.start()
    task = daemon.run(
        step("fan_out", "split", for_each=["a", "b", "c"], lane={"steps": [command("x", "true")]})
    )
    assert task["block_reason"] == "loop_limit"
    assert lanes_of(daemon, task) == []


def test_a_lane_starts_from_the_work_of_those_it_needs_and_may_change_their_lines(daemon):
    lanes = [
        lane(
            "both", command("write", "cat a b >both; echo newer >a; echo newer >b"), needs=["a", "b", "never"]
        ),
        lane("a", command("write", "echo from a >a")),
        lane("b", command("write", "echo from b >b")),
        lane("never", command("write", "false"), if_="false"),
    ]
    task = daemon.run(step("fan_out", "split", lanes=lanes))
    assert task["state"] == "done", task["block_message"]
    assert [Path(task["worktree_path"], it).read_text() for it in ("both", "a", "b")] == [
        "from a\nfrom b\n",
        "newer\n",
        "newer\n",
    ]


def test_a_lane_whose_need_is_cancelled_never_runs_and_a_retry_starts_both(daemon):
    lanes = [
        lane("first", command("write", "touch first"), gate()),
        lane("second", command("read", "test -e first"), needs=["first"]),
    ]
    task_id = daemon.create(step("fan_out", "split", lanes=lanes))
    daemon.until(task_id, lambda it: it.get("children", {}).get("awaiting_gate"))
    daemon.act(task_id + 1, "cancel")
    assert daemon.wait(task_id)["block_reason"] == "lane_failed"
    assert daemon.task(task_id + 2)["steps"] == []
    daemon.act(task_id, "retry")
    daemon.until(task_id, lambda it: it["children"]["awaiting_gate"])
    daemon.act(task_id + 3, "approve")
    assert daemon.wait(task_id)["state"] == "done"


def test_a_conflict_between_needed_lanes_blocks_the_lane_until_it_is_resolved(daemon):
    lanes = [lane(it, command("write", f"echo {it} >file")) for it in "ab"]
    task_id = daemon.create(
        step("fan_out", "split", lanes=[*lanes, lane("c", command("read", "cat file"), needs=["a", "b"])])
    )
    daemon.until(task_id, lambda it: it.get("children", {}).get("blocked"))
    blocked = daemon.task(task_id + 3)
    assert blocked["block_reason"] == "merge_conflict"
    Path(blocked["worktree_path"], "file").write_text("both\n")
    assert rows(daemon.after(blocked, "retry"), "result_summary")[-1] == ("read", "succeeded", "both")
    task = daemon.wait(task_id)
    assert task["state"] == "done", task["block_message"]
    assert Path(task["worktree_path"], "file").read_text() == "both\n"


def test_lanes_in_other_projects_land_there_under_their_own_checks_and_are_not_joined(daemon, tmp_path):
    others = {name: Repository(tmp_path / name, daemon.env) for name in ("api", "web")}
    others["api"].commit({".vincent/project.yaml": "check: test -e bumped && touch $HOME/api-checked\n"})
    ids = {name: daemon.post("/projects", path=str(it.path))["id"] for name, it in others.items()}
    each = {
        "project": "{{ lane.item }}",
        "steps": [
            command("bump", "echo {{ project.name }} >bumped"),
            step("merge", "land", if_="lane.item == 'api'"),
        ],
    }
    task = daemon.run(step("fan_out", "all", for_each=["api", "web"], lane=each))
    _, web = lanes_of(daemon, task)
    assert task["outcome"] == "no_changes"
    assert others["api"].git("show", "main:bumped") == "api"
    assert (daemon.home / "api-checked").exists()
    assert not Path(task["worktree_path"], "bumped").exists()
    assert task["lanes_alone"] == [
        "In api, task 2 has merged into main.",
        "In web, task 3 waits for `vincent task merge 3`.",
    ]
    assert web["inbox"] == "ready"
    assert daemon.request("DELETE", f"/projects/{ids['web']}?force=true").status == 409
    assert daemon.after(web, "merge")["outcome"] == "merged"
    daemon.act(task["id"], "archive", delete_branch=True)
    assert others["web"].branches() == ["main"]

    typo = daemon.draft(step("fan_out", "all", lanes=[lane("x", command("x", "true"), project="apl")]))
    assert "did you mean 'api'" in daemon.request("POST", "/tasks", typo).error["message"].lower()


def test_a_retry_does_not_start_a_lane_again_that_has_landed(daemon):
    name = daemon.get(f"/projects/{daemon.project_id}")["name"]
    steps = [command("write", "echo line >>log", check="true"), step("merge", "land"), gate()]
    task_id = daemon.create(step("fan_out", "all", lanes=[lane("a", *steps, project=name)]))
    daemon.wait(task_id, "awaiting_children")
    daemon.wait(2, "awaiting_gate")
    daemon.act(2, "cancel")
    task = daemon.after(daemon.wait(task_id, "blocked"), "retry")
    assert "task 2 has merged into main, so it does not start again" in task["block_message"]
    assert len(daemon.get("/tasks?include_children=true")) == 2


def test_undoing_a_lane_names_those_that_have_started_from_its_work(site):
    daemon = scripted.install(site).start()
    lanes = [lane("a", agent("write", "touch a")), lane("b", gate(), needs=["a"])]
    daemon.wait(daemon.create(step("fan_out", "all", lanes=lanes)), "awaiting_children")
    daemon.wait(3, "awaiting_gate")
    undone = daemon.cli("task", "undo", 2)
    assert "task 3 has started from the work of this lane" in undone.stderr


def test_a_lane_that_lands_by_itself_is_stacked_on_the_one_that_it_needs_in_its_project(daemon):
    name = daemon.get(f"/projects/{daemon.project_id}")["name"]
    lanes = [
        lane("a", command("write", "touch a"), project=name),
        lane("never", command("write", "false"), project=name, needs=["a"], if_="false"),
        lane(
            "b",
            command("write", "cp a b", check="true"),
            step("merge", "land"),
            project=name,
            needs=["never"],
        ),
    ]
    assert daemon.run(step("fan_out", "all", lanes=lanes))["state"] == "done"
    assert daemon.repository.git("ls-tree", "--name-only", "main").split() == ["README", "a", "b"]


def test_a_fork_of_a_lane_and_a_fork_of_that_keep_its_item(site):
    site.script_agent('echo "$(head -n 1) $VINCENT_LANE_ITEM"')
    daemon, say = site.start(), agent("say", "{{ lane.id }} {{ lane.index }} {{ lane.item }}")
    task = daemon.run(step("fan_out", "split", for_each=["a"], lane=lane("part", say)))
    source = daemon.task(lanes_of(daemon, task)[0]["id"])
    for _ in range(2):
        source = daemon.wait(daemon.act(source["id"], "fork")["id"])
        assert source["steps"][0]["result_summary"] == "part-1 1 a a"
