import json

from tests.support.steps import command
from tests.support.waiting import eventually
from vincent.ops.notify import Notifier
from vincent.settings.config import Config, Notify
from vincent.store import projects, tasks
from vincent.store.database import Store


def test_the_command_hears_of_listed_states_in_order_and_holds_up_no_task(daemon, latch):
    stuck, heard, title = latch(), daemon.config_dir / "heard", "$(touch pwned) {{ 1 }} é"
    daemon.configure(
        notify={"on": ["done", "blocked"], "command": ["sh", "-c", f"{stuck.hold}; cat >>heard"]}
    )
    daemon.run(command("one", "true"), title=title)
    stuck.reached()

    assert daemon.run(command("one", "false"))["state"] == "blocked"

    stuck.open()
    eventually(lambda: heard.exists() and heard.read_text().count("\n") == 2)
    first, second = map(json.loads, heard.read_text().splitlines())
    assert (first["task"]["title"], first["from"], first["to"]) == (title, "running", "done")
    assert (second["task"]["block_reason"], second["to"]) == ("nonzero_exit", "blocked")


def test_a_command_that_hangs_fails_or_is_missing_is_logged_and_the_next_still_runs(paths, caplog):
    paths.create()
    commands = iter([("sh", "-c", "exec sleep 1000"), ("sh", "-c", "echo no >&2; exit 3"), ("./gone",)])
    store = Store(paths.database)
    notifier = Notifier(
        paths, store, lambda: Config(notify=Notify(("queued",), next(commands))), deadline=0.5
    )
    notifier.start()
    with store.write() as tx:
        project = projects.insert(tx, {"name": "p", "path": "/p", "default_branch": "main"})
        texts = dict.fromkeys(("title", "workflow", "base_branch", "branch_name"), "x")
        for _ in range(3):
            tasks.insert(tx, {"project_id": project.id, "state": "queued", "step_total": 1, **texts}, "")

    eventually(lambda: len(caplog.messages) == 3)
    notifier.stop()
    store.close()

    assert [it.removeprefix("notify.command for task ") for it in caplog.messages] == [
        "1 was stopped before it finished",
        "2 exited 3: no",
        "3 cannot start ./gone: No such file or directory",
    ]
