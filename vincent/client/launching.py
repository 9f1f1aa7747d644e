"""Starts a daemon in the background."""

import os
import subprocess
import time

from vincent.client.api import Client, NoDaemonError
from vincent.model.errors import VincentError
from vincent.settings import lock
from vincent.settings.paths import own_command

_LONGEST_WAIT = 60.0


def ensure_daemon(client: Client) -> bool:
    """Returns once a daemon answers. True if this call started it."""
    deadline = time.monotonic() + _LONGEST_WAIT
    prober, started = Client(client.paths, lambda _: None, timeout=10), False
    while True:
        try:
            prober.get("/health")
        except NoDaemonError:
            if time.monotonic() > deadline:
                raise
        else:
            return started
        if lock.holder(client.paths) is None:
            started = _spawn(client)
        else:
            time.sleep(0.02)  # One is starting, or stopping.


def require_daemon(client: Client) -> None:
    """Starts a daemon if none is running, and then says so."""
    if ensure_daemon(client):
        client.note("Started the daemon.")


def _spawn(client: Client) -> bool:
    """Starts a daemon, and gives whether it is the one that runs.

    It says why it cannot start, or else lets go of the pipe in silence once it is ready.
    """
    daemon = subprocess.Popen(
        [*own_command(), "daemon", "--background"],
        env=os.environ | client.paths.variables(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert daemon.stdout
    with daemon.stdout:
        said = daemon.stdout.read().decode(errors="replace").strip().removeprefix("vincent: ")
    if lock.holder(client.paths) == daemon.pid and client.paths.discovery.exists():
        return True
    daemon.wait()
    if lock.holder(client.paths) is None:
        raise VincentError(f"the daemon did not start: {said or 'see `vincent daemon logs`'}")
    return False
