"""Processes that show no environment, as Apple's own programs do on macOS. Here they clear theirs."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.steps import command
from tests.support.waiting import alive, eventually
from vincent.process import census
from vincent.process.process_tree import ProcessTree, new_marker


@pytest.fixture(params=["native", "ps"])
def listing(request, monkeypatch):
    """Also reads processes as macOS does, through Linux's ps, which spells two options differently."""
    if request.param == "ps" and sys.platform == "linux":
        ps, spelling = census._ps, {"-xww": "xww", "-xwwE": "xwwe"}
        monkeypatch.setattr(census, "_LINUX", False)
        monkeypatch.setattr(census, "_ps", lambda *words: ps(*(spelling.get(it, it) for it in words)))


@pytest.fixture
def orphan(listing):
    """Leaves a process behind in a new session. Gives its pid, and its leader's pid and start."""
    left = []

    def leave(variables=""):
        script = f"env -i {variables} /bin/sh -c 'echo $$; exec env -i {variables} /bin/sleep 600' & read _"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(["/bin/sh", "-c", script], start_new_session=True, **pipes) as leader:
            left.append(pid := int(leader.stdout.readline()))
            started = census.started(leader.pid)
        name = ["ps", "-o", "comm=", "-p", str(pid)]
        eventually(lambda: b"sleep" in subprocess.run(name, capture_output=True).stdout)
        return pid, leader.pid, started

    yield leave
    for pid in filter(alive, left):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_what_remains_of_a_step_s_session_is_stopped(orphan):
    brood = ProcessTree(new_marker())
    pid, leader, started = orphan()
    brood.adopt(leader, started, 1)
    brood.stop(1)
    assert not alive(pid)


@pytest.mark.skipif(sys.platform != "linux", reason="macOS would hide the variable")
def test_a_session_that_shows_an_environment_without_the_marker_is_a_stranger_s(orphan):
    brood = ProcessTree(new_marker())
    _, leader, started = orphan("THEIRS=1")
    brood.adopt(leader, started, 1)
    assert not brood.lives()


def test_a_session_from_before_the_machine_started_names_nothing(orphan):
    brood = ProcessTree(new_marker())
    _, leader, _ = orphan()
    brood.adopt(leader, "Mon Jan 1 00:00:00 2001", 1)
    assert not brood.lives()


def test_a_restart_stops_what_a_step_left_while_the_daemon_was_dead(daemon, latch, tmp_path):
    held, noted = latch(), tmp_path / "pid"
    once = f"[ ! -e {noted} ] || exit 0; env -i /bin/sleep 600 & echo $! >{noted}; {held.hold}"
    task = daemon.create(command("leave", once))
    shell = held.reached()
    daemon.until(task, lambda it: it["steps"])
    daemon.kill()
    held.open()
    eventually(lambda: not alive(shell))
    daemon.start()
    assert not alive(int(noted.read_text()))
