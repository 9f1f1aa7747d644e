import time
from datetime import datetime
from zoneinfo import ZoneInfo

from tests.server.test_replies import faults
from tests.support import triggers
from tests.support.steps import gate, step
from vincent.model.replies.triggers import Fired, TriggerDetail, TriggerReply, WrittenTrigger
from vincent.store import attachments
from vincent.store.database import Store

HOURLY = {"every": "1h"}


def test_a_mistake_is_refused_with_its_key_and_nothing_is_stored(daemon):
    daemon.add_workflow("needs", gate(), fields=[{"name": "item", "required": True}])
    daemon.repository.git("tag", "v1")

    def task(*steps, **keys):
        return HOURLY | {"task": daemon.draft(*steps, **keys)}

    for keys, message in [
        ({}, "cron: give cron, or every"),
        ({"cron": "61 * * * *"}, "cron: has a bad minute"),
        ({"cron": ""}, "cron: must have five fields"),
        ({"cron": "0 0 30 2 *"}, "cron: never comes"),
        ({"cron": "@daily", "timezone": "Mars/Olympus"}, "timezone: must be a time zone"),
        ({"cron": "@daily", **HOURLY}, "cron: a trigger with cron has no interval"),
        ({"timezone": "UTC", **HOURLY}, "timezone: goes with cron"),
        ({"every": "500ms"}, "every: must be at least 1s"),
        ({"command": "true"}, "every: is required"),
        ({"command": "true", "issues": {"label": "a"}, **HOURLY}, "command: give issues or command"),
        ({"command": "true", "overlap": "queue", **HOURLY}, "overlap: is for a schedule"),
        ({"issues": {"label": "a,b"}, **HOURLY}, "issues.label: must be one label"),
        ({"issues": {"label": "a"}, **HOURLY}, "issues: GitHub is not available"),
        ({"max_per_day": 0, **HOURLY}, "max_per_day: must be at least 1"),
        ({"name": "12", **HOURLY}, "name: must be"),
        ({"name": "a\nb", **HOURLY}, "name: must be"),
        ({"task": None, **HOURLY}, "task: task is required"),
        (task(titel="x"), "task.titel: unknown key"),
        (task(project_id=99), "task.project_id: project 99 not found"),
        (task(workflow="absent"), "task.workflow: "),
        (task(step("comand", "a")), "task.workflow_yaml: "),
        (task(workflow="needs"), "task.fields.item: the workflow requires it"),
        (task(run={"push": True}), "task.run.push: it needs --merge"),
        (task(gate(), base_branch="nowhere"), "task.base_branch: "),
        (task(step("merge", "merge"), base_branch="v1"), "task.base_branch: the workflow merges"),
        (task(gate(), branch_name="fixed"), "task.branch_name: each task needs its own"),
        (task(gate(), runner="absent"), "task.runner: "),
        (task(gate(), after=[1]), "task.after: "),
        (task(gate(), attachments=["absent"]), "task.attachments: "),
    ]:
        response = daemon.request(
            "POST", "/triggers", {"name": "chore", "task": daemon.draft(gate()), **keys}
        )
        assert response.status == 400, keys
        assert response.error["message"].startswith(message), response.error
    assert daemon.get("/triggers") == []
    assert daemon.get("/tasks") == []


def test_a_trigger_is_read_and_changed_key_by_key(daemon):
    task = daemon.draft(gate(), env={"SECRET": "hunter2"}, priority=2)
    body = {"name": "chore", "cron": "30 2 * * mon", "timezone": "Asia/Tokyo", "task": task}
    added = daemon.post("/triggers", **body)
    times = [datetime.fromisoformat(it).astimezone(ZoneInfo("Asia/Tokyo")) for it in added["next_times"]]
    assert [f"{it:%a %H:%M}" for it in times] == ["Mon 02:30"] * 5
    assert 0 < times[0].timestamp() - time.time() <= 7 * 86400
    assert "hunter2" not in str(added)
    assert daemon.request("POST", "/triggers", body).error["details"]["reason"] == "name_taken"

    changed = daemon.patch("/triggers/1", name="weekly", task={"title": "Sweep", "priority": None})
    assert changed["next_at"] == added["next_at"]
    assert (changed["task"]["title"], changed["env_names"]) == ("Sweep", ["SECRET"])
    assert "priority" not in changed["task"]
    for wrong in (HOURLY, {"task": {"project_id": 2}}, {"task": []}, {"name": None}, []):
        assert daemon.request("PATCH", "/triggers/1", wrong).status == 400
    hourly = daemon.patch("/triggers/1", cron=None, timezone=None, **HOURLY)
    assert datetime.fromisoformat(hourly["next_at"]).timestamp() <= time.time() + 3600

    fired = daemon.post("/triggers/1/fire")
    assert daemon.task(1)["title"] == "Sweep"
    assert daemon.get("/triggers/1")["next_at"] == hourly["next_at"]
    assert daemon.get("/triggers?project_id=2") == []
    for declared, reply in [
        (WrittenTrigger, added),
        (Fired, fired),
        (TriggerDetail, daemon.get("/triggers/1")),
        (list[TriggerReply], daemon.get("/triggers")),
    ]:
        assert faults(reply, declared, set()) == []
    for method, path in (("GET", ""), ("PATCH", ""), ("DELETE", ""), ("POST", "/fire")):
        assert daemon.request(method, f"/triggers/2{path}").status == 404


def test_a_trigger_keeps_its_attachments_and_goes_with_its_project_only_by_force(daemon):
    upload = daemon.request("POST", "/attachments?name=notes.txt", b"notes").json["id"]
    chore = triggers.add(daemon, gate(), task={"attachments": [upload], "paused": True})
    refused = daemon.request("DELETE", f"/projects/{daemon.project_id}")
    assert refused.error["details"]["reason"] == "project_has_triggers"
    daemon.stop()
    store = Store(daemon.data_dir / "vincent.db")
    with store.write() as tx:
        attachments.drop_unused(tx, "9999")
    store.close()
    triggers.fire(daemon.start(), chore)
    assert daemon.task(1)["attachments"] == [{"name": "notes.txt", "bytes": 5}]
    assert daemon.request("DELETE", f"/projects/{daemon.project_id}?force").status == 204
    assert daemon.get("/triggers") == []
