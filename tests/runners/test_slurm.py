"""Steps as jobs of a real Slurm cluster."""

import os
import signal

import pytest

from tests.support import claude
from tests.support.steps import agent, command, lane, rows, step
from tests.support.waiting import alive, eventually

pytestmark = pytest.mark.runners


@pytest.fixture
def daemon(site, cluster):
    site.env["SLURM_CONF"] = str(cluster.conf)
    runners = {"cluster": [], "held": ["--hold"], "lost": ["--partition=nowhere"]}
    site.configure(runners={name: {"type": "slurm", "args": args} for name, args in runners.items()})
    return site.start()


def said(daemon, task_id):
    task = daemon.task(task_id)
    return [it.get("text") for it in daemon.transcript(task)] if task["steps"] else []


def test_a_fan_out_runs_its_lanes_as_jobs_with_live_output(daemon, cluster, latch):
    held = latch()
    lanes = [lane(it, command("work", f"echo begun; {held.hold}; echo $SLURM_JOB_ID >{it}")) for it in "ab"]
    parent = daemon.create(step("fan_out", "split", lanes=lanes), runner="cluster")
    held.reached(2)
    jobs = cluster.jobs("%i")
    for child in (parent + 1, parent + 2):
        eventually(lambda child=child: "begun" in said(daemon, child))
    held.open()
    task = daemon.wait(parent)
    assert task["state"] == "done"
    assert {daemon.repository.git("show", f"{task['branch_name']}:{it}") for it in "ab"} == set(jobs)
    assert rows(daemon.task(parent + 1), "runner", "result_summary") == [
        ("work", "succeeded", "cluster", "begun")
    ]


def test_a_lane_has_its_true_exit_code_and_an_agent_its_prompt(daemon):
    daemon.script_agent("cat")
    lanes = [lane("a", agent("echo", "Hello.", check="exit 7"))]
    parent = daemon.create(step("fan_out", "split", lanes=lanes), defaults={"runner": "cluster"})
    daemon.wait(parent, "awaiting_children")
    [run] = daemon.wait(parent + 1)["steps"]
    assert (run["exit_code"], run["check_exit_code"], run["failure_reason"]) == (0, 7, "check_failed")
    assert run["result_summary"].startswith("Hello.")


def test_an_agent_s_question_is_answered_through_srun(daemon):
    asks = claude.say(claude.init(), claude.question("Which?", "this", "that"))
    claude.install(daemon, claude.HEAR, asks, claude.HEAR, claude.say(claude.result()))
    task = daemon.run(agent("work", "Go."), runner="cluster")
    assert daemon.after(task, "answer", answers={"Which?": "that"})["state"] == "done"
    assert "that" in str(claude.heard(daemon)[-1])


def test_the_queue_does_not_time_a_step_out_and_a_timeout_ends_the_job(daemon, cluster):
    waiting = daemon.create(command("quick", "true", timeout="3s"), runner="held")
    [job] = eventually(lambda: cluster.jobs("%i"))
    # This one starts later with the same timeout, so by its end the first has waited for longer than that.
    slow = daemon.run(command("slow", "sleep 600", timeout="3s"), runner="cluster")
    assert (slow["block_reason"], cluster.jobs("%i")) == ("timeout", [job])
    cluster.ask("scontrol", "release", job)
    assert daemon.wait(waiting)["state"] == "done"


@pytest.mark.parametrize(("runner", "state"), [("cluster", "RUNNING"), ("held", "PENDING")])
def test_cancel_ends_the_job(daemon, cluster, runner, state):
    eventually(lambda: not cluster.jobs())
    task = daemon.create(command("work", "sleep 600"), runner=runner)
    eventually(lambda: cluster.jobs() == [state])
    daemon.act(task, "cancel")
    daemon.until(task, lambda it: rows(it) == [("work", "interrupted")])
    assert cluster.jobs() == []


def test_a_job_does_not_outlive_its_killed_srun(daemon, cluster):
    task = daemon.create(command("work", "sleep 600"), runner="held")
    eventually(cluster.jobs)
    [srun] = cluster.ask("pgrep", "--parent", str(daemon.pid), "srun")
    os.killpg(int(srun), signal.SIGKILL)
    assert (daemon.wait(task)["block_reason"], cluster.jobs()) == ("runner_unavailable", [])


def test_recovery_ends_a_job_whose_srun_died_with_the_daemon(daemon, cluster, latch):
    held = latch()
    # With no marker in its environment it is as far out of our reach as it would be on another node.
    task = daemon.create(command("work", f"exec env -i sh -c '{held.hold}'"), runner="cluster")
    shell = held.reached()
    daemon.act(task, "pause")
    [srun] = cluster.ask("pgrep", "--parent", str(daemon.pid), "srun")
    daemon.kill()
    os.killpg(int(srun), signal.SIGKILL)
    assert cluster.jobs() == ["RUNNING"]
    daemon.start()
    assert (cluster.jobs(), alive(shell)) == ([], False)
    assert rows(daemon.wait(task)) == [("work", "interrupted")]


def test_a_job_that_slurm_refuses_blocks_and_doctor_says_why(daemon):
    task = daemon.run(command("work", "true", allow_failure=True, max_retries=2), runner="lost")
    assert rows(task, "failure_reason") == [("work", "failed", "runner_unavailable")]
    assert "partition" in task["block_message"]
    found = {it["name"]: it["available"] for it in daemon.get("/doctor")["runners"]}
    assert (found["cluster"], found["lost"]) == (True, False)
