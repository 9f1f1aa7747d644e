"""What `--quiet` prints: only warnings and errors, so that cron sends mail only when something is wrong."""

from collections.abc import Iterable

from vincent.cli.console import Console
from vincent.client.views.lines import Line


class QuietConsole(Console):
    def answer(self, data: object, lines: Iterable[Line]) -> None:
        pass

    def show(self, lines: Iterable[Line]) -> None:
        pass

    def note(self, text: str) -> None:
        pass
