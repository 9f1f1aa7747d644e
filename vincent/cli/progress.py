"""One line on a terminal that says how far long work has come, and leaves no trace."""

import sys
import time

from vincent.cli.console import Console, QuietConsole
from vincent.client.views.figures import size

_PACE = 0.1
_CLEAR = "\r\x1b[K"


class ProgressLine:
    def __init__(self, console: Console) -> None:
        self._wanted = sys.stderr.isatty() and not isinstance(console, QuietConsole)
        self._due = 0.0

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._due:
            print(end=_CLEAR, file=sys.stderr, flush=True)

    def show(self, doing: str, done_bytes: int, total_bytes: int) -> None:
        if self._wanted and time.monotonic() >= self._due:
            self._due = time.monotonic() + _PACE
            share = done_bytes / max(total_bytes, 1)
            print(end=f"{_CLEAR}{doing}: {share:.0%} of {size(total_bytes)}", file=sys.stderr, flush=True)
