"""Finds the daemon and talks to it. Proxy variables are never consulted."""

from __future__ import annotations

import json
import os
import re
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from itertools import chain
from urllib.parse import urlencode

from vincent.model.errors import VincentError
from vincent.settings import lock, status_access
from vincent.settings.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vincent.model.replies.daemon import ErrorReply
    from vincent.model.replies.projects import ProjectReply
    from vincent.model.replies.tasks import TaskDetail, TaskReply


_TIMEOUT = 600.0
_UNKNOWN_KEY = re.compile(r"([\w.]+): unknown key '")
_UNKNOWN_ROUTE = re.compile(r"there is no route \S*/([a-z_]+)$")


class NoDaemonError(VincentError):
    pass


class RefusedError(VincentError):
    """The daemon's error envelope."""

    def __init__(self, status: int, error: ErrorReply) -> None:
        message = error["message"]
        # A client sends only keys and routes that its own daemon knows.
        if unknown := _UNKNOWN_KEY.match(message) or _UNKNOWN_ROUTE.match(message):
            restart = "`vincent daemon stop`, then `vincent daemon start`"
            message = (
                f"the running daemon is older than this vincent, and has no {unknown[1]!r}; run {restart}"
            )
        super().__init__(message)
        self.status, self.code, self.details = status, error["code"], error.get("details", {})


class _FromSandbox(HTTPConnection):
    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(status_access.SOCKET)


class Client:
    """Sends requests to the daemon, from any thread.

    `note` tells the user something that is not the answer.
    """

    def __init__(self, paths: Paths, note: Callable[[str], None], timeout: float = _TIMEOUT) -> None:
        self.paths = paths
        self.note = note
        self.timeout = timeout
        self._config_error: str | None = None

    def task(self, task_id: int) -> TaskDetail:
        task: TaskDetail = self.get(f"/tasks/{task_id}")
        return task

    def tasks(self, **query: object) -> list[TaskReply]:
        tasks: list[TaskReply] = self.get("/tasks", **query)
        return tasks

    def projects(self) -> list[ProjectReply]:
        projects: list[ProjectReply] = self.get("/projects")
        return projects

    def transcript(self, task_id: int, run_id: int, **query: object) -> AbstractContextManager[HTTPResponse]:
        """Opens an attempt's normalized records."""
        path = f"/tasks/{task_id}/steps/{run_id}/transcript"
        return self.open("GET", path, query={"format": "normalized", **query})

    def await_daemon(self, seconds: float) -> None:
        """Returns once a daemon answers. Raises NoDaemonError if none has within that time."""
        deadline = time.monotonic() + seconds
        while True:
            time.sleep(0.1)
            try:
                self.get("/health")
            except NoDaemonError:
                if time.monotonic() > deadline:
                    raise
            else:
                return

    def get(self, path: str, **query: object) -> Any:
        """The reply's JSON. As with `post` and `send`, the caller gives it a type from model/replies."""
        return self.send("GET", path, query=query)

    def post(self, path: str, body: Mapping[str, object] | None = None) -> Any:
        return self.send("POST", path, body)

    def send(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | bytes | None = None,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        with self.open(method, path, body, query, headers) as response, _reaching():
            return json.loads(response.read() or "null")

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | bytes | None = None,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Iterator[HTTPResponse]:
        """A successful reply, to be read with `pieces`. A query's None and False are left out."""
        connection, token = self._discover()
        given = {
            key: "true" if it is True else it
            for key, it in (query or {}).items()
            if it is not None and it is not False
        }
        target = f"/v1{path}?{urlencode(given, errors='replace')}" if given else f"/v1{path}"
        sent = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", **(headers or {})}
        try:
            with _reaching():
                data = json.dumps(body).encode() if isinstance(body, Mapping) else body
                connection.request(method, target, data, sent)
                response = connection.getresponse()
                self._mention(response.headers["X-Config-Error"])
                if response.status >= 400:
                    raise RefusedError(response.status, json.loads(response.read())["error"])
            yield response
        finally:
            connection.close()

    def _mention(self, config_error: str | None) -> None:
        if config_error and config_error != self._config_error:
            self.note(f"The daemon keeps its last good settings: {json.loads(config_error)}")
        self._config_error = config_error

    def _discover(self) -> tuple[HTTPConnection, str]:
        # A killed daemon leaves its address behind, and the token must not go to whoever has that port now.
        if lock.holder(self.paths) is None:
            if token := os.environ.get(status_access.VARIABLE):
                return _FromSandbox("localhost", timeout=self.timeout), token
            raise NoDaemonError("the daemon is not running; start it with `vincent daemon start`")
        try:
            where = json.loads(self.paths.discovery.read_bytes())
            connection = HTTPConnection(where["host"], where["port"], timeout=self.timeout)
            return connection, self.paths.token.read_text("utf-8").strip()
        except (FileNotFoundError, ValueError) as error:
            raise NoDaemonError("the daemon is starting or stopping; see `vincent daemon status`") from error


def pieces(response: HTTPResponse, end: bytes = b"\n") -> Iterator[bytes]:
    """The body as it arrives, cut only after `end` and at its own end."""
    waiting = bytearray()
    while True:
        with _reaching():
            data = response.read1(256 * 1024)
        if not data:
            break
        waiting += data
        if (found := waiting.rfind(end, max(len(waiting) - len(data) - len(end), 0))) >= 0:
            yield bytes(waiting[: found + len(end)])
            del waiting[: found + len(end)]
    if waiting:
        yield bytes(waiting)


def text_lines(response: HTTPResponse) -> Iterator[str]:
    for piece in pieces(response):
        yield from piece.decode(errors="replace").removesuffix("\n").split("\n")


def records(response: HTTPResponse) -> Iterator[Any]:
    """The value on each line of the body."""
    return chain.from_iterable(record_batches(response))


def record_batches(response: HTTPResponse) -> Iterator[list[Any]]:
    """As `records`, in batches as they arrive. Each is parsed as one array, which is far quicker."""
    for piece in pieces(response):
        yield json.loads(b"[%s]" % piece.rstrip(b"\n").replace(b"\n", b","))


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (OSError, HTTPException) as error:
        raise NoDaemonError(f"the daemon does not answer ({error}); see `vincent daemon status`") from error
