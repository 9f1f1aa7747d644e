"""HTTP on loopback: requests, replies and a table of routes."""

import json
import re
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from vincent.model.errors import InvalidError
from vincent.server import bodies


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    data: bytes
    body: dict = field(default_factory=dict)
    project: object = None


@dataclass
class Reply:
    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)

    @property
    def data(self):
        return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()


class RefusedError(Exception):
    def __init__(self, status, body, headers=None):
        self.reply = Reply(status, body, headers or {})


@dataclass
class Route:
    method: str
    template: str
    fields: dict  # For each key that the body may have, its type or a tuple of its values.
    answer: object

    def match(self, method, path):
        """The values of the template's `{names}`, or None. Only a `ref` or a `branch` may hold a slash."""

        def pattern(name):
            if name[1].endswith(("_id", "_number", "iid")):
                return r"(\d+)"
            return "(.+)" if name[1] in ("ref", "branch") else "([^/]+)"

        found = method == self.method and re.fullmatch(re.sub(r"\{(\w+)\}", pattern, self.template), path)
        return [unquote(it) for it in found.groups()] if found else None


class Routes(list):
    def on(self, method, template, /, **fields):
        def add(answer):
            self.append(Route(method, template, fields, answer))
            return answer

        return add


def fits(value, kind):
    return value in kind if isinstance(kind, tuple) else isinstance(value, kind)


class Server(ThreadingHTTPServer):
    """Answers each request with `answer(request)`. What that raises fails the test when the server stops."""

    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = answer
        self.bugs = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        assert not self.bugs, self.bugs[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target = urlsplit(self.path)
        try:
            data = bodies.receive(self.rfile, self.headers, 2**24)  # gh sends it chunked.
        except InvalidError:
            return self._send(Reply(400, {"message": "The body is incomplete"}))
        request = Request(self.command, target.path, dict(parse_qsl(target.query)), self.headers, data)
        try:
            reply = self.server.answer(request)
        except Exception:
            self.server.bugs.append(traceback.format_exc())
            reply = Reply(500, {"message": "The stand-in has a bug"})
        return self._send(reply)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def handle(self):
        with suppress(ConnectionError):  # Tests kill the client in the middle of a request.
            super().handle()

    def _send(self, reply):
        data = reply.data
        self.send_response(reply.status)
        usual = (
            {"Content-Type": "application/json", "Content-Length": len(data)} if reply.status != 304 else {}
        )
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
