"""Signing in and out, and a daemon that comes and goes."""

from playwright.sync_api import expect

from tests.support.steps import gate


def test_a_revoked_browser_is_signed_out_and_comes_back_by_a_typed_code_with_its_draft(daemon, you):
    assert you.page.url.endswith("/#/")
    assert you.context.cookies() == []
    daemon.run(gate())
    you.open("tasks/1").fill("Message to the agent", "Half a thought")
    you.expects_refusal("401|ERR_INCOMPLETE_CHUNKED_ENCODING")

    assert daemon.cli("web", "revoke", "--all").returncode == 0
    you.sees("Sign in to vincent").fill("Code", "0000-0000").click("Sign in").sees("That code is wrong")
    expect(you.field("Code")).to_have_value("0000-0000")
    you.fill("Code", daemon.post("/web/codes")["code"].lower()).click("Sign in")
    expect(you.field("Message to the agent")).to_have_value("Half a thought")


def test_the_page_says_that_it_is_cut_off_keeps_what_is_typed_and_catches_up(daemon, you):
    daemon.run(gate(), title="First")
    you.sees("First").click("Reject").fill("Comment", "Not like this")
    you.expects_refusal("ERR_")
    daemon.kill()
    you.sees("Cut off from the daemon").click("Reject").sees("The daemon cannot be reached")

    daemon.start()
    daemon.run(gate(), title="Second")
    you.sees("Second").does_not_see("Cut off").click("Reject")
    assert daemon.wait(1, "blocked")["steps"][0]["result_summary"].endswith("Not like this")
    expect(you.page).to_have_title("(2) Inbox · vincent")


def test_a_hidden_tab_closes_its_stream_and_catches_up_when_it_is_shown(daemon, you):
    def set_hidden(hidden):
        define = "Object.defineProperty(document, 'hidden', { value, configurable: true })"
        you.page.evaluate(
            f"value => {{ {define}; document.dispatchEvent(new Event('visibilitychange')) }}", hidden
        )

    daemon.run(gate(), title="While shown")
    you.sees("While shown")
    with you.page.expect_event("requestfailed", lambda it: it.url.endswith("/v1/events")):
        set_hidden(True)
    daemon.run(gate(), title="While hidden")
    set_hidden(False)
    you.sees("While hidden").does_not_see("Cut off")


def test_an_address_survives_a_reload_and_back_works(daemon, you):
    daemon.run(gate(), title="Somewhere")
    you.sees("Somewhere").press("1").sees("Needs you").click("Somewhere", "link").click("Details", "link")
    you.page.reload()
    you.sees("What it was asked")
    you.page.go_back()
    you.page.go_back()
    expect(you.page).to_have_title("(1) Tasks · vincent")
    you.sees("Needs you").press("j", "C").sees("No checkpoints").press("l").sees("session.start")
    you.press("5").sees("No trigger yet")
    you.open("no/such/place").sees("There is no such screen")
    you.expects_refusal("404")
    you.open("tasks/99").sees("Task 99 not found")
