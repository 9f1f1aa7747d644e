"""Pull requests whose tasks are done, and so do not tend them."""

from tests.support import tending
from tests.support.landing import worktree, writes
from tests.support.steps import step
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
