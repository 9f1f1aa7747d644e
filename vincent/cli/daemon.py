"""Starting, stopping and inspecting the daemon."""

import gc
import json
import os
import signal
import sys
import time
from collections import deque
from contextlib import suppress

import vincent
from vincent import stamp
from vincent.cli.console import Console
from vincent.client.api import Client, NoDaemonError
from vincent.client.launching import ensure_daemon
from vincent.client.table import Values
from vincent.client.views import figures
from vincent.client.views.lines import BAD, GOOD, Span
from vincent.deferred_imports import deferring_imports
from vincent.model.errors import VincentError
from vincent.settings import lock
from vincent.settings.paths import Paths, private_opener

ANSWER_WITHIN = 5.0
_STOP_WITHIN = 45.0


def foreground(client: Client, console: Console, values: Values) -> int:
    gc.disable()  # As in `launch`. Frozen, the modules are left out of every later collection too.
    with deferring_imports():
        from vincent.server.daemon import Daemon
    gc.collect()
    gc.freeze()
    gc.enable()

    background = values["background"]
    Daemon(client.paths, log_to_stderr=not background).run(
        lambda: _let_go(client.paths) if background else None
    )
    sys.stderr.flush()
    os._exit(0)  # Python would wait for the threads of requests that will never be answered.


def start(client: Client, console: Console, values: Values) -> int:
    started = ensure_daemon(client)
    where = json.loads(client.paths.discovery.read_bytes())
    news = "Started the daemon" if started else "The daemon is already running"
    said = f"{news} (pid {where['pid']}, port {where['port']})."
    console.say({"status": "running", "started": started, **where}, said)
    return 0


def stop(client: Client, console: Console, values: Values) -> int:
    if (pid := lock.holder(client.paths)) is None:
        console.say({"status": "not_running", "stopped": False}, "The daemon is not running.")
        return 0
    client.timeout = ANSWER_WITHIN
    try:
        client.post("/daemon/stop")
    except VincentError:
        _signal(client.paths, pid, signal.SIGTERM)
    if not _await_exit(client.paths, pid, 2.0):
        console.note("Waiting for the daemon and its steps to end.")
        if values["force"] and not _await_exit(client.paths, pid, ANSWER_WITHIN):
            _signal(client.paths, pid, signal.SIGKILL)
            console.note("Killed it. Its next start ends whatever its steps left running.")
        if not _await_exit(client.paths, pid, _STOP_WITHIN):
            raise VincentError(
                f"the daemon (pid {pid}) has not stopped; kill it with `vincent daemon stop --force`"
            )
    console.say({"status": "not_running", "stopped": True}, "Stopped the daemon.")
    return 0


def status(client: Client, console: Console, values: Values) -> int:
    if (pid := lock.holder(client.paths)) is None:
        console.say(
            {"status": "not_running"}, "The daemon is not running. Start it with `vincent daemon start`."
        )
        return 1
    client.timeout = ANSWER_WITHIN
    try:
        running = client.get("/health")["version"]
        where = json.loads(client.paths.discovery.read_bytes())
    except (NoDaemonError, FileNotFoundError):
        said = f"The daemon (pid {pid}) does not answer. End it with `vincent daemon stop --force`."
        console.answer({"status": "unresponsive", "pid": pid}, [[Span(said, BAD)]])
        return 2
    uptime = max(int(time.time() - figures.epoch(where["started_at"])), 0)
    about = f" (version {running}, pid {pid}, port {where['port']}, up {figures.span_of_time(uptime)})."
    console.answer(
        {"status": "running", "version": running, "uptime_seconds": uptime, **where},
        [[Span("The daemon is "), Span("running", GOOD), Span(about)]],
    )
    if running != vincent.__version__:
        console.note(f"This is version {vincent.__version__}. Stop and start the daemon to upgrade it.")
    return 0


def logs(client: Client, console: Console, values: Values) -> int:
    def show(lines: list[str]) -> None:
        for line in lines:
            console.answer({"line": line.rstrip("\n")}, [[Span(line.rstrip("\n"))]])

    path, wanted = client.paths.log, 100 if values["lines"] is None else max(values["lines"], 0)
    if not path.exists():
        raise VincentError(f"there is no log at {path} yet; start the daemon with `vincent daemon start`")
    first = True
    while True:
        with open(path, encoding="utf-8", errors="replace") as log:
            show(list(deque(log, wanted if first else None)))
            if not values["follow"]:
                return 0
            rotated = first = False
            while not rotated:
                time.sleep(0.25)
                with suppress(FileNotFoundError):
                    rotated = not os.path.samestat(os.fstat(log.fileno()), path.stat())
                show(log.readlines())


def version(client: Client, console: Console, values: Values) -> int:
    about = {"version": vincent.__version__, "commit": stamp.COMMIT, "built": stamp.BUILT}
    console.say(about, f"vincent {vincent.__version__} ({stamp.COMMIT})")
    return 0


def _let_go(paths: Paths) -> None:
    """Releases the pipe that whoever started us is reading. Python's own last words go beside the log."""
    last_words = private_opener(
        str(paths.log.with_name("stderr.log")), os.O_WRONLY | os.O_CREAT | os.O_APPEND
    )
    for stream in (sys.stdout, sys.stderr):
        os.dup2(last_words, stream.fileno())
    os.close(last_words)


def _signal(paths: Paths, pid: int, number: signal.Signals) -> None:
    """Signals the daemon. Holding the lock is what proves that this pid is still the daemon's."""
    if pid and lock.holder(paths) == pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _await_exit(paths: Paths, pid: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while lock.holder(paths) == pid:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
