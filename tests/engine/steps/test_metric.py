"""Loops that improve a number."""

from pathlib import Path

from tests.support import scripted
from tests.support.steps import agent, command, rows, step


def improving(*steps, **metric):
    return step("loop", "better", metric={"run": "cat number", "goal": "min", **metric}, steps=list(steps))


def trying(*numbers, **keys):
    """A step that writes each number in turn, and leaves a file for its pass."""
    choose = f"echo {' '.join(numbers)} | cut -d' ' -f{{{{ loop.index }}}} >number"
    return command("try", f"{choose}; touch pass-{{{{ loop.index }}}}", **keys)


def samples(daemon, task):
    [metric] = daemon.get(f"/tasks/{task['id']}/receipt")["metrics"]
    return [(it["value"], it["kept"]) for it in metric["samples"]]


def test_only_passes_that_beat_the_best_and_pass_their_check_stay_and_the_rest_are_kept_as_checkpoints(
    daemon,
):
    daemon.repository.commit({"number": "10\n"})
    body = trying("8", "9", "1", "7", "none", "6.9", "7", check="! grep -qx 1 number")
    loop = improving(body, run="touch litter; echo took $(cat number) ms", min_gain=0.5)
    task = daemon.run(
        loop, command("say", "echo {{ steps.better.output.baseline }} {{ steps.better.result }}")
    )
    assert samples(daemon, task) == [
        (10, True),
        (8, True),
        (9, False),
        (None, False),
        (7, True),
        (None, False),
        (6.9, False),
        (7, False),
    ]
    assert task["steps"][-1]["result_summary"] == "10 7"
    assert task["verification"] == "passed"
    assert daemon.repository.git("ls-tree", "--name-only", task["branch_name"]).split() == [
        "README",
        "number",
        "pass-1",
        "pass-4",
    ]
    assert daemon.repository.git("status", "--porcelain", cwd=task["worktree_path"]) == ""
    [metric] = daemon.get(f"/tasks/{task['id']}/receipt")["metrics"]
    assert metric["is_current"]
    assert daemon.repository.git("show", f"{metric['samples'][2]['checkpoint']}:number") == "9"
    assert (
        "from 10 to 7 ms (lower is better; passes kept: 2 of 7)"
        in daemon.cli("task", "receipt", task["id"]).stdout
    )


def test_a_kill_while_a_pass_is_measured_repeats_no_pass(daemon, latch):
    held = latch()
    daemon.repository.commit({"number": "1\n"})
    measure = f"if test -e pass-2; then touch litter; {held.hold}; fi; cat number"
    task_id = daemon.create(improving(trying("2", "3", "4"), run=measure, goal="max", target=3, samples=2))
    held.reached()
    daemon.crash_and_restart()
    held.open()
    task = daemon.wait(task_id)
    assert samples(daemon, task) == [(1, True), (2, True), (3, True)]
    assert [it for it in rows(task) if it[0] == "try"] == [("try", "succeeded")] * 2
    assert not Path(task["worktree_path"], "litter").exists()


def test_a_metric_that_cannot_be_measured_at_the_start_blocks(daemon):
    task = daemon.run(improving(trying("1"), run="echo 1,234"))
    assert task["block_reason"] == "output_invalid"
    assert "can be read in several ways" in task["block_message"]
    task = daemon.after(task, "retry", run_override="cat number || echo 5")
    assert samples(daemon, task)[:2] == [(5, True), (1, True)]
    assert "it changed number, which the metric's command names" in daemon.cli("task", "receipt", 1).stdout


def test_a_pass_that_a_person_has_worked_in_is_never_undone(site):
    daemon = scripted.install(site).start()
    daemon.repository.commit({"number": "10\n"})
    task = daemon.run(improving(agent("try", "test -e mine || test {{ loop.index }} = 2"), patience=1))
    assert task["block_reason"] == "nonzero_exit"
    Path(task["worktree_path"], "mine").touch()
    task = daemon.after(task, "retry")
    assert samples(daemon, task) == [(10, True), (10, True), (10, False)]
    assert Path(task["worktree_path"], "mine").exists()


def test_a_follow_up_of_a_cancelled_loop_is_not_undone_with_the_pass(daemon):
    daemon.repository.commit({"number": "10\n"})
    task_id = daemon.create(
        improving(trying("20"), step("wait", "hold", poke=True), patience=1) | {"count": 1}
    )
    daemon.until(task_id, lambda it: it["queued_reason"] == "waiting")
    daemon.after({"id": task_id}, "cancel")
    daemon.after({"id": task_id}, "follow_up", run="touch mine")
    for action in ("reopen", "resume", "poke"):
        daemon.act(task_id, action)
    assert Path(daemon.wait(task_id, "done")["worktree_path"], "mine").exists()


def test_what_a_hook_makes_of_a_pass_is_measured_and_an_undo_spares_what_was_ignored(daemon):
    daemon.repository.commit({"number": "10\n", ".gitignore": "data\n"})
    daemon.repository.hook("pre-commit", "grep -qx 5 number && echo 99 >number; git add number")
    body = [trying("5", "20", "7"), command("rules", "[ {{ loop.index }} != 2 ] || echo >.gitignore")]
    task = daemon.run(command("fetch", "echo precious >data"), improving(*body, target=7))
    assert samples(daemon, task) == [(10, True), (99, False), (20, False), (7, True)]
    assert Path(task["worktree_path"], "data").read_text() == "precious\n"


def test_a_pass_whose_work_could_not_be_undone_blocks(daemon):
    daemon.repository.commit({"number": "10\n"})
    task = daemon.run(improving(command("try", "git init -q inner; touch inner/work")))
    assert "inner is a repository of its own" in task["block_message"]


def test_run_with_minimize_tells_the_agent_what_was_tried_and_merges_the_best(site):
    daemon = scripted.install(site).start()
    daemon.repository.commit({"number": "3\n"})
    lower = "echo $(($(cat number) - 1)) >number; echo lowered it"
    ran = daemon.cli("run", lower, "--minimize", "cat number", "--target", "1", "--check", "true", "--merge")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "from 3 to 1" in ran.stdout
    assert daemon.repository.git("show", "main:number") == "1"
    assert "`cat number` now prints 2." in scripted.prompts(site)[1]
    assert "Pass 1 was kept (better): lowered it" in scripted.prompts(site)[1]
    assert "exactly one of --minimize and --maximize" in daemon.cli("run", "x", "--target", "1").stderr


def test_a_steer_reaches_each_pass_until_one_is_kept(site, latch):
    daemon, held = scripted.install(site).start(), latch()
    daemon.repository.commit({"number": "10\n"})
    body = [command("hold", held.hold), agent("try", "test {{ loop.index }} != 2 || echo 5 >number")]
    task_id = daemon.create(improving(*body, patience=2))
    held.reached()
    daemon.act(task_id, "steer", text="Add a cache")
    held.open()
    daemon.wait(task_id)
    assert ["Add a cache" in it for it in scripted.prompts(site)] == [True, True, False, False]
