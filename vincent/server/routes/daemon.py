"""The daemon itself: its health, its settings, its agents, and stopping it."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass

import vincent
from vincent import stamp
from vincent.engine.services import Services
from vincent.model import shapes
from vincent.model.replies.agents import AgentList
from vincent.model.replies.daemon import HealthReply, InfoReply, Vitals
from vincent.model.units import timestamp
from vincent.ops import disk, orphans
from vincent.server import agent_documents
from vincent.server.exchange import Reply, Request, Route, document

_MASK = "***"


@dataclass(frozen=True)
class DaemonRoutes:
    services: Services
    listen: str
    started_at: float
    stop: Callable[[], None]

    def routes(self) -> list[Route]:
        return [
            Route(
                "GET", "/health", lambda _: document(HealthReply(status="ok", version=vincent.__version__))
            ),
            Route("GET", "/info", self._info),
            Route("GET", "/config", self._config),
            Route("GET", "/agents", self._agents),
            Route("POST", "/daemon/stop", self._stop),
        ]

    def vitals(self) -> Vitals:
        return {
            "status": "running",
            "version": vincent.__version__,
            "pid": os.getpid(),
            "port": int(self.listen.rpartition(":")[2]),
            "started_at": timestamp(self.started_at),
            "uptime_seconds": max(int(time.time() - self.started_at), 0),
        }

    def _info(self, _: Request) -> Reply:
        agents, paths = agent_documents.probed(self.services), self.services.paths
        info: InfoReply = {
            **self.vitals(),
            "commit": stamp.COMMIT,
            "built": stamp.BUILT,
            "listen": self.listen,
            "max_parallel_tasks": self.services.config().max_parallel_tasks,
            "orphans": orphans.count(paths, self.services.store),
            "database": {"path": str(paths.database), **disk.database_sizes(paths.database)},
            "agents": [agent_documents.brief(agent) for agent in agents],
        }
        return document(info)

    def _config(self, _: Request) -> Reply:
        config = shapes.to_data(self.services.config(), defaults=True)
        programs = (*config["agents"].values(), *config["builtin"]["mcp_servers"].values())
        for values in (config["environment"]["set"], *(program["env"] for program in programs)):
            values.update(dict.fromkeys(values, _MASK))
        return document(config)

    def _agents(self, request: Request) -> Reply:
        return document(AgentList(agents=agent_documents.probed(self.services, request.flag("refresh"))))

    def _stop(self, _: Request) -> Reply:
        return Reply(b'{"stopping":true}', 202, afterwards=self.stop)
