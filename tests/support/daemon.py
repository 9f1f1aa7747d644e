"""A real daemon in directories of its own, with an environment built from nothing."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from pathlib import Path

from tests.support.forking import Forked
from tests.support.repository import Repository
from tests.support.waiting import PATIENCE, eventually
from vincent.agents.adapters import BY_PROTOCOL
from vincent.store.migrations import migrate

ROOT = Path(__file__).resolve().parents[2]
CHECKOUT = [sys.executable, str(ROOT / "vincent.py")]
BUILT = [str(ROOT / "dist/vincent")]
AT_REST = ("done", "aborted", "archived", "blocked", "paused", "awaiting_gate", "awaiting_input")


@dataclass
class Response:
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["error"]


class Daemon:
    """Also the user's side of it: `repository` is where `cli` runs and where `create` makes tasks."""

    def __init__(self, directory, program=CHECKOUT):
        directory = directory.resolve()
        self.program = program
        self.home, self.bin = directory / "home", directory / "bin"
        self.config_dir, self.data_dir = directory / "config", directory / "data"
        for made in (self.home, self.bin, self.config_dir):
            made.mkdir(parents=True)
        (self.bin / "python3").symlink_to(os.path.realpath(sys.executable))
        (self.bin / "git").symlink_to(shutil.which("git"))
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{_system_programs()}",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "VINCENT_CONFIG_DIR": str(self.config_dir),
            "VINCENT_DATA_DIR": str(self.data_dir),
            "VINCENT_TRACEBACK": "1",
        }
        self.repository = Repository(directory / "repo", self.env)
        self.config = {}
        self.configure(min_free_disk="0")
        self._process = None
        self._project_id = None

    def configure(self, **settings):
        """Adds to config.yaml. The very next request sees it."""
        self.config |= settings
        (self.config_dir / "next").write_text(json.dumps(self.config))
        (self.config_dir / "next").replace(self.config_dir / "config.yaml")

    def script_agent(self, script, name="fake", **settings):
        """Makes a shell script the default agent. The prompt is on its stdin."""
        agents = self.config.get("agents", {})
        settings = {"protocol": "exec", "command": ["/bin/sh", "-c", script], **settings}
        self.configure(agents=agents | {name: settings}, default_agent=self.config.get("default_agent", name))

    def add_workflow(self, name, *steps, **keys):
        text = json.dumps({"name": name, "steps": steps, **keys})
        self.repository.write({f".vincent/workflows/{name}.yaml": text})

    def start(self, **variables):
        with self.launch(**variables) as said:
            assert not (complaint := said.read().decode()), complaint
        return self

    def launch(self, **variables):
        """Gives its output, which ends once it is ready."""
        argv, env = [*self.program, "daemon", "--background"], self.env | variables
        if self.program == CHECKOUT:
            if not self.data_dir.exists():
                self.data_dir.mkdir()
                shutil.copy(_empty_database(), self.data_dir)
            self._process = Forked(argv[1:], env)
        else:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            self._process = subprocess.Popen(argv, env=env, start_new_session=True, **streams)
        return self._process.stdout

    def stop(self):
        self._process.terminate()
        assert self._process.wait(PATIENCE) == 0

    def kill(self):
        self._process.kill()
        self._process.wait()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def close(self):
        """Ends the daemon, whoever started it, and fails if it has logged a bug."""
        if self._process and self._process.poll() is None:
            self.stop()
        elif (self.data_dir / "daemon.json").exists():
            self.cli("daemon", "stop", "--force")
        logs = "".join(path.read_text() for path in self.data_dir.glob("logs/*"))
        assert "Traceback" not in logs, logs

    @property
    def pid(self):
        return self._discovery()["pid"]

    @property
    def port(self):
        return self._discovery()["port"]

    @property
    def token(self):
        return (self.data_dir / "token").read_text()

    @property
    def project_id(self):
        if self._project_id is None:
            known = [it for it in self.get("/projects") if it["path"] == str(self.repository.path)]
            self._project_id = (known or [self.post("/projects", path=str(self.repository.path))])[0]["id"]
        return self._project_id

    def request(self, method, path, body=None, headers=None):
        """A body of bytes is sent as it is, and any other as JSON."""
        with self.open(method, path, body, headers) as response:
            return Response(response.status, response.headers, response.read())

    def get(self, path):
        return _accepted(self.request("GET", path))

    def post(self, path, /, **body):
        return _accepted(self.request("POST", path, body))

    def patch(self, path, /, **body):
        return _accepted(self.request("PATCH", path, body))

    def draft(self, *steps, defaults=None, **keys):
        """The body that creates a task. Without steps, `keys` names the workflow, or it is the default."""
        workflow = {"name": "test", "defaults": defaults or {}, "steps": steps}
        inline = {"workflow_yaml": json.dumps(workflow)} if steps else {}
        return {"project_id": self.project_id, "title": "A task", **inline, **keys}

    def create(self, *steps, **keys):
        return self.post("/tasks", **self.draft(*steps, **keys))["id"]

    def run(self, *steps, **keys):
        """Creates a task, and gives its detail once it can go no further by itself."""
        return self.wait(self.create(*steps, **keys))

    def act(self, task_id, action, **body):
        return self.post(f"/tasks/{task_id}/{action}", **body)

    def after(self, task, action, **body):
        """Acts on a task, and gives its detail once it is at rest again."""
        self.act(task["id"], action, **body)
        return self.wait(task["id"])

    def task(self, task_id):
        return self.get(f"/tasks/{task_id}")

    def wait(self, task_id, *states):
        return self.until(task_id, lambda task: task["state"] in (states or AT_REST), "task.state_changed")

    def until(self, task_id, condition, event=None):
        """Looks again after each of the task's events, or only after those of one type."""
        with self.stream(f"/tasks/{task_id}/events") as frames:
            while not condition(task := self.task(task_id)):
                try:
                    next(frame for frame in frames if "id" in frame and event in (None, frame["event"]))
                except TimeoutError:
                    raise AssertionError(f"still waiting for {json.dumps(task, indent=1)}") from None
            return task

    @contextmanager
    def stream(self, path, last_event_id=None):
        """SSE frames as dicts, with `data` parsed. The subscription is live once the block begins."""
        headers = {} if last_event_id is None else {"Last-Event-ID": str(last_event_id)}
        with self.open("GET", path, None, headers) as response:
            assert response.status == 200
            yield _frames(response)

    def history(self):
        """Every durable event so far, found by replaying up to one that this call causes."""
        with self.stream("/events") as frames:
            self.patch(f"/projects/{self.project_id}")
            last = next(frame["data"]["id"] for frame in frames if frame["event"] == "project.updated")
        with self.stream("/events", 0) as frames:
            return [next(frames)["data"] for _ in range(last)][:-1]

    def transcript(self, task, run=-1, query=""):
        run_id = sorted(it["id"] for it in task["steps"])[run]
        response = self.request("GET", f"/tasks/{task['id']}/steps/{run_id}/transcript{query}")
        assert response.status == 200, response.body
        return [json.loads(line) for line in response.body.split(b"\n")[:-1]]

    def cli(self, *arguments, cwd=None, input="", **variables):
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=cwd or self.repository.path,
            env=self.env | variables,
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    @contextmanager
    def open(self, method, path, body, headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(
                method, f"/v1{path}", data, {"Authorization": f"Bearer {self.token}", **(headers or {})}
            )
            yield connection.getresponse()

    def _discovery(self):
        eventually((self.data_dir / "daemon.json").exists)
        return json.loads((self.data_dir / "daemon.json").read_text())


def _lasting_directory():
    directory = Path(tempfile.mkdtemp(prefix="vincent-tests-"))
    atexit.register(shutil.rmtree, directory)
    return directory


@cache
def _empty_database():
    """It saves each forked daemon the migrations. Any other daemon runs them itself."""
    migrate(path := _lasting_directory() / "vincent.db")
    return path


@cache
def _system_programs():
    """A directory of the system's programs, less any that would act on the developer's own accounts."""
    directory = _lasting_directory()
    agents = {command[0] for adapter in BY_PROTOCOL.values() for command in adapter.presets.values()}
    programs = {path.name: path for system in ("/bin", "/usr/bin") for path in Path(system).iterdir()}
    for name in programs.keys() - agents - {"gh", "crontab", "systemctl", "launchctl", "loginctl"}:
        (directory / name).symlink_to(programs[name])
    return directory


def _accepted(response):
    assert response.status < 300, response.body
    return response.json


def _frames(response):
    frame, quiet_beats = {}, 0
    for line in iter(response.readline, b""):
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if name == ":heartbeat":
            if (quiet_beats := quiet_beats + 1) * 15 >= PATIENCE:
                raise TimeoutError
        elif name:
            frame[name] = json.loads(value) if name == "data" else value
        elif frame:
            yield frame
            frame, quiet_beats = {}, 0
