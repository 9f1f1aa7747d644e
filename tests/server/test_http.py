"""The token, the error envelope, the body rules and the arrival timeouts."""

import json
import resource
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse

import pytest

from tests.support.steps import command, gate
from vincent.server import listener
from vincent.server.exchange import Route, document
from vincent.server.router import Router


def raw(port, data):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(data)
        response = HTTPResponse(connection)
        response.begin()
        return response.status, json.loads(response.read())


def refusal(response):
    return response.status, response.error["code"]


def test_only_health_is_open_without_the_token(daemon):
    for header in ("", "Bearer wrong", f"Basic {daemon.token}", "Bearer é"):
        for path in ("/tasks", "/nowhere"):
            assert refusal(daemon.request("GET", path, headers={"Authorization": header})) == (
                401,
                "unauthorized",
            )
    health = daemon.request("GET", "/health", headers={"Authorization": ""})
    assert (health.json.keys(), health.headers["Access-Control-Allow-Origin"]) == (
        {"status", "version"},
        None,
    )


def test_every_error_uses_the_envelope(daemon):
    assert refusal(daemon.request("GET", "/nowhere")) == (404, "not_found")
    assert refusal(daemon.request("GET", "/tasks/7")) == (404, "not_found")
    assert refusal(daemon.request("GET", f"/tasks/{10**30}")) == (404, "not_found")
    for method in ("DELETE", "BREW"):
        response = daemon.request(method, "/tasks")
        assert (*refusal(response), response.headers["Allow"]) == (405, "method_not_allowed", "GET, POST")
    for garbage in (
        b"nonsense\r\n\r\n",
        b"GET / HTTP/9.9\r\n\r\n",
        b"GET /" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n",
    ):
        status, body = raw(daemon.port, garbage)
        assert (400 <= status < 500, body["error"].keys()) == (True, {"code", "message"})


def test_a_body_is_one_json_document_labelled_leniently(daemon):
    def validate(body, label=None):
        return daemon.request("POST", "/workflows/validate", body, {"Content-Type": label} if label else {})

    good = b'{"yaml": "name: x"} \r\n'
    for label in (None, "application/json; charset=utf-8", "text/json", "application/merge-patch+json"):
        assert validate(good, label).status == 200
    assert validate(b"\xef\xbb\xbf" + good).status == 200
    for label in ("text/html", "application/x-www-form-urlencoded"):
        assert refusal(validate(good, label)) == (415, "unsupported_media_type")
    for body in (good + good, b"{", b'{"yaml": NaN}', b'{"yaml": "\xff"}', b"[" * 100_000, b" "):
        assert refusal(validate(body)) == (400, "invalid_json")
    for body in (b"[]", b"null", b'{"yaml": "a", "yaml": "b"}'):
        assert refusal(validate(body)) == (400, "validation_failed")


def test_a_bad_value_is_refused_by_its_key(daemon):
    cases = {
        "titel": "x",
        "title": "x" * 1025,
        "description": "é" * 32769,
        "priority": "high",
        "paused": 1,
        "branch_name": "b" * 513,
        "base_branch": "a\0b",
        "model": "\ud800",
        "fields": {str(number): "" for number in range(101)},
        "after": [99],
        "stack": True,
        "project_id": 99,
        "agent": "nobody",
        "max_task_cost_usd": -1,
        "workflow_yaml": "#" * (1024 * 1024 + 1),
    }
    for key, value in cases.items():
        response = daemon.request("POST", "/tasks", daemon.draft(gate()) | {key: value})
        assert (*refusal(response), key in response.error["message"]) == (400, "validation_failed", True), key
    assert daemon.get("/tasks") == []


def test_a_body_past_its_routes_limit_is_413_and_never_echoed(daemon):
    for path, limit in (("/projects", 65536), ("/tasks", 4194304)):
        response = daemon.request("POST", path, b'{"path": "%s"}' % (b"secret" * limit))
        assert (*refusal(response), str(limit) in response.error["message"]) == (
            413,
            "payload_too_large",
            True,
        )
        assert b"secret" not in response.body


def test_chunked_bodies_work_within_the_limit_on_a_connection_that_stays_usable(daemon):
    headers = {"Authorization": f"Bearer {daemon.token}"}
    with closing(HTTPConnection("127.0.0.1", daemon.port)) as connection:
        for path, chunks, status in [
            ("workflows/validate", [b'{"yaml"', b': "x"}'], 200),
            ("tasks/1/cancel", [b"{}"], 404),
            ("projects", [b" " * 40_000] * 2, 413),
        ]:
            connection.request("POST", f"/v1/{path}", iter(chunks), headers)
            response = connection.getresponse()
            assert (response.status, bool(response.read())) == (status, True)


def test_500_idle_and_slow_connections_hold_up_neither_requests_nor_a_stop(daemon):
    head = f"POST /v1/tasks HTTP/1.1\r\nAuthorization: Bearer {daemon.token}\r\n".encode()
    stream = head.replace(b"POST /v1/tasks", b"GET /v1/events") + b"\r\n"
    starts = (b"", b"GET /v1/hea", head, head + b"Content-Length: 100\r\n\r\n{", stream)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 1024), hard))
    with ExitStack() as crowd:
        for start in starts * 100:
            crowd.enter_context(socket.create_connection(("127.0.0.1", daemon.port))).sendall(start)
        assert daemon.run(command("it", "echo heard"))["steps"][0]["result_summary"] == "heard"
        daemon.stop()


@pytest.fixture
def impatient(monkeypatch):
    for name, seconds in (("IDLE_TIMEOUT", 0.2), ("HEADER_TIMEOUT", 0.2), ("REQUEST_TIMEOUT", 0.4)):
        monkeypatch.setattr(listener, name, seconds)
    with listener.Listener(("127.0.0.1", 0), "token") as server:
        server.router = Router([Route("POST", "/health", lambda request: document(request.data))])
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.port
        server.shutdown()


def test_a_request_that_is_slow_to_arrive_is_dropped(impatient):
    for start in (b"", b"POST /v1/health HTTP/1.1\r\nHost: x"):
        with socket.create_connection(("127.0.0.1", impatient)) as connection:
            connection.sendall(start)
            assert connection.recv(1) == b""
    status, body = raw(impatient, b"POST /v1/health HTTP/1.1\r\nContent-Length: 5\r\n\r\n{")
    assert (status, body["error"]["code"]) == (408, "request_timeout")
