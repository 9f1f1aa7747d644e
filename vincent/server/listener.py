"""HTTP on loopback: a thread for each connection, the token, arrival timeouts and the error envelope."""

import hmac
import io
import json
import logging
import socket
import socketserver
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

from vincent.model.errors import VincentError
from vincent.server import bodies
from vincent.server.exchange import HttpError, Reply, Request, Route, refusal
from vincent.server.page import files
from vincent.server.page.access import PageAccess
from vincent.server.router import Router

log = logging.getLogger(__name__)

# Seconds for the next request to begin, for its headers to arrive, and for all of it.
IDLE_TIMEOUT, HEADER_TIMEOUT, REQUEST_TIMEOUT = 120.0, 10.0, 30.0
_LINGER = 2.0
_OPEN_PATHS = ("/v1/health", "/v1/web/login")


class Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024  # The default of 5 drops bursts.

    def __init__(self, address: tuple[str, int], token: str) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.credential = token.encode()
        self.router = Router(())
        self.page: PageAccess | None = None
        self.config_error: Callable[[], str | None] = lambda: None
        super().__init__(address, Handler)

    @property
    def port(self) -> int:
        return int(self.server_address[1])

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):
            log.exception("a connection failed")


def bears(headers: Message, credential: bytes) -> bool:
    return hmac.compare_digest(_token(headers).encode(), credential)


def _token(headers: Message) -> str:
    scheme, _, token = headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class _Arrival(io.RawIOBase):
    """Reads a request under one deadline.

    With one for each read, a trickle of bytes could hold a thread for ever.
    """

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._deadline = 0.0

    def allow(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(left)
        return self._connection.recv_into(buffer)


class Handler(BaseHTTPRequestHandler):
    server: Listener
    protocol_version = "HTTP/1.1"
    default_request_version = "HTTP/1.1"  # So that even a garbled request is answered with headers.
    disable_nagle_algorithm = True  # Otherwise a keep-alive reply stalls for 40 ms.

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self._arrival = _Arrival(self.connection)
        self.rfile = self._incoming = io.BufferedReader(self._arrival)
        self._unread = False

    def handle_one_request(self) -> None:
        self._arrival.allow(IDLE_TIMEOUT)
        self._incoming.peek(1)
        self._arrival.allow(HEADER_TIMEOUT)
        super().handle_one_request()

    def finish(self) -> None:
        """Reads what is left of a body before closing.

        Otherwise the connection is reset, and the client may miss our reply.
        """
        if self._unread:
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_WR)
                self._arrival.allow(_LINGER)
                while self._incoming.read1():
                    pass
        super().finish()

    def __getattr__(self, name: str) -> Callable[[], None]:
        """Every method, known or not, goes to the router."""
        if name.startswith("do_"):
            return self._serve
        raise AttributeError(name)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Sends our error envelope for what http.server itself refuses."""
        self._unread = True
        status, name = (code, "payload_too_large") if code in (414, 431) else (400, "validation_failed")
        self._send(refusal(HttpError(status, name, (message or "the request is too long")[:200])))

    def log_message(self, format: str, *args: Any) -> None:
        log.debug(format, *args)

    def _serve(self) -> None:
        self._unread = bodies.is_announced(self.headers)
        page, self._has_the_token = self.server.page, bears(self.headers, self.server.credential)
        self._session_id = page.session_of(_token(self.headers)) if page and not self._has_the_token else None
        try:
            reply = self._answer()
        except VincentError as error:
            reply = refusal(error)
        except Exception:
            log.exception("%s %r hit a bug", self.command, self.path)
            reply = refusal(VincentError("vincent hit a bug; `vincent daemon logs` has the details"))
        # A bad edit keeps the old settings, and whatever the user tries next would only puzzle them.
        if self._trusted and (problem := self.server.config_error()):
            reply = replace(reply, headers={**reply.headers, "X-Config-Error": json.dumps(problem[:1000])})
        try:
            with ExitStack() as stack:
                if page and self._session_id and not isinstance(reply.body, bytes):
                    stack.enter_context(page.sessions.streaming(self._session_id, self._hang_up))
                self._send(reply)
        finally:
            if reply.afterwards:
                reply.afterwards()
        log.debug("%s %r: %d", self.command, self.path, reply.status)

    def admit(self, path: str) -> tuple[Route, dict[str, str]]:
        """The route, if the request's token is good for it."""
        if page := self.server.page:
            page.require_own_origin(self.headers)
            if file := files.find(self.command, path):
                page.require_own_host(self.headers)
                return file, {}
        if not (self._trusted or path in _OPEN_PATHS):
            message = "send Authorization: Bearer TOKEN, with the token from the data directory"
            raise HttpError(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
        return self.server.router.find(self.command, path)

    def _answer(self) -> Reply:
        path, _, query = self.path.partition("?")
        route, parts = self.admit(path)
        self._arrival.allow(REQUEST_TIMEOUT - HEADER_TIMEOUT)
        try:
            body = bodies.receive(self._incoming, self.headers, route.body_limit)
        except OSError as error:
            raise HttpError(408, "request_timeout", "the body did not arrive in time") from error
        self._unread = False
        arguments = dict(parse_qsl(query, keep_blank_values=True))
        data = body if route.raw else bodies.parse(body, self.headers)
        request = Request(
            parts, arguments, self.headers, data, self._hang_up, self._has_stopped_sending, self._session_id
        )
        return route.answer(request)

    @property
    def _trusted(self) -> bool:
        return self._has_the_token or self._session_id is not None

    def _hang_up(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def _has_stopped_sending(self) -> bool:
        """For use while the reply is sent. Raises ConnectionError if the client has reset the connection."""
        try:
            return not self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False

    def _send(self, reply: Reply) -> None:
        self.connection.settimeout(None)  # A reply may take as long as its reader likes.
        body, headers = reply.body, dict(reply.headers)
        chunked = not isinstance(body, bytes) and self.request_version == "HTTP/1.1"
        if reply.status != 204:
            headers["Content-Type"] = reply.content_type
        if chunked:
            headers["Transfer-Encoding"] = "chunked"
        elif isinstance(body, bytes) and reply.status != 204:
            headers["Content-Length"] = str(len(body))
        if self._unread or not (chunked or isinstance(body, bytes)):
            self.close_connection = True
        if self.close_connection:
            headers["Connection"] = "close"
        lines = [
            f"HTTP/1.1 {reply.status} {self.responses[reply.status][0]}",
            *map(": ".join, headers.items()),
        ]
        head = ("\r\n".join(lines) + "\r\n\r\n").encode()
        if isinstance(body, bytes):
            self.connection.sendall(head if self.command == "HEAD" else head + body)
            return
        with closing(body):
            # The first piece is made before the headers go, so a client that has them is already subscribed.
            for piece in body:
                self.connection.sendall(
                    head + (b"%x\r\n%s\r\n" % (len(piece), piece) if chunked and piece else piece)
                )
                head = b""
        self.connection.sendall(head + (b"0\r\n\r\n" if chunked else b""))
