"""Holds all of the daemon's routes to the manual, and to never answering 500."""

import dataclasses
import json
import random
import re
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

import vincent.server.daemon  # noqa: F401  Loads every shape that a body can have.
from tests.support.daemon import ROOT, Daemon
from tests.support.steps import command, gate
from tests.support.waiting import PATIENCE
from vincent.model.states import Action

LIST_ROUTES = """
import json
from vincent.server.daemon import Daemon
from vincent.settings.paths import Paths
print(json.dumps([(it.method, it.path) for it in Daemon(Paths(), False).routes()]))
"""
SCALARS = [None, True, False, -1, 0, 1, 2, 2**70, 0.5, 1e308]
TEXTS = [
    "",
    " ",
    "-x",
    "main",
    "HEAD",
    "new",
    "a\nb",
    "\ud800",
    "\0",
    "{{",
    "é" * 600,
    "squash",
    "new:1",
]
NESTED = [[], [1], [[]], {}, {"a": "b"}, {"disposition": "fixed"}, {"path": "new", "start_line": 1}]
QUERY_NAMES = (
    "project_id state archived limit offset tail format name parent_id untracked run_id force q since by "
    "outcome untested ids before_id before known task_id rev path base tips skip"
).split()
QUERY_VALUES = ["", "-1", "0", "1", "x", "%00", "%ff", "normalized", "9" * 18, "9" * 30]


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    env = Daemon(tmp_path_factory.mktemp("routes")).env
    listing = subprocess.check_output([sys.executable, "-c", LIST_ROUTES], cwd=ROOT, env=env)
    return [tuple(route) for route in json.loads(listing)]


@pytest.fixture
def ask(daemon):
    """Sends a request on one connection that is kept alive, and gives the reply's text unless it is a 5xx."""
    headers = {"Authorization": f"Bearer {daemon.token}"}

    def ask(method, path, body):
        connection.request(method, f"/v1{path}", json.dumps(body).encode(), headers)
        response = connection.getresponse()
        text = response.read().decode(errors="replace")
        assert response.status < 500, (method, path, body, text)
        return text

    with closing(HTTPConnection("127.0.0.1", daemon.port, timeout=PATIENCE)) as connection:
        yield ask


def test_the_manual_lists_exactly_the_routes_that_exist(routes):
    cells = re.findall(r"^\| `([A-Z, ]+) (/.*?) \|", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    listed = {
        (method, path.replace("{step_id}", "{step}").replace("{action}", action))
        for methods, paths in cells
        for method in methods.split(", ")
        for path in re.findall(r"/[^`?]*", paths)
        for action in Action
    }
    assert listed == set(routes)


def every_key():
    modules = [
        module for name, module in sys.modules.items() if re.match(r"vincent\.(engine|server|ops)", name)
    ]
    shapes = {it for module in modules for it in vars(module).values() if dataclasses.is_dataclass(it)}
    return sorted({field.name for shape in shapes for field in dataclasses.fields(shape)})


def test_no_request_gets_a_500(routes, daemon, ask):
    rng = random.Random(7)
    daemon.run(command("bad", "false"))
    daemon.run(gate())
    daemon.run(command("good", "echo work > new", check="true"))
    daemon.post("/tasks/3/findings", title="Wrong", location={"path": "new", "start_line": 1})
    draft, keys = daemon.draft(gate(), paused=True), every_key()
    trigger = {"name": "chore", "every": "1d", "enabled": False, "task": draft}
    daemon.post("/triggers", **trigger)
    texts = [*TEXTS, str(daemon.home)]  # The only absolute path, since a backup is written where it is told.
    # Streams never end, and a stop would end the test. What destroys comes last, to leave the rest a target.
    routes = [it for it in routes if not it[1].endswith(("/events", "/stop"))]
    routes.sort(key=lambda it: (it[0] == "DELETE", it[1].endswith(("/cancel", "/archive")), it[0] != "GET"))

    def send(method, route, body):
        path = re.sub(r"\{\w+\}", lambda _: rng.choice(["1", "1", "2", "3", "3", "99", "%ff"]), route)
        query = f"?{rng.choice(QUERY_NAMES)}={rng.choice(QUERY_VALUES)}" if rng.random() < 0.5 else ""
        ask(method, path + query, body)

    for method, route in routes:
        paths = {re.sub(r"\{\w+\}", number, route) for number in "123" if method in ("POST", "PATCH")}
        known = next(filter(None, (accepted_keys(ask, method, it, keys) for it in sorted(paths))), [])
        for _ in range(20 + 8 * len(known)):
            chosen = rng.sample(known, min(len(known), rng.randint(0, 3)))
            body = {key: rng.choice(rng.choice([SCALARS, texts, texts, NESTED])) for key in chosen}
            send(method, route, {"/tasks": draft, "/triggers": trigger}.get(route, {}) | body)
    assert daemon.get("/health")


def accepted_keys(ask, method, path, keys):
    """Those that the route does not call unknown, so that the fuzzing gets past that first refusal."""
    if "unknown key 'zz'" not in ask(method, path, {"zz": 1}):
        return []
    known = []
    for start in range(0, len(keys), 60):  # A reply names a hundred problems at most.
        batch = keys[start : start + 60]
        answer = ask(method, path, {key: [[]] for key in (*batch, "zz")})
        if '"invalid_state"' in answer:  # The task has moved on since it was first asked.
            return []
        assert "unknown key 'zz'" in answer, (method, path, answer)
        known += [key for key in batch if f"unknown key '{key}'" not in answer]
    return known
