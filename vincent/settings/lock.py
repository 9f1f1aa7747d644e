"""The lock that makes a daemon the only one on its data directory. The kernel frees it however that ends."""

import fcntl
import os
import time

from vincent.settings.paths import Paths

_LONGEST_WAIT = 0.5  # A client that only asks whether the lock is held takes it for an instant.


def acquire(paths: Paths) -> int | None:
    """The descriptor that holds the lock, or None if another process has it."""
    descriptor = os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + _LONGEST_WAIT
    while not _try(descriptor, fcntl.LOCK_EX):
        if time.monotonic() > deadline:
            os.close(descriptor)
            return None
        time.sleep(0.01)
    # Of one width, so that it overwrites in place and needs no new block on a full disk.
    os.pwrite(descriptor, b"%-10d\n" % os.getpid(), 0)
    return descriptor


def holder(paths: Paths) -> int | None:
    """The pid of the process that holds the lock, 0 if it has yet to say, or None if the lock is free."""
    try:
        with open(paths.lock, "rb") as file:
            if _try(file.fileno(), fcntl.LOCK_SH):
                return None
            return int(file.read().strip() or 0)
    except FileNotFoundError:
        return None


def _try(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
