"""The world changes under a running task: its repository goes, or the clock jumps."""

import shutil
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.support import claude
from tests.support.claude import HEAR, init, result, say
from tests.support.daemon import ROOT
from tests.support.steps import agent, command, rows, step

YEAR = 365 * 86400
# The daemon, with a wall clock that is off by the seconds in ~/skew. Monotonic time is left alone.
SKEWED = f"""
import pathlib, sys, time
sys.path.insert(0, {str(ROOT)!r})
now, gmtime = time.time, time.gmtime
time.time = lambda: now() + float(pathlib.Path.home().joinpath("skew").read_text())
time.gmtime = lambda moment=None: gmtime(time.time() if moment is None else moment)
from vincent.launch import main
main()
"""


@pytest.fixture
def set_clock(site):
    """Starts the daemon, and gives a function that sets its clock that many seconds from the true time."""

    def skew(seconds):
        (site.home / "next").write_text(str(seconds))
        (site.home / "next").replace(site.home / "skew")

    skew(0)
    site.program = [sys.executable, "-c", SKEWED]
    site.start()
    return skew


def editing(daemon, held):
    """A task whose agent has written a file and is still at work."""
    daemon.script_agent(f"echo work > new; {held.hold}")
    task_id = daemon.create(agent("edit", "Write", check="test -e new"), step("commit", "save"))
    held.reached()
    return task_id


def test_a_repository_that_moves_mid_step_blocks_the_task_and_its_work_is_kept(daemon, latch):
    task_id = editing(daemon, held := latch())
    daemon.repository.path = daemon.repository.path.rename(daemon.home / "moved")
    held.open()
    task = daemon.wait(task_id)
    assert (task["block_reason"], "project set" in task["block_message"]) == ("project_path_missing", True)
    daemon.patch(f"/projects/{task['project_id']}", path=str(daemon.repository.path))
    assert daemon.after(task, "retry")["verification"] == "passed"
    assert daemon.repository.git("show", f"{task['branch_name']}:new") == "work"


def test_a_repository_deleted_mid_step_leaves_the_files_until_a_person_gives_them_up(daemon, latch):
    task_id = editing(daemon, held := latch())
    shutil.rmtree(daemon.repository.path)
    held.open()
    task = daemon.wait(task_id)
    assert task["block_reason"] == "project_path_missing"
    for route in ("diff", "receipt", "merge", "journal", "findings", "checkpoints"):
        assert daemon.request("GET", f"/tasks/{task_id}/{route}").status < 500
    daemon.after(task, "cancel")
    assert daemon.request("POST", f"/tasks/{task_id}/archive").status == 409
    assert Path(task["worktree_path"], "new").read_text() == "work\n"
    assert daemon.act(task_id, "archive", force=True)["state"] == "archived"


@pytest.mark.parametrize("jump", [YEAR, -YEAR])
def test_a_clock_that_jumps_mid_step_neither_times_it_out_nor_bends_its_duration(
    site, set_clock, latch, jump
):
    held = latch()
    task_id = site.create(command("work", held.hold))
    held.reached()
    set_clock(jump)
    assert site.run(command("other", "true"))["state"] == "done"
    held.open()
    task = site.wait(task_id)
    assert (rows(task), 0 <= task["steps"][0]["duration_ms"] < 3_600_000) == ([("work", "succeeded")], True)


def waiting_an_hour(site):
    """A task in its backoff, and one whose agent's window is spent."""
    limit = result(is_error=True, result=f"Claude AI usage limit reached|{int(time.time()) + 3600}")
    claude.install(
        site, HEAR, say(init()), f"if mkdir ~/limited; then {say(limit)}; exit 1; fi", say(result())
    )
    flaky = command("flaky", "! mkdir ~/failed", max_retries=1, retry_backoff="1h")
    waiting = [site.create(it) for it in (flaky, agent("work", "Paint"))]
    reasons = [site.until(it, lambda task: task["queued_reason"])["queued_reason"] for it in waiting]
    assert reasons == ["retry_backoff", "usage_limit"]
    return waiting


def test_no_wait_outlasts_a_jump_forward(site, set_clock):
    waiting = waiting_an_hour(site)
    set_clock(YEAR)
    site.run(command("wake", "true"))  # Or the scheduler would notice only within half a minute.
    assert [site.wait(it)["state"] for it in waiting] == ["done", "done"]


@pytest.mark.parametrize(("jump", "restart"), [(-YEAR, False), (-YEAR, True), (-600, False)])
def test_a_clock_set_back_leaves_each_wait_its_length(site, set_clock, jump, restart):
    waiting = waiting_an_hour(site)
    if restart:
        site.stop()
    set_clock(jump)
    if restart:
        site.start()
    waiting.append(site.create(agent("later", "Paint")))
    site.until(waiting[-1], lambda task: task["queued_reason"] == "usage_limit")
    for task in (site.get(f"/tasks/{it}") for it in waiting):
        assert task["state"] == "queued"
        left = datetime.fromisoformat(task["admit_not_before"]).timestamp() - (time.time() + jump)
        assert 3400 < left < 3700
