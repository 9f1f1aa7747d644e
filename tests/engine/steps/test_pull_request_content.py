"""What a pull request must not take to the forge, as a merge here would not take it to the base."""

import pytest

from tests.support import tending
from tests.support.landing import writes
from tests.support.repository import Repository
from tests.support.steps import command, lane, step
from tests.support.tending import green, only_github, only_gitlab, ship, waiting

forge = tending.forge
COMMIT = "git -c user.name=A -c user.email=a@example.com commit -q"


def paths_ever_in(site, forge, branch):
    return set(site.repository.git("log", "-m", "--format=", "--name-only", branch, cwd=forge.bare).split())


@only_gitlab
def test_a_submodules_commit_that_is_not_pushed_keeps_the_branch_here(site, forge):
    library = Repository(site.home / "library", site.env)
    site.repository.git("config", "--global", "protocol.file.allow", "always")
    site.repository.git("submodule", "add", "-q", str(library.path), "library")
    site.repository.git("commit", "-qm", "Add a library")
    site.repository.git("push", "-q")
    task = site.start().run(command("work", f"cd library; {COMMIT} --allow-empty -m Inner"), ship())
    assert "would point to what nobody else can get" in task["block_message"]
    assert list(forge.upstream.git.branches()) == ["main"]


@only_gitlab
@pytest.mark.parametrize("way", [ship(until="opened"), step("merge", "land", method="merge", push=True)])
def test_a_copied_secret_that_a_step_committed_is_in_no_commit_that_leaves(site, forge, way):
    site.repository.commit({".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    site.repository.git("push", "-q")
    site.repository.write({".env": "SECRET\n"})
    site.start().run(command("work", f"touch work; git add -f work .env; {COMMIT} -m Work"), way)
    assert paths_ever_in(site, forge, "--all") == {"README", ".gitignore", ".worktreeinclude", "work"}


@only_github
def test_a_commit_that_the_base_has_dropped_is_not_proposed(site, forge):
    site.repository.commit({"secret": ""})
    site.start().run(writes("first"))
    task = site.run(writes("second"), step("manual", "gate"), ship(until="opened"))
    site.repository.git("reset", "-q", "--hard", "HEAD~")
    assert "`vincent task sync 1 --method rebase`" in site.cli("task", "pr", 1).stderr
    site.after({"id": 1}, "sync", method="rebase")
    assert site.cli("task", "pr", 1).stderr == ""
    assert site.after(task, "approve")["state"] == "done"
    assert paths_ever_in(site, forge, "--all") == {"README", "first", "second"}


@only_github
def test_only_a_squash_merges_one_whose_base_drops_a_commit_later(site, forge):
    first = site.repository.git("rev-parse", "main")
    site.repository.commit({"secret": ""})
    site.repository.git("push", "-q")
    site.start().create(writes("mine"), ship(merge="merge"))
    waiting(site, "CI to start")
    with forge.lock:
        forge.upstream.git.point("refs/heads/main", first)
        site.repository.git("reset", "-q", "--hard", first)
        forge.ci = green
    task = site.wait(1)
    assert "`vincent task pr 1 --merge squash`" in task["block_message"]
    site.after(task, "skip")
    assert site.after(task, "github/pull/create", merge="squash")["outcome"] == "merged"
    assert paths_ever_in(site, forge, "main") == {"README", "mine"}


@only_gitlab
def test_a_merge_that_is_accepted_and_not_made_blocks_and_a_retry_asks_again(site, forge):
    forge.ci = green
    forge.fail_next("PUT", "/merge$", 200)
    task = site.start().run(writes("mine"), ship(merge="squash"))
    assert "has not acted on it" in task["block_message"]
    assert site.after(task, "retry")["outcome"] == "merged"


def test_a_lane_is_told_that_it_has_no_pull_request(daemon):
    daemon.create(step("fan_out", "both", lanes=[lane("one", writes("mine"), ship(fix=None))]))
    daemon.wait(1, "awaiting_children")
    assert "Put this step after the fan_out" in daemon.wait(2)["block_message"]


@only_github
def test_the_body_has_no_local_path(site, forge):
    work = command("edit", "touch new", check='ls "$PWD/new"')
    about = f"See {site.repository.path}/README"
    site.start().run(work, step("prove", "prove"), ship(until="opened"), description=about)
    assert about in forge.pulls[0].body
    assert "'new'" in forge.pulls[0].body
    assert "trials-" not in forge.pulls[0].body
