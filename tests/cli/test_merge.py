"""`vincent task merge`, while it waits."""

import signal

from tests.support.landing import main_files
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


def test_a_merge_that_is_cancelled_while_the_command_waits_can_be_asked_for_again(daemon, latch):
    held = latch()
    daemon.repository.write({".vincent/project.yaml": f"check: |\n  {held.hold}\n"})
    daemon.run(command("edit", "touch new"))
    terminal = Terminal(daemon, "task", "merge", 1)
    held.reached()
    assert daemon.cli("task", "cancel", 1).returncode == 0
    assert terminal.finish() == 1
    assert "the merge of task 1 was cancelled, and nothing landed" in terminal.text
    assert "new" not in main_files(daemon)

    daemon.repository.write({".vincent/project.yaml": "check: test -e new\n"})
    assert daemon.cli("task", "merge", 1).returncode == 0
    assert "new" in main_files(daemon)


def test_a_message_that_a_hook_refuses_is_replaced_by_the_command_that_the_block_names(daemon):
    daemon.repository.hook("commit-msg", 'grep -q "^feat:" "$1"')
    refused = daemon.cli("run", "--command", "touch new", "--merge")
    assert refused.returncode != 0
    assert "vincent task retry 1 --message TEXT" in daemon.task(1)["block_message"]

    assert daemon.cli("task", "retry", 1, "-m", "feat: add it").returncode == 0
    assert daemon.wait(1)["merged"]
    assert daemon.repository.git("log", "-1", "--format=%s", "main").strip() == "feat: add it"
