"""How a command that only the command line has is declared."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

from vincent.cli.performing import shared
from vincent.cli.quiet import QuietConsole
from vincent.client.table import Argument, Verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.cli.console import Console
    from vincent.client.api import Client
    from vincent.client.table import Values

FOLLOW = Argument("--follow", "keep printing as more comes", switch=True, short="-f")
QUIET = Argument("--quiet", "print nothing unless something is wrong", switch=True, short="-q")


class Program(Verb):
    """A command that streams, asks, or works without a daemon. Its module is imported only when it runs."""

    def __init__(self, path: str, help: str, handler: str, arguments: Sequence[Argument] = ()) -> None:
        super().__init__(path, help, arguments)
        self._handler = handler

    def load(self) -> Callable[[Client, Console, Values], int]:
        module, _, name = self._handler.partition(".")
        handler: Callable[[Client, Console, Values], int] = getattr(
            import_module(f"vincent.cli.{module}"), name
        )
        return lambda client, console, values: handler(
            client, QuietConsole() if values.get("quiet") else console, values
        )


def extended(path: str, handler: str, *arguments: Argument) -> Program:
    """A shared command that may first need something from the terminal."""
    return Program(path, shared(path).help, handler, (*shared(path).arguments, *arguments))
