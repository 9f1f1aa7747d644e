"""Reads config.yaml, and follows edits to it while keeping the last good settings."""

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.report import Report
from vincent.settings import strict_yaml
from vincent.settings.config import Config
from vincent.settings.paths import write_private

log = logging.getLogger(__name__)

# Checks that need more than the settings know, such as whether a template compiles.
ConfigCheck = Callable[[Config, Report], None]

_SAVE_WINDOW = 1.0


def write_starter(path: Path) -> None:
    if not os.path.lexists(path):
        write_private(path, Path(__file__).with_name("config.yaml").read_text("utf-8"))


class ConfigFile:
    """The file and its last good settings.

    A bad file raises InvalidError at first; later, `error` says what is wrong with an edit.
    """

    def __init__(self, path: Path, *checks: ConfigCheck) -> None:
        self._path = path
        self._checks = checks
        self._lock = threading.Lock()
        self._source: bytes | None = strict_yaml.read_optional_file(path)
        self._config = self._parse(self._source)
        self.error: str | None = None

    def current(self) -> Config:
        """The settings as the file has them now."""
        with self._lock:
            try:
                self._reload()
            except InvalidError as error:
                if self.error != str(error):
                    log.error("keeping the last good settings: %s", error)
                self.error = str(error)
            return self._config

    def _reload(self) -> None:
        try:
            source = strict_yaml.read_optional_file(self._path)
        except InvalidError:
            self._source = None  # So that the error is cleared even if the same text comes back.
            raise
        if source != self._source and not self._being_saved(source):
            self._source = source
            self._config = self._parse(source)
            self.error = None
            log.info("reloaded %s", self._path)

    def _being_saved(self, source: bytes) -> bool:
        """Whether an editor has emptied or removed the file for a moment. That must not reset anything."""
        if source:
            return False
        changed = self._path if self._path.exists() else self._path.parent
        return changed.exists() and abs(time.time() - changed.stat().st_mtime) < _SAVE_WINDOW

    def examine(self, source: bytes | str) -> tuple[Config, Report]:
        """The settings in a text, and what is wrong with them."""
        report = Report()
        data = strict_yaml.load(source, report)
        config = Config() if data is None else shapes.read(Config, data, report)
        for check in self._checks:
            check(config, report)
        return config, report

    def _parse(self, source: bytes) -> Config:
        config, report = self.examine(source)
        report.raise_errors(str(self._path))
        return config
