"""Answering from the inbox."""

from playwright.sync_api import expect

from tests.support import claude
from tests.support.browser import PHONE
from tests.support.steps import agent, command, gate


def test_a_question_and_a_permission_are_answered_from_a_phone(daemon, visit):
    asked = claude.question("Which colours?", "Red", "Green", "Blue", several=True)
    allowed = claude.request("Bash", command="rm -rf build") | {"request_id": "r2"}
    turns = (claude.say(claude.init(), asked), claude.say(allowed), claude.say(claude.result()))
    claude.install(daemon, *(f"{claude.HEAR}; {it}" for it in turns))
    daemon.run(agent("work", "Paint"))
    you = visit(**PHONE)

    you.click("Answer").sees("Choose or write an answer").click("Red").click("Blue")
    you.fill("Or your own words", "and teal")
    you.page.reload()
    you.click("Answer").sees("rm -rf build").fill("Or tell it what to do instead", "Use make clean")
    expect(you.control("Allow")).to_be_disabled()
    you.click("Deny")
    daemon.wait(1, "done")
    answer, denial = (it["response"]["response"] for it in claude.heard(daemon)[1:])
    assert answer["updatedInput"]["answers"] == {"Which colours?": "Red, Blue, and teal"}
    assert denial["behavior"] == "deny"
    assert "Use make clean" in denial["message"]


def test_a_key_pressed_twice_approves_one_gate_of_one_task(daemon, you):
    daemon.run(gate("one"), gate("two"), title="First")
    daemon.run(gate(), title="Second")
    you.sees("Second").press("j")
    press = "document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'a', bubbles: true }))"
    you.page.evaluate(f"() => {{ {press}; {press} }}")
    you.sees("gate two")
    assert daemon.wait(1)["step_name"] == "two"
    assert daemon.task(2)["state"] == "awaiting_gate"


def test_typing_that_loses_its_field_runs_no_command_and_its_words_are_shown(daemon, you):
    turns = (claude.say(claude.init(), claude.question("Which colour?", "Red")), claude.say(claude.result()))
    claude.install(daemon, *(f"{claude.HEAR}; {it}" for it in turns))
    daemon.run(agent("work", "Paint"), gate("one"), gate("two"))
    you.field("Or your own words").press_sequentially("teal, I think")
    daemon.act(1, "answer", answers={"Which colour?": "Red"})
    you.sees("It held: teal, I think").sees("gate one").press("a", "s", "Escape", "x")
    you.fill("Comment", "Still the first").click("Reject").sees("is rejected")
    assert daemon.task(1)["step_name"] == "one"


def test_a_failure_is_told_even_if_its_dialog_has_closed(daemon, you):
    daemon.run(gate())
    held = []
    you.page.route("**/reject", lambda route: held.append(route))
    you.expects_refusal("409")
    with you.page.expect_request("**/reject"):
        you.click("Reject").fill("Comment", "No").click("Reject")
    expect(you.field("Comment")).not_to_be_editable()
    you.press("Escape").settles()
    daemon.after(daemon.task(1), "approve")
    held[0].continue_()
    you.sees("is done", ".toast.bad")


def test_a_block_that_needs_another_agent_offers_a_retry_with_that_choice(daemon, you):
    daemon.script_agent("true")
    daemon.run(agent("work", "Go"), restricted=True)
    you.sees("Choose one that can").click("Retry, with options")
    expect(you.page.get_by_role("combobox", name="Agent")).to_be_visible()
    assert daemon.get("/inbox")["items"][0]["command"] == "vincent task retry 1 --agent NAME"
    you.press("Escape").click("A task", "link").sees("Output", ".tabs").press("f").sees("What should change?")
    you.click("Revise").sees("Say what should change.", "dialog")


def test_a_block_shows_its_cause_and_is_mended_by_editing_its_step(daemon, anywhere):
    daemon.run(command("build", "exit 3"))
    anywhere.sees("exited with status 3").click("A task", "link").sees("Output", ".tabs").press("E")
    expect(anywhere.field("Command")).to_have_value("exit 3")
    anywhere.fill("Command", "touch made").click("Edit the step and retry").sees("Unchecked")
    assert daemon.wait(1)["outcome"] == "unmerged"
