"""A command loads only what it needs."""

import subprocess
import sys

from tests.support.daemon import BUILT, ROOT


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
    assert not {"yaml", "sqlite3", "dataclasses", "typing", "curses", "subprocess", "shutil"} & loaded


def test_the_daemon_loads_no_other_command():
    loaded = loaded_for("daemon", "--background")
    assert "vincent.cli.daemon" in loaded
    assert not {"vincent.client.commands", "vincent.client.views.tasks", "vincent.tui"} & loaded


def test_the_packed_file_needs_shiv_only_until_it_is_unpacked(built):
    assert built.cli("version").returncode == 0
    command = [sys.executable, "-I", "-X", "importtime", *BUILT, "version"]
    imports = subprocess.run(command, env=built.env, capture_output=True, text=True, check=True).stderr
    assert "vincent.cli.main" in imports
    assert "_bootstrap.environment" not in imports
