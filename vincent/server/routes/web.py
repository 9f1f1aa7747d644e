"""Signing a browser in and out, and a trial of the notifications."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Nothing
from vincent.model.errors import NotFoundError
from vincent.model.replies.web import CodeReply, LoginReply, Revoked, SessionList, SessionReply
from vincent.model.rules import max_bytes
from vincent.model.text import one_line
from vincent.model.units import KIB, timestamp
from vincent.ops.notify import Notifier
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.page.access import PageAccess


@dataclass(frozen=True)
class _Login:
    code: Annotated[str, max_bytes(64)]
    name: Annotated[str, max_bytes(KIB)] = ""


@dataclass(frozen=True)
class WebRoutes:
    page: PageAccess
    notifier: Notifier
    listen: str

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/web/codes", self._code),
            Route("POST", "/web/login", self._log_in, 4 * KIB),
            Route("GET", "/web/sessions", self._list),
            Route("DELETE", "/web/sessions", lambda _: self._revoke(self._session_ids())),
            Route("DELETE", "/web/sessions/{id}", self._revoke_one),
            Route("POST", "/notify/test", self._notify),
        ]

    def _code(self, request: Request) -> Reply:
        request.body(Nothing)
        self.page.require_enabled()
        code, expiry = self.page.codes.issue()
        reply = CodeReply(url=f"http://{self.listen}/#code={code}", code=code, expires_at=timestamp(expiry))
        if public := self.page.public_url:
            reply |= {"url": f"{public}/#code={code}", "local_url": reply["url"]}
        return document(reply, 201)

    def _log_in(self, request: Request) -> Reply:
        self.page.require_own_host(request.headers)
        login = request.body(_Login)
        self.page.codes.redeem(login.code)
        return document(LoginReply(token=self.page.sessions.begin(one_line(login.name, 100) or "A browser")))

    def _list(self, request: Request) -> Reply:
        sessions: list[SessionReply] = [
            {
                "id": it.id,
                "name": it.name,
                "created_at": timestamp(it.created_at),
                "used_at": timestamp(it.used_at),
                "current": it.id == request.session_id,
            }
            for it in self.page.sessions.every()
        ]
        return document(SessionList(sessions=sessions))

    def _session_ids(self) -> list[int]:
        return [it.id for it in self.page.sessions.every()]

    def _revoke_one(self, request: Request) -> Reply:
        if request.id not in self._session_ids():
            raise NotFoundError(f"there is no session {request.id}; `vincent web sessions` lists them")
        return self._revoke([request.id])

    def _revoke(self, ids: list[int]) -> Reply:
        self.page.sessions.revoke(ids)
        return document(Revoked(revoked=ids))

    def _notify(self, request: Request) -> Reply:
        request.body(Nothing)
        return document(self.notifier.test())
