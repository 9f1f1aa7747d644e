"""Machines, pokes, metrics and a workflow that an agent writes."""

from playwright.sync_api import expect

from tests.support.steps import command, gate, step
from tests.web.faults import faults

TEND = step(
    "machine",
    "tend",
    initial="test",
    states=[
        command("test", "test -e green", next={"succeeded": "rest", "failed": "tell"}),
        step("notify", "tell", message="<b>It is red", level="error", next="rest"),
        step("wait", "rest", poke=True, next="route"),
        step("branch", "route", when=[{"if": "steps.rest.output.again", "goto": "test"}], else_="look"),
        gate("look", next={"approved": "over", "rejected": "test"}),
        step("end", "over"),
    ],
)


def test_a_machine_is_drawn_with_its_current_state_which_a_poke_moves_on(daemon, anywhere):
    you, current = anywhere, anywhere.page.locator(".machine [aria-current] .node-name")
    daemon.until(daemon.create(TEND), lambda it: it["queued_reason"] == "waiting")
    you.open("tasks/1/machine").sees("<b>It is red")
    expect(you.page.get_by_role("row", name="test Failed tell")).to_be_visible()
    expect(current).to_have_text("rest wait")
    assert faults(you.settles()) == []
    you.open("tasks/1").click("Poke").page.get_by_text("More options").click()
    you.fill("Data", "{again}").click("Poke").sees("must be JSON", "dialog")
    you.fill("Data", '{"again": false}').click("Poke")
    you.sees("Awaiting gate")
    assert faults(you.settles()) == []
    you.open("tasks/1/machine")
    expect(current).to_have_text("look manual")


def test_the_receipt_plots_a_metric(daemon, you):
    body = [command("try", "echo 30 20 25 12 | cut -d' ' -f{{ loop.index }} >n")]
    metric = {"run": "cat n || echo 40", "goal": "min"}
    daemon.run(step("loop", "shrink", count=4, metric=metric, steps=body))
    you.open("tasks/1/receipt").sees("From 40 to 12; lower is better")
    expect(you.page.locator(".plot circle")).to_have_count(5)
    expect(you.page.locator(".plot circle.is-kept")).to_have_count(4)
    assert faults(you.settles()) == []


def test_an_agent_writes_a_workflow_which_the_editor_then_saves(daemon, you):
    daemon.script_agent("echo '{name: lint, steps: [{id: nap, type: wait, for: 1h}]}'")
    assert daemon.project_id
    you.open("workflows").click("New workflow").page.get_by_text("your description").click()
    you.fill("What it should do", "Wait an hour").click("Write it").click("Open it in the editor", "link")
    you.sees("wait · for 1h").click("Save").sees("Project", ".workflow-list")
    assert (daemon.repository.path / ".vincent/workflows/lint.yaml").exists()
