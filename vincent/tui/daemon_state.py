"""What the daemon has, kept current by its events, and kept as it was while the daemon is away."""

import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import cast

from vincent.client.api import Client, RefusedError, pieces
from vincent.client.event_stream import subscribe
from vincent.client.launching import ensure_daemon
from vincent.model.errors import VincentError
from vincent.model.replies.agents import AgentList, AgentReply
from vincent.model.replies.daemon import ConfigReply
from vincent.model.replies.events import EventReply
from vincent.model.replies.projects import ProjectReply
from vincent.model.replies.tasks import LaneStanding, TaskDetail, TaskSummary, summed
from vincent.tui.background import Background, Fetched, T

_SILENCE = 40.0  # Two heartbeats missed.
_RECONNECT_EVERY = 0.3
_BATCH = 10
_BULKY = (
    "description",
    "steps",
    "proof_steps",
    "workflow_snapshot",
    "workflow_steps",
    "github_issue",
    "children",
    "last_message",
)


class DaemonState:
    """The daemon's tasks and projects. `asked` hears of each task whose agent has a new question.

    The counters let others notice a change: `revision` in the tasks, `registry` in the projects or the
    workflows, `triggers` in those, and `news` in the watched task or its review.
    """

    def __init__(self, client: Client, background: Background, asked: Callable[[TaskSummary], None]) -> None:
        self.tasks: dict[int, TaskSummary] = {}
        self.projects: list[ProjectReply] = []
        self.state_counts: Counter[str] = Counter()
        self.in_need = 0  # How many tasks the inbox has.
        self.detail: TaskDetail | None = None
        self.connection, self.trouble = "connecting", ""
        self.loaded = False
        self.config: ConfigReply | None = None
        self.revision = self.registry = self.triggers = self.news = self._looks = 0
        self._agents: Fetched[AgentList] = Fetched(background)
        self._client = Client(client.paths, client.note, _SILENCE)
        self._background, self._asked = background, asked
        self._watched: int | None = None
        self._stale: set[int] = set()
        self._all_stale = self._detail_stale = self._config_stale = self._fetching = False

    @property
    def agents(self) -> list[AgentReply]:
        return self._agents.value["agents"] if self._agents.value else []

    def connect(self) -> None:
        self.start_daemon()
        self._background.start(self._listen)

    def start_daemon(self) -> None:
        if self.connection != "connected":
            self.connection, self.trouble = "connecting", ""
            self._background.run(partial(ensure_daemon, self._client), lambda _: None, self._not_started)

    def watch(self, task_id: int | None) -> None:
        """Keeps `detail` current for this task."""
        if task_id != self._watched:
            self._watched, self.detail, self._detail_stale = task_id, None, True
            self._fetch()

    def look_again(self) -> None:
        """Reads the config and the agents again, at each heartbeat.

        No event tells of a new config or of a usage window's end.
        """
        self._looks += 1
        self._config_stale = True
        self._agents.want(self._looks, partial(self._client.get, "/agents"))
        self._fetch()

    def _listen(self) -> None:
        while True:
            heard = False
            with suppress(VincentError), subscribe(self._client) as stream:
                heard = True
                self._background.post(self._connected)
                for events in stream:
                    self._background.post(partial(self._hear, events))
            if heard:
                self._background.post(self._lost)
            time.sleep(_RECONNECT_EVERY / (10 if self.connection == "connecting" else 1))

    def _connected(self) -> None:
        self.connection, self.trouble, self._all_stale = "connected", "", True
        self.look_again()

    def _lost(self) -> None:
        self.connection, self.trouble = "lost", ""

    def _not_started(self, trouble: str) -> None:
        if self.connection != "connected":
            self.connection, self.trouble = "lost", trouble

    def _hear(self, events: list[EventReply]) -> None:
        kinds = {event["type"].partition(".")[0] for event in events}
        self._stale.update(event["task_id"] for event in events if "task_id" in event)
        self._all_stale |= "project" in kinds
        watched = (event["type"] for event in events if event.get("task_id") == self._watched)
        self.news += any(kind.startswith(("task.", "review.")) for kind in watched)
        self.registry += "workflow" in kinds
        self.triggers += "trigger" in kinds
        if not events or "agent" in kinds:
            self.look_again()
        self._fetch()

    def _fetch(self) -> None:
        """Fetches what is stale, one request at a time, so that an older answer never replaces a newer."""
        if self._fetching or self.connection != "connected":
            return
        if self._config_stale:
            self._config_stale = False
            self._start(partial(self._client.get, "/config"), self._take_config)
        elif self._all_stale or len(self._stale) > max(len(self.tasks) // 10, 4 * _BATCH):
            self._all_stale, self._stale, self._detail_stale = False, set(), True
            self._start(self._read_all, self._take_all)
        elif ids := self._next_batch():
            self._start(lambda: {it: self._read_one(it) for it in ids}, self._take_some)

    def _start(self, read: Callable[[], T], take: Callable[[T], None]) -> None:
        def done(reply: T) -> None:
            take(reply)
            self._fetching = False
            self._fetch()

        self._fetching = True
        self._background.run(read, done, self._failed)

    def _next_batch(self) -> set[int]:
        ids = set(islice(self._stale, _BATCH))
        if self._watched and (self._detail_stale or self._watched in self._stale):
            ids.add(self._watched)
        self._stale -= ids
        self._detail_stale = False
        return ids

    def _read_all(self) -> tuple[list[TaskSummary], list[ProjectReply]]:
        with self._client.open("GET", "/tasks", query={"include_children": True}) as reply:
            # Calling back into Python for each object lets the drawing thread have its turns meanwhile.
            tasks = json.loads(b"".join(pieces(reply)), object_hook=lambda it: it)
        return list(map(_row, tasks)), self._client.projects()

    def _read_one(self, task_id: int) -> TaskDetail | None:
        try:
            return self._client.task(task_id)
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def _take_config(self, config: ConfigReply) -> None:
        self.config = config

    def _take_all(self, reply: tuple[list[TaskSummary], list[ProjectReply]]) -> None:
        tasks, self.projects = reply
        for task in tasks if self.loaded else ():
            self._notice_question(task)
        self.tasks, self.loaded = {task["id"]: task for task in tasks}, True
        self.registry += 1
        self._changed()

    def _take_some(self, details: dict[int, TaskDetail | None]) -> None:
        changed = False
        for task_id, task in details.items():
            if task_id == self._watched:
                self.detail = task
            if task is None or task["state"] == "archived":
                changed |= self.tasks.pop(task_id, None) is not None
            elif (row := _row(task)) != (_row(self.tasks[task_id]) if task_id in self.tasks else None):
                self._notice_question(task)
                self.tasks[task_id], changed = row, True
        if changed:
            self._changed()

    def _notice_question(self, task: TaskSummary) -> None:
        known = self.tasks[task["id"]].get("pending_input") if task["id"] in self.tasks else None
        if task.get("pending_input") not in (None, known):
            self._asked(task)

    def _changed(self) -> None:
        _roll_up(self.tasks)
        self.state_counts = Counter([task["state"] for task in self.tasks.values()])
        self.in_need = sum(1 for task in self.tasks.values() if task.get("inbox"))
        self.revision += 1
        self.trouble = ""

    def _failed(self, trouble: str) -> None:
        """Gives up a fetch. The next event, heartbeat or connection tries again."""
        self._fetching, self._all_stale, self._config_stale = False, True, True
        if self.connection == "connected":
            self.trouble = trouble


def _row(task: TaskSummary) -> TaskSummary:
    return cast(TaskSummary, {key: value for key, value in task.items() if key not in _BULKY})


def _roll_up(tasks: dict[int, TaskSummary]) -> None:
    """Gives each task with lanes the `children` that a listing leaves out."""
    families: dict[int, list[LaneStanding]] = {}
    for lane in [task for task in tasks.values() if task["parent_task_id"]]:
        standing = LaneStanding(lane["id"], lane["state"], lane["cost_usd"], lane["cost_partial"])
        ancestor = lane
        while parent := tasks.get(ancestor["parent_task_id"] or 0):
            families.setdefault(parent["id"], []).append(standing)
            ancestor = parent
    for task_id, lanes in families.items():
        tasks[task_id]["children"] = summed(lanes)
