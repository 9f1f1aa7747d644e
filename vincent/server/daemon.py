"""The daemon's start and stop."""

import json
import logging
import os
import shutil
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import vincent
from vincent.engine.actions import Actions
from vincent.engine.actions.after_merge import AfterMerge
from vincent.engine.attempts.status import Statuses
from vincent.engine.reports.receipt import receipt
from vincent.engine.scheduler.admission import Scheduler
from vincent.engine.scheduler.pull_poller import PullPoller
from vincent.engine.scheduler.triggers import Triggers
from vincent.engine.services import Services
from vincent.git import version
from vincent.model.errors import StorageError, VincentError
from vincent.model.records import Event
from vincent.model.states import Action
from vincent.model.units import timestamp
from vincent.ops import orphans
from vincent.ops.backup import Backups
from vincent.ops.configuration import open_config
from vincent.ops.notify import Notifier
from vincent.ops.retention import Retention
from vincent.server import daemon_files, memory, status_socket
from vincent.server.exchange import Route
from vincent.server.feed import Feed
from vincent.server.listener import Listener
from vincent.server.page.access import PageAccess
from vincent.server.replies import Replies
from vincent.server.router import Router
from vincent.server.routes.backup import BackupRoutes
from vincent.server.routes.daemon import DaemonRoutes
from vincent.server.routes.editing import EditingRoutes
from vincent.server.routes.events import EventRoutes
from vincent.server.routes.evidence import EvidenceRoutes
from vincent.server.routes.findings import FindingRoutes
from vincent.server.routes.git import GitRoutes
from vincent.server.routes.github import GitHubRoutes
from vincent.server.routes.maintenance import MaintenanceRoutes
from vincent.server.routes.overview import OverviewRoutes
from vincent.server.routes.projects import ProjectRoutes
from vincent.server.routes.steps import StepRoutes
from vincent.server.routes.tasks import TaskRoutes
from vincent.server.routes.triggers import TriggerRoutes
from vincent.server.routes.web import WebRoutes
from vincent.server.routes.workflows import WorkflowRoutes
from vincent.server.watcher import Watcher
from vincent.settings import config_file, lock
from vincent.settings.config import Config, listen_address
from vincent.settings.paths import Paths, write_private
from vincent.store import events, upkeep
from vincent.store.database import Store

log = logging.getLogger(__name__)

_STREAM_GRACE = 1.0  # Seconds for the streams' final events to go out.


class Daemon:
    """The daemon's parts, put together. Raises VincentError or OSError if it cannot start."""

    def __init__(self, paths: Paths, log_to_stderr: bool) -> None:
        if unusable := version.installed().error:
            raise VincentError(unusable)
        paths.create()
        if lock.acquire(paths) is None:
            raise VincentError(f"a daemon is already running on {paths.data_dir} (pid {lock.holder(paths)})")
        paths.discovery.unlink(missing_ok=True)
        config_file.write_starter(paths.config_file)
        self._config_file = open_config(paths)
        config = self._config_file.current()
        daemon_files.open_log(paths, log_to_stderr)
        daemon_files.set_log_level(config)
        daemon_files.raise_file_limit()
        memory.share_one_heap()
        daemon_files.write_launcher(paths)
        self._started_at = time.time()
        self._feed = Feed()
        self._services = Services(
            Store(paths.database), paths, self._config_file.current, self._feed.announce, self._receipt_text
        )
        self._services.store.listen(self._feed.publish)
        self._services.store.listen(_log_moves)
        self._scheduler = Scheduler(self._services)
        _retire_ids_in_use(paths, self._services.store)
        self._actions = Actions(self._services, self._scheduler)
        self._triggers = Triggers(self._services, self._cancel, self._scheduler.wake)
        self._notifier = Notifier(paths, self._services.store, self._services.config)
        self._page = PageAccess(paths, self._services.config)
        self._chores = (
            AfterMerge(self._services, self._actions),
            PullPoller(self._services),
            Watcher(self._services, self._reconfigured, self._advertise),
            Retention(paths, self._services.store, self._services.config),
            self._notifier,
        )
        self._backups = Backups(paths)
        self._stop_requests, self._stop_requester = socket.socketpair()
        self._listener = _listen(config, daemon_files.token(paths), paths.last_port)
        self._listener.page = self._page
        self._address = f"{config.listen.rpartition(':')[0]}:{self._listener.port}"
        self._listener.router = Router(self.routes())
        status_socket.serve(paths.status_socket, self._listener)
        self._listener.config_error = lambda: self._config_file.error

    def run(self, ready: Callable[[], None]) -> None:
        """Serves until a signal or a request says to stop."""
        self._stop_requester.setblocking(False)
        # The kernel may hand a signal to any thread, and only this wakes the main one.
        signal.set_wakeup_fd(self._stop_requester.fileno())
        under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
        for number in (signal.SIGTERM, signal.SIGINT, *([] if under_nohup else [signal.SIGHUP])):
            signal.signal(number, lambda *_: None)
        os.chdir("/")  # Or the directory that we were started in could never be unmounted.
        # A crash or a restore may have left copies that are no task's.
        shutil.rmtree(self._services.paths.attachments, ignore_errors=True)
        self._triggers.recover()
        self._scheduler.start(self._triggers.start_those_due)
        self._triggers.finish_replacing()
        threading.Thread(
            target=self._listener.serve_forever, args=(3600,), name="listener", daemon=True
        ).start()
        self._advertise()
        for chore in self._chores:
            chore.start()
        log.info("vincent %s listens on %s (pid %d)", vincent.__version__, self._address, os.getpid())
        memory.release_free_heap()
        ready()
        self._stop_requests.recv(1)
        self._stop()

    def _advertise(self) -> None:
        """Writes the files that clients find us by, again if one has been deleted."""
        paths, listener = self._services.paths, self._listener
        where = {"port": listener.port, "pid": os.getpid(), "started_at": timestamp(self._started_at)}
        files = {
            paths.token: listener.credential.decode(),
            paths.discovery: json.dumps({**where, "host": listener.server_address[0]}),
        }
        for path, text in files.items():
            if not path.exists():
                write_private(path, text)

    def _stop(self) -> None:
        log.info("stopping")
        with suppress(StorageError), self._services.store.write() as tx:
            events.append(tx, "daemon.shutting_down", {})
        self._triggers.stop()
        self._scheduler.stop()
        for chore in self._chores:
            chore.stop()
        self._feed.close(_STREAM_GRACE)
        self._services.paths.discovery.unlink(missing_ok=True)
        self._backups.discard_partial()
        self._services.store.close()
        log.info("stopped")

    def _request_stop(self) -> None:
        with suppress(BlockingIOError):
            self._stop_requester.send(b".")

    def _cancel(self, task_id: int) -> None:
        self._actions.act(task_id, Action.CANCEL, {})

    def _receipt_text(self, task_id: int) -> str:
        return receipt(self._services, self._actions.target(task_id).task)["text"]

    def _reconfigured(self, config: Config) -> None:
        daemon_files.set_log_level(config)
        self._page.reconfigured(config)
        self._scheduler.wake()

    def routes(self) -> list[Route]:
        services, actions = self._services, self._actions
        itself = DaemonRoutes(services, self._address, self._started_at, self._request_stop)
        return [
            *itself.routes(),
            *MaintenanceRoutes(services, self._config_file, itself.vitals).routes(),
            *BackupRoutes(self._backups).routes(),
            *ProjectRoutes(services, actions).routes(),
            *WorkflowRoutes(services, actions).routes(),
            *TaskRoutes(services, actions, Replies(services.store, services.paths)).routes(),
            *TriggerRoutes(services, self._triggers).routes(),
            *StepRoutes(services, actions, Statuses(services.store)).routes(),
            *EvidenceRoutes(services, actions).routes(),
            *FindingRoutes(services, actions).routes(),
            *OverviewRoutes(services, actions).routes(),
            *GitHubRoutes(services, actions).routes(),
            *GitRoutes(services, actions).routes(),
            *EditingRoutes(services, actions, self._config_file).routes(),
            *WebRoutes(self._page, self._notifier, self._address).routes(),
            *EventRoutes(services.store, self._feed).routes(),
        ]


def _listen(config: Config, token: str, last_port: Path) -> Listener:
    """Where any port will do, it takes the last one again if that is free, so that bookmarks last."""
    address = listen_address(config.listen)
    assert address
    if not address[1]:
        with suppress(OSError, ValueError, OverflowError):
            return Listener((address[0], int(last_port.read_bytes())), token)
    try:
        listener = Listener(address, token)
    except OSError as error:
        raise VincentError(
            f"cannot listen on {config.listen}: {error.strerror}; change `listen` in config.yaml"
        ) from error
    with suppress(OSError):
        write_private(last_port, str(listener.port))
    return listener


def _retire_ids_in_use(paths: Paths, store: Store) -> None:
    """Keeps new tasks from the ids that have directories.

    A database that was replaced by hand has forgotten them.
    """
    with suppress(StorageError), store.write(sync=False) as tx:
        upkeep.retire_ids(tx, {"tasks": orphans.highest_id(paths)})


def _log_moves(committed: Sequence[Event]) -> None:
    for event in committed:
        if event.type == "task.state_changed":
            move = json.loads(event.payload)
            why = move.get("block_reason") or move.get("queued_reason")
            log.info("task %s is %s%s", event.task_id, move["to"], f" ({why})" if why else "")
