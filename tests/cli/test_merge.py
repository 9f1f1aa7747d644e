"""`vincent task merge`, while it waits."""

import signal

from tests.support.steps import command
from tests.support.terminal import Terminal


def test_a_merge_that_is_given_up_while_the_command_waits_is_no_success(daemon, latch):
    held = latch()
    daemon.repository.write({".vincent/project.yaml": f"check: |\n  {held.hold}; false\n"})
    daemon.run(command("edit", "touch new"))
    terminal = Terminal(daemon, "task", "merge", 1)
    held.reached()
    terminal.process.send_signal(signal.SIGSTOP)  # So that it never sees the block.
    try:
        held.open()
        assert daemon.after(daemon.wait(1, "blocked"), "skip")["state"] == "done"
    finally:
        terminal.process.send_signal(signal.SIGCONT)
    assert terminal.finish() == 1
    assert "the merge of task 1 was cancelled, and nothing landed" in terminal.text


def test_a_merge_with_nothing_new_to_land_is_not_called_cancelled(daemon):
    daemon.run(command("edit", "touch new"))
    daemon.run(command("idle", "true"))
    for task_id in (1, 1, 2):
        done = daemon.cli("task", "merge", task_id)
        assert done.returncode == 0, done.stderr
