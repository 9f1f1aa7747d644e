"""Declares a command that only the command line has."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from vincent.cli.console import Console, QuietConsole
from vincent.client.table import Argument, Values, Verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Client

    Handler = Callable[[Client, Console, Values], int]

FOLLOW = Argument("-f, --follow", "keep printing as more comes")
QUIET = Argument("-q, --quiet", "print nothing unless something is wrong")
DIRECTORIES = (
    Argument("--config-dir DIR", "instead of VINCENT_CONFIG_DIR or the usual one"),
    Argument("--data-dir DIR", "instead of VINCENT_DATA_DIR or the usual one"),
)


class Program(Verb):
    """A command that streams, asks, or works without a daemon. Its module is imported only when it runs."""

    def __init__(self, path: str, help: str, handler: str, *arguments: Argument) -> None:
        super().__init__(path, help, arguments)
        self._handler = handler

    def load(self) -> Handler:
        module, _, name = self._handler.rpartition(".")
        handler: Handler = getattr(import_module(f"vincent.cli.{module}"), name)
        return lambda client, console, values: handler(
            client, QuietConsole() if values.get("quiet") else console, values
        )


# These two run for long, and are declared apart so that they need not load the other commands.
DAEMON = Program(
    "daemon",
    "run the daemon in the foreground",
    "daemon.foreground",
    *DIRECTORIES,
    Argument("--background", ""),
)
AGENT = Program("agent", "be the built-in agent; the daemon runs this for `--agent builtin`", "agent.serve")
