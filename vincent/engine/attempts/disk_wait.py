"""Waits for disk space, to record what has already happened."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from vincent.model.errors import StorageError
from vincent.model.reasons import Reason
from vincent.process.interrupt import Interrupt

log = logging.getLogger(__name__)

T = TypeVar("T")

DISK_WAIT = 2.0


def retry_until_there_is_room(write: Callable[[], T], interrupt: Interrupt) -> T:
    """Repeats a write until it succeeds. If the daemon stops first, its next start does the rest."""
    while True:
        try:
            return write()
        except StorageError as error:
            log.error("waiting for disk space: %s", error)
            if interrupt.reason is Reason.INTERRUPTED:
                raise
            time.sleep(DISK_WAIT)
