from tests.support import triggers
from tests.support.browser import PHONE
from tests.support.steps import gate
from tests.web.faults import faults


def test_a_trigger_is_added_fired_paused_edited_and_deleted(daemon, you):
    daemon.add_workflow("upkeep", gate())
    assert daemon.project_id
    you.open("triggers").click("Add a trigger", "link")
    you.fill("Name", "nightly").fill("Cron expression", "0 25 * * *").fill(
        "What should be done?", "Sweep <b>up"
    )
    you.field("Workflow").select_option("upkeep")
    you.expects_refusal("400")
    you.click("Add the trigger").sees("has a bad hour")
    you.fill("Cron expression", "0 3 29 2 *").click("Add the trigger").sees("It has not fired yet.")
    assert you.page.locator(".trigger-times li").count() == 5
    you.sees("Sweep <b>up").click("Fire").sees("Awaiting gate")
    you.click("Fire").sees("Task 1 is unfinished", ".firings")
    you.click("Pause").sees("None, while it is paused.").press("p").sees("Enabled")
    you.click("Edit", "link").field("A task").select_option("command")
    you.fill("For each line of", "true").click("Save").sees("Lines of true, every 5m")
    stored = daemon.get("/triggers/1")
    assert stored["task"] == {"project_id": 1, "title": "Sweep <b>up", "workflow": "upkeep", "fields": {}}
    assert stored["cron"] is None
    you.expects_refusal("404")  # The event of its deletion may come before the reply.
    you.press("x").sees("Its tasks stay").click("Remove").sees("No trigger yet")


def test_an_edit_keeps_what_the_form_does_not_show(daemon, visit):
    run = {"command": "true", "pr": True, "until": "opened", "prove": False}
    task = {"run": run, "env": {"KEPT": "1"}, "fields": {"a": "b"}, "start_from": "main", "paused": True}
    chore = triggers.add(daemon, task=task, catch_up=False)
    triggers.fire(daemon, chore)
    before = daemon.get(f"/triggers/{chore}")
    you = (
        visit(**PHONE).open(f"triggers/{chore}/edit").fill("Check", "make test").click("Save").sees("Firings")
    )
    after = daemon.get(f"/triggers/{chore}")
    assert after["task"] == before["task"] | {"run": run | {"check": "make test"}}
    assert [key for key in before if before[key] != after[key] and key != "updated_at"] == ["task"]
    assert faults(you.settles()) == []
