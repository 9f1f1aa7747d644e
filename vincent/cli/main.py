"""Runs one command, and turns every way that it can end into a message and an exit code."""

import gc
import io
import os
import sys
from collections.abc import Callable
from functools import partial

from vincent.cli import parsing
from vincent.cli.console import Console
from vincent.cli.program import Program
from vincent.client.api import Client, NoDaemonError
from vincent.model.errors import VincentError
from vincent.settings.paths import Paths

FAILED, NO_DAEMON, NEEDS_PERSON, TIMED_OUT, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 124, 130, 141


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    console = Console()
    try:
        command = _load(console, argv)
        gc.freeze()  # `launch` has held the collector back while modules loaded.
        gc.enable()
        return command()
    except BrokenPipeError:
        # Python flushes it once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except VincentError as error:
        console.complain(error)
        return NO_DAEMON if isinstance(error, NoDaemonError) else FAILED
    except OSError as error:
        console.complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        return FAILED
    except Exception as error:
        if os.environ.get("VINCENT_TRACEBACK") or (isinstance(error, ImportError) and _is_packed()):
            raise  # The packed file's `__main__` knows which copy lacks a module, and says so.
        if isinstance(error, ModuleNotFoundError):  # A checkout, run without its packages.
            console.complain(
                f"Python has no module {error.name}; use `pip install .`, or build with ./build.sh"
            )
        else:
            console.complain(f"hit a bug: {error!r}. Set VINCENT_TRACEBACK=1 to see where")
        return FAILED


def _is_packed() -> bool:
    from zipfile import is_zipfile

    return is_zipfile(sys.argv[0])


def _load(console: Console, argv: list[str]) -> Callable[[], int]:
    """Imports what the command line asks for, and nothing else. Gives the function that runs it."""
    if not argv and sys.stdin.isatty() and sys.stdout.isatty():
        from vincent.tui import loop

        return partial(loop.run, Paths())
    verb, words = parsing.choose(argv)
    if isinstance(verb, str):
        return partial(_show_overview, console, verb)
    values = parsing.parse(verb, words)
    console.as_json = values["json"]
    client = Client(Paths(values.get("config_dir"), values.get("data_dir")), console.note)
    if isinstance(verb, Program):
        return partial(verb.load(), client, console, values)
    from vincent.cli.performing import perform

    return partial(perform, verb.path, client, console, values)


def _show_overview(console: Console, group: str) -> int:
    console.show(parsing.overview(group))
    return 0
