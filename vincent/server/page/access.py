"""Holds the page's files, codes and sessions to what config.yaml says about `web`."""

from collections.abc import Callable
from email.message import Message

from vincent.model.errors import NotFoundError
from vincent.server.page import origins
from vincent.server.page.codes import Codes
from vincent.server.page.sessions import Sessions
from vincent.settings.config import Config
from vincent.settings.paths import Paths


class PageAccess:
    def __init__(self, paths: Paths, config: Callable[[], Config]) -> None:
        self.codes = Codes()
        self.sessions = Sessions(paths.web_sessions)
        self._config = config

    @property
    def public_url(self) -> str:
        return self._config().web.url.rstrip("/")

    def require_own_origin(self, headers: Message) -> None:
        if "Origin" in headers:
            origins.require_own_origin(headers, self.public_url)

    def require_enabled(self) -> None:
        if not self._config().web.enabled:
            raise NotFoundError("the page is turned off; set `web.enabled: true` in config.yaml")

    def require_own_host(self, headers: Message) -> None:
        self.require_enabled()
        origins.require_own_host(headers, self.public_url)

    def session_of(self, token: str) -> int | None:
        return self.sessions.use(token) if token and self._config().web.enabled else None

    def reconfigured(self, config: Config) -> None:
        if not config.web.enabled:
            self.sessions.hang_up([it.id for it in self.sessions.every()])
