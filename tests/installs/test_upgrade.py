"""Today's build takes over the data directory and the worktrees of the first release, and lands its tasks."""

import os
import subprocess
import sys

import pytest

from tests.store.test_released import as_far_as
from tests.support.daemon import BUILT
from tests.support.landing import main_files, worktree
from tests.support.steps import agent, command, gate, lane, rows, step
from tests.support.waiting import alive

pytestmark = pytest.mark.installs
FIRST_RELEASE = "4164fdd"
COMMIT = step("commit", "keep")


@pytest.fixture(scope="module")
def first_release(clone):
    source = clone(FIRST_RELEASE)
    subprocess.run([source / "build.sh"], env=os.environ | {"PYTHON": sys.executable}, check=True)
    return [str(source / "dist/vincent")]


def writes(name, before="true"):
    """The agent's work is a file, with a check for it."""
    return agent("write", f"echo work >{name}; {before}", check=f"test -e {name}")


def store_tasks(old, held):
    """Leaves a task in each state, and gives their ids by the names of the files that they write."""
    ids = {}

    def add(name, state, *steps, **keys):
        ids[name] = old.create(*(steps or [writes(name), COMMIT]), title=name, **keys)
        return old.wait(ids[name], state)

    old.after(add("merged", "done"), "merge")
    old.after(add("archived", "done"), "merge")
    old.act(ids["archived"], "archive")
    old.act(add("shelved", "done")["id"], "archive")
    add("done", "done")
    add("uncommitted", "done", writes("uncommitted"))
    add("gated", "awaiting_gate", writes("gated"), gate(), COMMIT)
    add("blocked", "blocked", writes("blocked"), command("fail", "test -e ~/mended"), COMMIT)
    old.act(add("aborted", "awaiting_gate", writes("aborted"), gate(), COMMIT)["id"], "cancel")
    add("paused", "paused", paused=True)
    add("stacked", "queued", after=[ids["gated"]], stack=True)

    conflict = add("conflict", "done", writes("conflict", "echo ours >README"), COMMIT)
    old.repository.commit({"README": "theirs\n"})
    assert old.after(conflict, "merge")["block_reason"] == "merge_conflict"

    lanes = [lane("left", writes("left")), lane("right", writes("right", held.hold))]
    add("lanes", "awaiting_children", writes("lanes"), step("fan_out", "both", lanes=lanes), COMMIT)
    [left] = (it for it in old.get(f"/tasks?parent_id={ids['lanes']}") if it["lane_id"] == "left")
    old.wait(left["id"], "done")
    add("running", "running", command("once", "echo once >>once"), writes("running", held.hold), COMMIT)
    held.reached(2)
    old.configure(max_parallel_tasks=2)
    add("queued", "queued")
    return ids


def finish_tasks(new, ids):
    """Does for each task what its state calls for, and merges it."""

    def do(verb, name, *flags):
        done = new.cli("task", verb, ids[name], *flags)
        assert done.returncode == 0, f"{verb} {name}: {done.stdout}{done.stderr}"

    conflicted = worktree(new.task(ids["conflict"]))
    (conflicted / "README").write_text("both\n")
    new.repository.git("add", "README", cwd=conflicted)  # As the first release's message asks.
    do("retry", "conflict")
    (new.home / "mended").touch()
    do("retry", "blocked")
    do("approve", "gated")
    do("resume", "paused")
    do("reopen", "shelved")
    do("reopen", "aborted")
    do("resume", "aborted")
    new.wait(ids["aborted"], "awaiting_gate")
    do("approve", "aborted")
    for name in ids:
        if name != "archived":
            do("wait", name)
        if name not in ("archived", "merged", "conflict"):
            do("merge", name)
        do("show", name)
        do("logs", name)
        for part in ("diff", "receipt", "journal", "checkpoints", "change"):
            assert new.request("GET", f"/tasks/{ids[name]}/{part}").status == 200, (name, part)

    assert set(main_files(new)) == {*ids, "left", "right", "once", "README"}
    assert new.repository.git("show", "main:README") == "both"
    assert new.repository.git("show", "main:once") == "once"
    assert new.repository.git("status", "--porcelain") == ""
    assert {name for name in ids if new.task(ids[name])["outcome"] != "merged"} == set()
    subjects = new.repository.git("log", "--format=%s", "main").splitlines()
    assert sorted(it for it in subjects if it != "Change files") == sorted(ids)
    assert new.cli("doctor").returncode == 0


@pytest.mark.parametrize("ending", ["killed", "stopped", "restored"])
def test_each_task_of_the_first_release_is_read_resumed_and_merged(
    ending, first_release, built, latch, tmp_path
):
    site, held = built, latch()
    site.program = first_release
    site.script_agent('eval "$(head -n 1)"')
    ids = store_tasks(site.start(), held)
    at_rest = (it for name, it in ids.items() if name not in ("running", "lanes", "queued"))
    then = {it: site.task(it) for it in at_rest}
    assert site.cli("daemon", "backup", tmp_path / "backup.tar.gz").returncode == 0

    site.program = BUILT
    if ending == "killed":
        site.kill()
    else:
        assert site.cli("daemon", "stop").returncode == 0
    if ending == "restored":
        restored = site.cli("daemon", "restore", tmp_path / "backup.tar.gz", "--force")
        assert restored.returncode == 0, restored.stderr
    site.start()

    held.reached(4)
    assert not any(map(alive, held.arrivals[:2]))
    for task_id, task in then.items():
        assert as_far_as(task, site.task(task_id)) == task
    held.open()
    finish_tasks(site, ids)
    assert rows(site.task(ids["running"]))[:3] == [
        ("once", "succeeded"),
        ("write", "interrupted"),
        ("write", "succeeded"),
    ]
