"""The entry point. An old Python can parse this file, so it gets a sentence and not a SyntaxError."""

import gc
import sys

OLDEST_PYTHON = (3, 11)


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"vincent: needs Python 3.11 or newer, and {sys.executable} is {sys.version.split()[0]}")
    # Modules are never garbage, and not searching them saves a short command a tenth of its time.
    # `run` turns the collector on again once the command has loaded.
    gc.disable()
    from vincent.deferred_imports import SELDOM_USED, UNUSED_BY_CLIENTS, deferring_imports

    with deferring_imports(SELDOM_USED + UNUSED_BY_CLIENTS):
        from vincent.cli.main import run

    sys.exit(run(sys.argv[1:]))
