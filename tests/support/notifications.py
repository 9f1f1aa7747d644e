"""A stand-in for ntfy and for a webhook."""

import json
import queue
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.waiting import PATIENCE


@dataclass
class Heard:
    path: str
    authorization: str | None
    body: dict


class Receiver(ThreadingHTTPServer):
    """Answers with `statuses` in turn, and then with 200. It holds its answers while `answering` is clear."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.heard, self.statuses, self.answering = queue.SimpleQueue(), [], threading.Event()
        self.answering.set()

    def next(self):
        return self.heard.get(timeout=PATIENCE)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.put(Heard(self.path, self.headers["Authorization"], body))
        self.server.answering.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.answering.set()
        server.shutdown()
