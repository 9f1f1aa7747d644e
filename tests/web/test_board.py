"""The board, and starting a task."""

import re

from playwright.sync_api import expect

from tests.support import scripted
from tests.support.forges import GitHub
from tests.support.landing import main_files, writes
from tests.support.steps import command, gate


def titles(you):
    return you.page.locator(".task-row .task-main > a")


def test_tasks_are_listed_live_searched_and_acted_on_together(daemon, anywhere):
    you = anywhere
    you.open("board").sees("No tasks here")
    old = daemon.run(command("work", "true"), title="Old", description="about walruses")
    daemon.act(old["id"], "archive")
    daemon.run(gate(), title="Gate one")
    daemon.run(gate(), title="Gate two")
    daemon.create(gate(), title="Dependant", after=[2])
    expect(titles(you)).to_have_text(["Gate two", "Gate one", "Dependant"])

    you.fill("Search tasks", "walruses")
    expect(titles(you)).to_have_text(["Old"])
    you.fill("Search tasks", "gate")
    for number in (2, 3):
        you.field(f"Select task {number}").check()
    you.click("Actions").click(re.compile("^Cancel .2 tasks")).click("Cancel the tasks").sees("2 of 2 done")
    assert [daemon.task(number)["state"] for number in (2, 3)] == ["aborted", "aborted"]


def test_a_dialog_from_a_row_decides_only_the_gate_that_it_was_opened_for(daemon, you):
    task = daemon.run(gate("one"), gate("two"))
    you.open("board").field("Select task 1").check()
    you.expects_refusal("409")
    you.press("x").fill("Comment", "Not the first")
    daemon.after(task, "approve")
    you.click("Reject").sees("waits at step run 2, not at 1")
    assert daemon.task(1)["state"] == "awaiting_gate"


def test_a_budget_for_several_tasks_leaves_their_other_caps_alone(daemon, you):
    for tokens in (500, 700):
        daemon.run(gate(), max_task_tokens=tokens)
    for number in (1, 2):
        you.open("board").field(f"Select task {number}").check()
    you.click("Actions").click(re.compile("^Set its budget")).fill("Max cost in dollars", "3")
    you.click("Set its budget").sees("2 of 2 done")
    assert [it["max_task_cost_usd"] for it in daemon.get("/tasks")] == [3, 3]
    assert [it["max_task_tokens"] for it in daemon.get("/tasks")] == [700, 500]


def test_the_merge_queue_is_shown_in_its_order(daemon, you, latch):
    held = latch()
    tasks = [daemon.run(writes(name), title=name) for name in ("first", "second")]
    daemon.repository.commit({".vincent/project.yaml": f"check: '{held.hold}'"})
    for task in tasks:
        daemon.act(task["id"], "merge")
    you.open("board")
    expect(you.page.locator(".merge-queue .chip")).to_have_text(["1. first", "2. second"])
    held.open()
    you.does_not_see("Merging into")


def test_a_draft_survives_a_reload_and_a_refusal_and_then_runs_to_its_merge(daemon, anywhere):
    you = anywhere
    scripted.install(daemon)
    you.open("new").click("Add a project")
    you.fill("Path", str(daemon.repository.path)).click("Add")
    you.fill("What should be done?", "touch made\nAnd no more.").fill("Check", "test -e made")
    you.field("When it is done").select_option("Merge it")
    you.page.get_by_text("More options").click()
    you.expects_refusal("400|409")
    you.fill("Base branch", "nowhere").page.reload()
    you.click("Start the task").sees("nowhere", "[role=alert]")
    expect(you.field("What should be done?")).to_have_value("touch made\nAnd no more.")

    you.fill("Base branch", "").click("Start the task").sees("Merged")
    assert "made" in main_files(daemon)
    assert daemon.task(1)["description"] == "And no more."
    expect(you.open("new").field("What should be done?")).to_have_value("")


def test_an_issue_fills_in_the_task(site, visit):
    with GitHub() as forge:
        forge.connect(site)
        forge.add_issue("Crash on save", body="It crashes.")
        forge.add_issue("Another one")
        site.add_workflow("look", gate())
        site.start()
        you = visit().open(f"new?project={site.project_id}&workflow=look")
        you.click("Start from an issue").fill("Find an issue", "crash").does_not_see("Another one")
        you.click(re.compile("^Crash on save")).sees("Issue #1")
        expect(you.field("What should be done?")).to_have_value(re.compile("^#1 Crash on save\n\nIt crashes"))
        you.click("Start the task").sees("Output", ".tabs")
        assert site.task(1)["github_issue"]["number"] == 1


def test_a_workflow_s_fields_are_a_form(daemon, you):
    fields = [{"name": "size", "type": "enum", "values": ["small", "large"], "required": True}]
    daemon.add_workflow("sized", command("say", "echo {{ task.fields.size }}"), fields=fields)
    you.open(f"new?project={daemon.project_id}&workflow=sized").field("size").select_option("large")
    you.fill("What should be done?", "Measure").sees("vincent/<id>-measure").click("Start the task").sees(
        "No changes"
    )
    assert daemon.task(1)["fields"] == {"size": "large"}
