"""The two event streams."""

import itertools
import socket
import threading
from contextlib import closing

from tests.support.steps import command, gate
from tests.support.waiting import PATIENCE
from vincent.engine.services import Output
from vincent.model.records import Event
from vincent.server.feed import Feed
from vincent.server.listener import Listener
from vincent.server.router import Router
from vincent.server.routes import events
from vincent.store.database import Store


def until_done(frames):
    for frame in frames:
        yield frame
        if frame["event"] == "task.state_changed" and frame["data"]["payload"]["to"] == "done":
            return


def test_a_tasks_events_tell_its_story(daemon):
    task = daemon.run(command("one", "true"), gate())
    daemon.after(task, "approve")
    story = [(it["type"], it["payload"]) for it in daemon.history() if it.get("task_id") == task["id"]]
    assert (
        [kind for kind, _ in story]
        == """task.created task.state_changed step.started step.finished
        task.step_advanced step.started task.state_changed gate.waiting step.finished task.state_changed
        task.state_changed task.state_changed""".split()
    )
    assert story[0][1] == {"state": "queued", "title": "A task", "workflow": "test"}
    assert story[2][1] == {
        "step_id": "one",
        "step_index": 0,
        "step_type": "command",
        "attempt": 1,
        "run_id": 1,
    }
    assert story[-1][1] == {"from": "running", "to": "done", "current_step": 2}


def test_a_stream_starts_live_and_can_be_filtered(daemon):
    daemon.run(command("old", "true"))
    with (
        daemon.stream("/events?types=task.created,project.*") as typed,
        daemon.stream("/events?project_id=1") as mine,
    ):
        daemon.run(command("new", "echo hello"))
        daemon.patch("/projects/1", name="renamed")
        assert [(next(typed)["event"]) for _ in range(2)] == ["task.created", "project.updated"]
        frames = list(until_done(mine))
    assert {frame["data"]["task_id"] for frame in frames} == {2}
    assert all(frame["id"] == str(frame["data"]["id"]) for frame in frames)
    assert daemon.request("GET", "/events", headers={"Last-Event-ID": "soon"}).status == 400
    assert daemon.request("GET", "/tasks/9/events").status == 404


def test_a_replay_meets_live_events_with_no_gap_or_repeat(daemon):
    task_id = daemon.create(*(command(f"s{number}", "true") for number in range(400)))
    daemon.until(task_id, lambda task: task["current_step"] > 100)
    with daemon.stream("/events", 0) as frames:
        ids = [int(frame["id"]) for frame in until_done(frames)]
    assert ids == list(range(1, len(ids) + 1))
    assert len(ids) > 1200


def test_a_filtered_replay_goes_on_past_a_long_run_of_other_events(daemon):
    daemon.run(*(command(f"s{number}", "true") for number in range(100)))
    daemon.patch("/projects/1", name="renamed")
    with daemon.stream("/events?types=project.updated", 0) as frames:
        assert next(frames)["data"]["payload"] == {"name": "renamed"}


def test_live_output_carries_the_offset_that_joins_it_to_the_transcript(daemon):
    task_id = daemon.create(command("say", "echo one; echo 'two \"é\"'"), paused=True)
    with daemon.stream(f"/tasks/{task_id}/events") as frames:
        daemon.act(task_id, "resume")
        first, second = (frame for frame in until_done(frames) if frame["event"] == "command.output")
    assert "id" not in first
    assert {key: second["data"][key] for key in ("run_id", "phase", "stream", "text")} == {
        "run_id": 1,
        "phase": "run",
        "stream": "stdout",
        "text": 'two "é"',
    }
    rest = daemon.transcript(daemon.task(task_id), query=f"?offset={first['data']['offset']}")
    assert rest[0]["text"] == 'two "é"'


def test_a_subscriber_that_reads_nothing_loses_output_but_no_event_and_holds_up_no_step(daemon):
    task_id = daemon.create(command("flood", "seq 600000"), paused=True)
    with daemon.stream(f"/tasks/{task_id}/events") as stalled:
        daemon.act(task_id, "resume")
        assert daemon.wait(task_id, "done")["steps"][0]["result_summary"].endswith("600000")
        frames = list(until_done(stalled))
    assert 0 < sum(frame["event"] == "command.output" for frame in frames) < 600_000
    assert [frame["event"] for frame in frames if "id" in frame].count("step.finished") == 1


def test_a_subscriber_that_is_too_far_behind_on_events_is_cut_off_without_a_gap():
    feed, hung_up = Feed(), threading.Event()
    with feed.subscribed(1, hung_up.set) as subscription:
        for number in itertools.takewhile(lambda _: not hung_up.is_set(), range(1, 50_000)):
            feed.publish([Event(number, "", "task.created", 1, 1, "{}")])
        feed.announce(Output(2, 1, None, 0, b"another task's\n"))
        assert hung_up.is_set()
        ids = [event.id for event in subscription.take(0)]
        feed.publish([Event(99_999, "", "task.created", 1, 1, "{}")])
        assert (ids, subscription.take(0)) == (list(range(1, len(ids) + 1)), [])


def test_a_saved_workflow_is_announced(daemon):
    project_id = daemon.project_id
    with daemon.stream("/events?types=workflow.registry_changed") as frames:
        daemon.add_workflow("new", gate())
        assert next(frames)["data"]["project_id"] == project_id


def test_a_client_that_has_closed_its_sending_side_still_gets_events(daemon):
    with socket.create_connection(("127.0.0.1", daemon.port), PATIENCE) as client:
        head = f"GET /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {daemon.token}\r\n\r\n"
        client.sendall(head.encode())
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as reply:
            assert b"200" in reply.readline()
            daemon.create(gate(), paused=True)
            assert b"event: task.created\n" in iter(reply.readline, b"")


def test_a_stream_whose_client_has_gone_ends_without_waiting_for_a_heartbeat(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "_HEARTBEAT", 3600.0)
    monkeypatch.setattr(events, "_LOOK_FOR_CLIENT", 0.01)
    with closing(Store(tmp_path / "vincent.db")) as store, Listener(("127.0.0.1", 0), "token") as server:
        server.router = Router(events.EventRoutes(store, Feed()).routes())
        with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as client:
            client.sendall(b"GET /v1/events HTTP/1.1\r\nAuthorization: Bearer token\r\n\r\n")
            others = set(threading.enumerate())
            server.handle_request()
            assert client.recv(4096).startswith(b"HTTP/1.1 200")
            (serving,) = set(threading.enumerate()) - others
        serving.join(PATIENCE)
        assert not serving.is_alive()
