"""A task's conversation and actions."""

import re

from playwright.sync_api import expect

from tests.support import claude, scripted
from tests.support.landing import worktree
from tests.support.steps import agent, command, gate, lane, step

HOSTILE = "<img src=x onerror=alert(1)><b>bold"


def test_hostile_text_stays_text_everywhere(daemon, you):
    said = f"{HOSTILE} [click](javascript:alert(1)) ![pixel](https://example.invalid/p.png) **strong**"
    message = {"type": "assistant", "message": {"content": [{"type": "text", "text": said}]}}
    claude.install(daemon, claude.HEAR, claude.say(claude.init(), message, claude.result()))
    task = daemon.run(agent("work", "Go"), command("print", f"echo '{HOSTILE}'"), title=HOSTILE)
    (worktree(task) / HOSTILE).write_text(f"{HOSTILE}\nevil\u202etext\n")
    daemon.post("/tasks/1/findings", title=HOSTILE, location={"path": HOSTILE})
    daemon.post("/tasks/1/refresh")
    files = f"repository/files?project=1&task=1&path={HOSTILE}"
    for screen, within in [
        ("", ".need"),
        ("board", ".task-row"),
        (files, ".code"),
        ("tasks/1/review", ".finding"),
    ]:
        you.open(screen).sees(HOSTILE, within)
        assert you.page.locator("main img, main script").count() == 0
    you.sees("evil\u2039U+202E\u203atext").open("tasks/1").sees(HOSTILE, ".output").sees(HOSTILE, ".message")
    expect(you.page.locator(".message strong")).to_have_text("strong")
    expect(you.page.locator(".message a")).to_have_attribute("href", "https://example.invalid/p.png")
    assert you.page.locator("main img").count() == 0


def test_output_is_followed_live_in_colour_and_searched_where_it_is_not_drawn(daemon, you, latch):
    held = latch()
    script = rf"echo first needle; seq 30000; printf '\033[31mred\033[0m\n'; {held.hold}; echo last"
    daemon.create(command("print", script))
    you.open("tasks/1")
    expect(you.page.locator(".ansi-red")).to_have_text("red")
    held.open()
    you.sees(re.compile("^last$")).press("/").fill("Find in the output", "t NEEDLE").sees("1 of 2").press(
        "Enter"
    )
    expect(you.page.locator(".output:not(.command) .found")).to_be_in_viewport()
    assert you.page.locator("*").count() < 5000
    you.click("Go to the end").sees(re.compile("^last$"))


def test_tool_calls_are_folded_and_an_edit_is_a_diff(daemon, you):
    def call(name, **arguments):
        return {
            "type": "assistant",
            "message": {"content": [{"type": "tool_use", "id": name, "name": name, "input": arguments}]},
        }

    result = {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": "Bash", "content": "3 passed"}]},
    }
    edit = call("Edit", file_path="a.py", old_string="x = 1", new_string="x = 2")
    claude.install(
        daemon,
        claude.HEAR,
        claude.say(claude.init(), edit, call("Bash", command="pytest"), result, claude.result()),
    )
    daemon.run(agent("work", "Go"))
    you.open("tasks/1").sees("pytest").does_not_see("3 passed").click(re.compile("^Bash")).sees("3 passed")
    expect(you.page.locator(".edit .changed")).to_have_text(["1", "2"])


def test_the_box_revises_with_an_attachment_and_an_attempt_is_undone_and_forked(daemon, anywhere):
    you = anywhere
    scripted.install(daemon)
    task = daemon.run(agent("work", "echo one >first"))
    you.open("tasks/1").fill("Message to the agent", "Look at the log")
    you.page.locator("input[type=file]").set_input_files(
        {"name": "log.txt", "mimeType": "text/plain", "buffer": b"x"}
    )
    you.sees("log.txt").click("Send")
    daemon.until(1, lambda it: len(it["steps"]) > 1 and it["state"] in ("done", "blocked"))
    assert "Look at the log" in scripted.prompts(daemon)[1]
    assert "log.txt" in scripted.prompts(daemon)[1]
    expect(you.field("Message to the agent")).to_have_value("")

    you.open("tasks/1/attempt?run=1").sees("first", ".file-head").click("Undo an attempt").click("Undo")
    you.sees("is back at checkpoint")
    assert not (worktree(task) / "first").exists()
    you.click("Actions").click(re.compile("^Fork")).fill("Title", "Again").click("Fork").sees("Again", "h1")
    assert daemon.task(2)["forked_from"]["run_id"] == 1


def test_the_graph_follows_steps_and_lanes(daemon, you):
    lanes = [lane("left", gate()), lane("right", command("work", "true"))]
    daemon.create(step("fan_out", "split", lanes=lanes), command("after", "true"))
    you.open("tasks/1").sees("one of its lanes, needs you")
    expect(you.page.locator(".steps .ahead")).to_contain_text("after")
    you.click(re.compile("left Awaiting gate"), "link").sees("Lane left of #1").click("Approve")
    you.click("Lane left of #1", "link").sees("No changes")
    expect(you.page.locator(".steps .ahead")).to_have_count(0)
