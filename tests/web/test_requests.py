"""The built-in agent's plan and its requests."""

from tests.support import builtin
from tests.support.browser import PHONE
from tests.support.builtin import call, finish, turn
from tests.support.mock_model import MockModel
from tests.support.steps import agent
from tests.web.faults import faults

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_plan_is_shown_and_a_request_can_be_read_in_full(daemon, you):
    with MockModel() as model:
        builtin.install(daemon, model, "anthropic")
        model.script = [turn(call("plan", items=[{"title": HOSTILE, "status": "done"}])), finish()]
        daemon.run(agent("work", "Paint it blue", agent="builtin"))
    you.open("tasks/1").sees(f"[x] {HOSTILE}", ".plan").click("Requests", "link").sees("300 in, 1000 cached")
    you.page.get_by_text("Request 2").click()
    you.sees("The plan is saved").sees("plan", ".folded .meta").does_not_see("role: assistant")
    you.click("1. user").sees("Paint it blue", "pre").click("2. assistant").sees(f"title: {HOSTILE}")
    you.click("Settings and headers").sees("x-api-key: [masked]")
    assert you.page.locator("main img").count() == 0
    you.page.set_viewport_size(PHONE["viewport"])
    assert faults(you.settles()) == []
    you.click("All requests", "link").sees("Request 1")
    assert faults(you.settles()) == []
