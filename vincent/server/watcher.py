"""Notices edits to config.yaml and to workflow files, by looking at them each second."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from vincent.engine.services import Services
from vincent.model.errors import StorageError
from vincent.settings.config import Config
from vincent.store import events, projects
from vincent.workflow import registry

log = logging.getLogger(__name__)

_INTERVAL = 1.0


class Watcher:
    def __init__(
        self, services: Services, reconfigured: Callable[[Config], None], advertise: Callable[[], None]
    ) -> None:
        self._services = services
        self._reconfigured = reconfigured
        self._advertise = advertise
        self._config = services.config()
        self._signatures = self._look()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._stopping.wait(_INTERVAL):
            try:
                self._compare()
                self._advertise()
            except (StorageError, OSError) as error:
                log.error("%s", error)
            except Exception:
                log.exception("the watcher hit a bug")

    def _compare(self) -> None:
        if (config := self._services.config()) is not self._config:
            self._config = config
            self._reconfigured(config)
        signatures = self._look()
        for project_id, signature in signatures.items():
            if signature != self._signatures.get(project_id, []):
                with self._services.store.write(sync=False) as tx:
                    scope = "project" if project_id else "global"
                    events.append(tx, "workflow.registry_changed", {"scope": scope}, project_id)
        self._signatures = signatures

    def _look(self) -> dict[int | None, object]:
        directories: dict[int | None, Path] = {None: self._services.paths.workflows}
        with self._services.store.read() as db:
            directories |= {
                project.id: registry.project_directory(project.path) for project in projects.every(db)
            }
        return {project_id: registry.signature(directory) for project_id, directory in directories.items()}
