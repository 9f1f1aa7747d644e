import json

from tests.support.repository import Repository
from tests.support.steps import gate
from tests.support.waiting import eventually


def failing(daemon):
    return [
        it["message"] for it in daemon.get("/doctor?probe=false")["problems"] if it["group"] == "triggers"
    ]


def test_a_trigger_takes_the_flags_of_run_and_is_handled_by_name(daemon):
    def said(*arguments, code=0, **keys):
        done = daemon.cli("trigger", *arguments, **keys)
        assert done.returncode == code, done.stderr
        return done.stderr if code else done.stdout

    daemon.repository.git("checkout", "-qb", "passing-fancy")
    flags = ("--command", "echo swept > swept", "--check", "test -s swept", "--merge", "--field", "a=b")
    daemon.post("/projects", path=str(daemon.repository.path), default_branch="main")
    shown = said("add", "nightly", "Sweep up", "--cron", "0 3 29 2 *", "--timezone", "UTC", *flags)
    assert "0 3 29 2 * UTC" in shown
    assert shown.count("-02-29 03:00") == 5
    assert said("fire", "nightly").startswith("task 1, ")
    task = daemon.wait(1, "archived")
    assert (task["title"], task["merged"]["into"], task["fields"]) == ("Sweep up", "main", {"a": "b"})
    assert "nightly (1)" in daemon.cli("task", "show", 1).stdout
    assert "task 1, archived  (by hand)" in said("show", "1")
    assert "is paused" in said("pause", "nightly")
    assert "every 2d" in said("set", "nightly", "--cron", "", "--timezone", "", "--every", "48h")
    assert "paused" in said("ls")
    assert "is next due" in said("resume", "nightly")

    def task_after(*flags):
        said("edit", "nightly", *flags)
        return daemon.get("/triggers/1")["task"]

    task = task_after("--text", "Mop\n\nAll of it", "--check", "true", "--field", "c=d", "--max-cost", "2")
    assert (task["title"], task["description"]) == ("Mop", "All of it")
    assert task["run"] == {"prompt": "Mop\n\nAll of it", "command": flags[1], "check": "true", "merge": True}
    assert task["fields"] == {"a": "b", "c": "d"}
    assert task["max_task_cost_usd"] == 2
    assert "still run their command" in daemon.cli("trigger", "set", "nightly", "--text", "Dust").stderr
    said("set", "nightly", "--max-per-day", "3")
    task = task_after("--text", "", "--check", "", "--field", "a=", "--max-cost", "", "--max-per-day", "")
    assert task["run"] == {"command": flags[1], "merge": True}
    assert task["fields"] == {"a": "", "c": "d"}
    assert not {"title", "description", "max_task_cost_usd"} & task.keys()
    assert daemon.get("/triggers/1")["max_per_day"] == 50
    assert "nothing to do" in said("set", "nightly", "--command", "", code=1)
    daemon.add_workflow("flow", gate())
    assert "run" not in task_after("--workflow", "flow")
    assert "put it in the workflow" in said("set", "nightly", "--check", "true", code=1)
    assert "workflow" not in task_after("--workflow", "", "--command", "true")
    assert "give a setting" in said("set", "nightly", code=1)

    other = Repository(daemon.home / "other", daemon.env)
    other.write({"flow.yaml": json.dumps({"name": "flow", "steps": [gate()]})})
    polls = ("--for-each", "exit 3", "--every", "1d", "--disabled")
    said("add", "nightly", "--file", "flow.yaml", *polls, cwd=other.path)
    assert "several triggers" in said("show", "nightly", code=1, cwd=daemon.home)
    failed = daemon.cli("trigger", "fire", "nightly", cwd=other.path)
    assert (failed.returncode, failed.stdout) == (1, "failed: the command exited with status 3\n")
    assert not failing(daemon)  # It is paused.
    said("resume", "2")
    [problem] = eventually(lambda: failing(daemon))
    assert problem.endswith("(see `vincent trigger show 2`): the command exited with status 3")
    said("rm", "nightly")
    assert [it["id"] for it in daemon.get("/triggers")] == [2]

    for arguments, message in [
        (("Work",), "give --cron"),
        (("--every", "1h"), "say what to do"),
        (("Work", "--cron", "0 25 * * *"), "--cron: has a bad hour"),
        (("Work", "--for-each", " ", "--every", "1h"), "--for-each: must not be empty"),
        (("--command", "true", "--every", "1h", "--push"), "--push: it needs --merge"),
        (("--workflow", "adhoc", "--every", "1h", "--merge"), "give the workflow a merge step"),
    ]:
        assert message in said("add", "wrong", *arguments, code=1)
