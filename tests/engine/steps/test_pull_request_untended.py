"""Pull requests whose tasks are done, and so do not tend them."""

from tests.support import tending
from tests.support.landing import worktree, writes
from tests.support.steps import command, lane, step
from tests.support.tending import WORK, only_gitlab, ship
from tests.support.waiting import eventually

forge = tending.forge


@only_gitlab
def test_a_done_task_is_retargeted_and_the_inbox_tells_when_its_pull_request_is_closed(site, forge):
    site.start().run(writes("below"), step("commit", "keep"), ship(until="opened"))
    site.run(writes("above"), ship(until="opened"), after=[1], stack=True)
    forge.merge(forge.pulls[0])
    eventually(lambda: forge.pulls[1].base == "main")
    forge.close(forge.pulls[1])
    site.until(2, lambda it: it["pull_request"]["state"] == "closed")
    assert "closed without a merge" in site.cli("inbox").stdout


@only_gitlab
def test_a_task_in_a_fork_fetches_its_base_from_the_remote_that_the_project_names(site, forge):
    forge.fork(site)
    site.repository.git("branch", "--set-upstream-to=origin/main")
    site.repository.write({".vincent/project.yaml": "remote: upstream"})
    forge.commit("main", {"newer": ""})
    task = site.start().run(WORK, ship(until="opened"), fetch=True)
    assert (worktree(task) / "newer").exists()
    assert forge.pulls[0].repo == forge.repo


@only_gitlab
def test_a_machine_opens_another_pull_request_for_its_work_after_the_last_has_merged(site, forge):
    states = [
        command("do", "touch f$(ls | wc -l)", next="ship"),
        ship(until="opened", next="hold"),
        step("wait", "hold", poke=True, next="do"),
    ]
    site.start().create(step("machine", "again", initial="do", states=states))
    site.until(1, lambda it: it["queued_reason"] == "waiting")
    forge.merge(forge.pulls[0])
    site.act(1, "poke")
    eventually(lambda: len(forge.pulls) == 2)
    site.until(1, lambda it: it["queued_reason"] == "waiting")
    forge.merge(forge.pulls[1])
    assert forge.upstream.git.read(forge.upstream.git.resolve("main"), "f2") is not None


@only_gitlab
def test_a_lane_that_lands_by_itself_opens_a_pull_request_that_leaves_the_issue_open(site, forge):
    forge.add_issue("Everywhere")
    name = site.start().get(f"/projects/{site.project_id}")["name"]
    alone = lane("one", writes("mine"), ship(until="opened", fix=None), project=name)
    assert site.run(step("fan_out", "all", lanes=[alone]), issue=1)["state"] == "done"
    assert "Part of " in forge.pulls[0].body
    assert "Closes" not in forge.pulls[0].body


@only_gitlab
def test_the_receipt_tells_of_a_merge_with_commits_that_were_not_checked(site, forge):
    task = site.start().run(writes("mine"), ship(until="opened"))
    forge.commit(task["branch_name"], {"theirs": ""})
    forge.merge(forge.pulls[0])
    site.until(1, lambda it: it["merged"])
    assert "commits that its checks did not see" in site.cli("task", "receipt", 1).stdout


def test_a_project_on_no_forge_is_named_before_the_work_begins(daemon):
    created = daemon.post("/tasks", **daemon.draft(ship(fix=None), paused=True))
    assert "will block at its pull request" in created["warnings"][0]
