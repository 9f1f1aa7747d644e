"""Which runner a step gets. These need no program beyond `env`."""

import pytest

from tests.support.steps import command, rows, step

SAY = "echo $VIA"


@pytest.fixture
def daemon(site):
    names = ("step", "task", "workflow", "config")
    runners = {it: {"type": "prefix", "command": ["env", f"VIA={it}-{{{{ task.id }}}}"]} for it in names}
    site.configure(runners=runners | {"gone": {"type": "prefix", "command": ["no-such-program"]}})
    return site.start()


def test_the_step_wins_over_the_task_the_workflow_and_the_config(daemon):
    daemon.configure(default_runner="config")
    steps, defaults = (command("a", SAY, runner="step"), command("b", SAY)), {"runner": "workflow"}
    tasks = [
        daemon.run(*steps, defaults=defaults, runner="task"),
        daemon.run(*steps, defaults=defaults),
        daemon.run(*steps),
    ]
    assert [[row[2:] for row in rows(it, "runner", "result_summary")] for it in tasks] == [
        [("step", f"step-{number}"), (name, f"{name}-{number}")]
        for number, name in enumerate(("task", "workflow", "config"), 1)
    ]


def test_setup_and_a_merge_s_check_take_the_task_s_runner(daemon):
    daemon.repository.commit({".vincent/project.yaml": "setup: echo $VIA >made"})
    land = step("merge", "land", check='test "$VIA" = "$(cat made)"')
    task = daemon.run(command("edit", "touch new"), land, runner="task")
    assert rows(task, "runner") == [(name, "succeeded", "task") for name in ("__setup", "edit", "land")]


@pytest.mark.parametrize("runner", ["gone", "unheard-of"])
def test_a_missing_runner_blocks_and_never_falls_back(daemon, runner):
    ran = daemon.home / "ran"
    known = daemon.config["runners"]
    daemon.configure(runners=known | {runner: {"type": "prefix", "command": ["env"]}})
    task = daemon.run(
        command("a", f"touch {ran}", runner=runner, allow_failure=True, max_retries=1), paused=True
    )
    daemon.configure(runners=known)
    task = daemon.after(task, "resume")
    assert (rows(task, "failure_reason"), ran.exists()) == ([("a", "failed", "runner_unavailable")], False)
    daemon.configure(runners={runner: {"type": "prefix", "command": ["env"]}})
    assert daemon.after(task, "retry")["state"] == "done"


@pytest.mark.parametrize(
    ("prefix", "complaint"),
    [
        (["true"], "never started it: it exited with status 0"),
        (["sh", "-c", "printf 'no such image' >&2; exit 125"], "never started it: no such image"),
        (["env", "-i"], "VINCENT_V1: the runner must pass this variable on"),
    ],
)
def test_a_prefix_that_does_not_run_the_command_as_it_was_written_blocks(daemon, prefix, complaint):
    daemon.configure(runners={"box": {"type": "prefix", "command": prefix}})
    task = daemon.run(command("a", "echo {{ task.title }}", allow_failure=True), runner="box")
    assert (task["block_reason"], complaint in task["block_message"]) == ("runner_unavailable", True)


def test_a_prefix_that_hangs_times_out(daemon):
    daemon.configure(runners={"box": {"type": "prefix", "command": ["sh", "-c", "exec sleep 600"]}})
    assert daemon.run(command("a", "true", timeout="50ms"), runner="box")["block_reason"] == "timeout"


def test_an_unknown_runner_flag_is_refused(daemon):
    done = daemon.cli("run", "--command", "true", "--runner", "tasc")
    assert (done.returncode, "unknown runner 'tasc'" in done.stderr) == (1, True)


def test_doctor_reports_each_runner(daemon):
    jail = {"type": "sandbox", "writable": ["~/absent"]}
    daemon.configure(runners=daemon.config["runners"] | {"jail": jail})
    done = daemon.cli("doctor")
    assert done.returncode == 1
    for words in (
        "task (prefix): ready",
        "no-such-program is not installed",
        "absent is listed as `writable`",
    ):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"default_runner": "jail"}, "unknown runner 'jail'"),
        ({"runners": {"a": {"type": "slurm", "network": False}}}, "only a runner of type sandbox"),
        ({"runners": {"a": {"type": "sandbox", "writable": ["cache"]}}}, "must be an absolute path"),
        ({"runners": {"a": {"type": "prefix"}}}, "command is required"),
        ({"runners": {"a": {"type": "prefix", "command": ["{{ nonsense }}"]}}}, "nonsense"),
    ],
)
def test_a_bad_runner_stops_start_up(site, settings, complaint):
    site.configure(**settings)
    assert complaint in site.cli("daemon", "start").stderr


def test_a_workflow_that_names_an_unknown_runner_is_refused_when_a_task_is_made(daemon):
    daemon.add_workflow("inner", command("a", "true", runner="tasc"))
    drafts = [
        daemon.draft(command("a", "true", runner="tasc")),
        daemon.draft(command("a", "true"), defaults={"runner": "tasc"}),
        daemon.draft(step("include", "it", workflow="inner")),
        daemon.draft(step("fan_out", "spread", lanes=[{"id": "x", "workflow": "inner"}])),
    ]
    for draft in drafts:
        response = daemon.request("POST", "/tasks", draft)
        assert response.status == 400
        assert "unknown runner 'tasc'; did you mean 'task'" in response.error["message"]
    assert daemon.get("/tasks") == []


def test_an_unknown_runner_is_refused_by_validation_and_in_a_follow_up(daemon):
    text = "name: x\nsteps:\n  - id: a\n    type: command\n    run: 'true'\n    runner: tasc\n"
    (error,) = daemon.post("/workflows/validate", yaml=text)["errors"]
    assert error["path"] == "steps[0].runner"
    assert error["line"] == 6
    daemon.repository.write({".vincent/workflows/x.yaml": text})
    daemon.run(command("first", "true"))
    assert daemon.request("POST", "/tasks/1/follow_up", {"workflow": "x"}).status == 400


def test_the_tasks_runner_takes_the_place_of_a_default_that_this_machine_lacks(daemon):
    assert daemon.run(command("a", "true"), defaults={"runner": "cluster"}, runner="task")["state"] == "done"
