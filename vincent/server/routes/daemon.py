"""The daemon itself: its health, its settings, its agents, and stopping it."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import vincent
from vincent import stamp
from vincent.engine.services import Services
from vincent.model import shapes
from vincent.model.units import timestamp
from vincent.server import agent_documents
from vincent.server.exchange import Reply, Request, Route, document
from vincent.store import tasks

_MASK = "***"
_BRIEF = ("name", "available", "path", "version", "supports_input", "logged_in", "error", "quota")


@dataclass(frozen=True)
class DaemonRoutes:
    services: Services
    listen: str
    started_at: float
    stop: Callable[[], None]

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/health", lambda _: document({"status": "ok", "version": vincent.__version__})),
            Route("GET", "/info", self._info),
            Route("GET", "/config", self._config),
            Route("GET", "/agents", self._agents),
            Route("POST", "/daemon/stop", self._stop),
        ]

    def _info(self, _: Request) -> Reply:
        agents = agent_documents.probed(self.services)
        return document(
            {
                "version": vincent.__version__,
                "commit": stamp.COMMIT,
                "built": stamp.BUILT,
                "pid": os.getpid(),
                "started_at": timestamp(self.started_at),
                "uptime_seconds": max(int(time.time() - self.started_at), 0),
                "listen": self.listen,
                "max_parallel_tasks": self.services.config().max_parallel_tasks,
                "orphans": self._count_orphans(),
                "database": database_sizes(self.services.paths.database),
                "agents": [{key: agent[key] for key in _BRIEF if key in agent} for agent in agents],
            }
        )

    def _config(self, _: Request) -> Reply:
        config = shapes.to_data(self.services.config(), defaults=True)
        for values in (config["environment"]["set"], *(agent["env"] for agent in config["agents"].values())):
            values.update(dict.fromkeys(values, _MASK))
        return document(config)

    def _agents(self, request: Request) -> Reply:
        return document({"agents": agent_documents.probed(self.services, request.flag("refresh"))})

    def _stop(self, _: Request) -> Reply:
        return Reply(b'{"stopping":true}', 202, afterwards=self.stop)

    def _count_orphans(self) -> int:
        paths = self.services.paths
        worktrees, transcripts = _names(paths.worktrees), _names(paths.transcripts)
        with self.services.store.read() as db:
            states = {str(task_id): state for task_id, state in tasks.states(db).items()}
        unclaimed = [name for name in worktrees if states.get(name, "archived") == "archived"]
        return len(unclaimed) + sum(name not in states for name in transcripts)


def database_sizes(path: Path) -> dict[str, object]:
    sizes = {
        "size_bytes": _size(f"{path}"),
        "wal_bytes": _size(f"{path}-wal"),
        "shm_bytes": _size(f"{path}-shm"),
    }
    return {"path": str(path), **sizes, "total_bytes": sum(sizes.values())}


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def _names(directory: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(directory)
    return []
