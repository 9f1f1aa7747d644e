import json

import pytest

from tests.support import triggers
from tests.support.steps import command
from tests.support.waiting import PATIENCE, eventually
from vincent.ops.notify import Notifier
from vincent.settings.config import Config, Notify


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


@pytest.mark.parametrize(
    ("argv", "deadline", "logged"),
    [
        (("sleep", "1000"), 0.01, "was stopped before it finished"),
        (("sh", "-c", "echo no >&2; exit 3"), PATIENCE, "exited 3: no"),
        (("./gone",), PATIENCE, "cannot start ./gone: No such file or directory"),
    ],
)
def test_a_command_in_trouble_is_logged_and_runs_again(
    paths, store, add_task, caplog, argv, deadline, logged
):
    notifier = Notifier(paths, store, lambda: Config(notify=Notify(("queued",), argv)), deadline)
    notifier.start()

    ids = [add_task("queued"), add_task("queued")]

    eventually(lambda: len(caplog.messages) == 2)
    notifier.stop()
    assert caplog.messages == [f"notify.command for task {it} {logged}" for it in ids]


def test_a_trigger_that_failures_have_paused_is_told_of_whatever_states_are_listed(daemon):
    heard = daemon.config_dir / "heard"
    daemon.configure(notify={"command": ["sh", "-c", "cat >>heard"]})
    chore = triggers.add(daemon, command("one", "true"), command="false")
    for _ in range(3):
        triggers.fire(daemon, chore)
    told = json.loads(eventually(lambda: heard.exists() and heard.read_text()))
    assert told["trigger"] == {"id": chore, "name": "chore"}
    assert "exited with status 1" in told["message"]
