"""A command loads only what it needs."""

import subprocess
import sys

from tests.support.daemon import ROOT


def loaded_for(*argv):
    program = (
        "import sys; from vincent.cli import main, parsing; verb, words = parsing.choose(sys.argv[1:]); "
        "parsing.parse(verb, words); verb.load(); print(*sys.modules)"
    )
    command = [sys.executable, "-S", "-c", program, *argv]
    return set(subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split())


def test_listing_tasks_loads_nothing_heavy():
    loaded = loaded_for("task", "ls")
    assert "vincent.client.views.tasks" in loaded
    assert not {"yaml", "sqlite3", "dataclasses", "typing", "curses", "subprocess", "shutil", "ssl"} & loaded


def test_the_daemon_loads_no_other_command():
    loaded = loaded_for("daemon", "--background")
    assert "vincent.cli.daemon" in loaded
    assert not {"vincent.client.commands", "vincent.client.views.tasks", "vincent.tui"} & loaded
