"""What a daemon sets up around itself: its log, its token, and the programs that steps call."""

import logging
import resource
import secrets
import shlex
import sys
import time
from contextlib import suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from vincent.model.units import MIB
from vincent.process import shims
from vincent.settings.config import Config
from vincent.settings.paths import Paths, own_command, private_opener, write_private

_OPEN_FILES = 8192  # Not the hard limit: steps inherit this, and some programs loop over every descriptor.


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(
            self.baseFilename, "a", encoding="utf-8", errors="backslashreplace", opener=private_opener
        )


def open_log(paths: Paths, also_stderr: bool) -> None:
    formatter = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handlers: list[logging.Handler] = [_PrivateLog(paths.log, maxBytes=10 * MIB, backupCount=3)]
    handlers += [logging.StreamHandler(sys.stderr)] if also_stderr else []
    for handler in handlers:
        handler.setFormatter(formatter)
        logging.getLogger().addHandler(handler)
    logging.raiseExceptions = False  # A full disk must not turn each log line into a traceback.


def set_log_level(config: Config) -> None:
    logging.getLogger().setLevel(config.log_level.upper())


def token(paths: Paths) -> str:
    with suppress(FileNotFoundError):
        if kept := paths.token.read_text("utf-8", "replace").strip():
            return kept
    write_private(paths.token, fresh := secrets.token_hex(32))
    return fresh


def write_launcher(paths: Paths) -> None:
    """Fills `bin/`. It leads every step's PATH, so `vincent status` works wherever vincent is."""
    write_private(paths.bin / "vincent", f'#!/bin/sh\nexec {shlex.join(own_command())} "$@"\n', 0o700)
    shims.install(paths)


def raise_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard), hard)
            )
