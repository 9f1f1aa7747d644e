"""Doctor and gc."""

from collections.abc import Callable
from dataclasses import dataclass

from vincent.engine.services import Services
from vincent.model import shapes
from vincent.model.replies.daemon import Vitals
from vincent.model.replies.doctor import DoctorReport, FixReply
from vincent.ops import doctor, fixes
from vincent.ops.gc import Collector
from vincent.server.exchange import Reply, Request, Route, document
from vincent.settings.config_file import ConfigFile


@dataclass(frozen=True)
class _Fix:
    force: bool = False


@dataclass(frozen=True)
class _Gc(_Fix):
    dry_run: bool = False


class MaintenanceRoutes:
    """Doctor and gc. `vitals` gives doctor's group on the daemon itself."""

    def __init__(self, services: Services, config: ConfigFile, vitals: Callable[[], Vitals]) -> None:
        self._services = services
        self._config = config
        self._vitals = vitals
        self._collector = Collector(services.paths, services.store, services.naming)

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/doctor", lambda request: document(self._examine(request.flag("probe", True)))),
            Route("POST", "/doctor/fix", self._fix),
            Route("GET", "/maintenance/orphans", lambda _: self._sweep(force=False, dry_run=True)),
            Route("POST", "/maintenance/gc", self._gc),
        ]

    def _fix(self, request: Request) -> Reply:
        force = request.body(_Fix).force or request.flag("force")
        remedies = fixes.apply(self._services.paths, self._services.store, self._collector, force)
        return document(FixReply(actions=shapes.to_data(remedies), report=self._examine(probe=True)))

    def _gc(self, request: Request) -> Reply:
        body = request.body(_Gc)
        return self._sweep(body.force or request.flag("force"), body.dry_run or request.flag("dry_run"))

    def _sweep(self, force: bool, dry_run: bool) -> Reply:
        return document(shapes.to_data(self._collector.sweep(force=force, dry_run=dry_run)))

    def _examine(self, probe: bool) -> DoctorReport:
        services, config = self._services, self._config.current()
        installation = doctor.Installation(
            services.paths,
            config,
            self._config.error,
            self._vitals(),
            services.probes,
            services.store,
            self._collector,
        )
        return doctor.examine(installation, probe)
