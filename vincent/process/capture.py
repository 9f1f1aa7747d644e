"""Runs a short-lived program to its end, under a deadline."""

import io
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from vincent.process.child import Child, Stream
from vincent.process.interrupt import Interrupt

_GRACE = 2.0
_KEPT_STDERR = 64 * 1024


@dataclass(frozen=True)
class Captured:
    exit_code: int
    stdout: bytes
    stderr: str
    stopped: bool  # By the deadline or the interrupt.

    @property
    def text(self) -> str:
        """The output as text. Bytes that are not UTF-8 survive, so a file name can be handed back."""
        return self.stdout.decode(errors="surrogateescape")


def capture(
    argv: Sequence[str],
    cwd: Path | str,
    env: Mapping[str, str],
    timeout: float,
    *,
    stdin: bytes = b"",
    stdout: IO[bytes] | None = None,
    interrupt: Interrupt | None = None,
) -> Captured:
    """Runs a program to its end.

    Output goes to `stdout` if one is given, and OSError is raised if it cannot start.
    """
    interrupt = interrupt or Interrupt()
    output, errors = io.BytesIO(), bytearray()

    def sink(stream: Stream, data: bytes) -> None:
        if stream == "stdout":
            (stdout or output).write(data)
        else:
            errors.extend(data)
            del errors[:-_KEPT_STDERR]

    with Child(argv, cwd, env, sink, stdin=bool(stdin)) as child, interrupt.waking(child.wake):
        child.send(stdin)
        child.close_input()
        _pump_for(child, timeout, interrupt)
        if stopped := child.exit_code is None:
            child.signal_group(signal.SIGTERM)
            _pump_for(child, _GRACE, Interrupt())
    assert child.exit_code is not None
    return Captured(child.exit_code, output.getvalue(), errors.decode(errors="replace").strip(), stopped)


def _pump_for(child: Child, seconds: float, interrupt: Interrupt) -> None:
    deadline = time.monotonic() + seconds
    while child.exit_code is None and not interrupt.reason and (left := deadline - time.monotonic()) > 0:
        child.pump(left)
