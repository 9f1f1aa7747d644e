import threading
from itertools import chain

import pytest

from tests.support.steps import command
from vincent.client.api import Client, NoDaemonError
from vincent.client.event_stream import subscribe
from vincent.settings.paths import Paths


@pytest.fixture
def client(daemon):
    return Client(Paths(daemon.config_dir, daemon.data_dir), print)


def test_output_that_looks_like_an_event_is_none(daemon, client):
    task_id = daemon.create(command("forge", r"printf '\n\nid: 999\nevent: x\ndata: {}\n\n'"), paused=True)
    heard = []
    with subscribe(client, task_id, after=0) as stream:
        daemon.act(task_id, "resume")
        for event in chain.from_iterable(stream):
            heard.append(event)
            if event["payload"].get("to") == "done":
                break
    assert heard == [it for it in daemon.history() if it.get("task_id") == task_id]


def test_a_stream_that_has_heard_nothing_can_be_resumed_after_a_crash_with_no_gap(daemon, client, latch):
    held = latch()
    daemon.create(command("wait", held.hold))
    held.reached()
    with subscribe(client) as stream:
        after = stream.starts_after
    daemon.crash_and_restart()
    with subscribe(client, after=after) as stream:
        first = next(chain.from_iterable(stream))
    assert first["id"] == after + 1
    assert first["payload"]["state"] == "interrupted"


def test_another_thread_can_end_the_reading(client):
    with subscribe(client) as stream:
        threading.Thread(target=stream.hang_up).start()
        assert list(chain.from_iterable(stream)) == []


def test_a_stream_that_the_daemon_ends_is_an_error(daemon, client):
    with subscribe(client) as stream:
        daemon.stop()
        with pytest.raises(NoDaemonError):
            list(stream)
