"""The review screen."""

import base64
import re

from playwright.sync_api import expect

from tests.support import proving, scripted
from tests.support.landing import main_files, worktree
from tests.support.steps import agent, command, gate, step

NUMBERS = "".join(f"line {number}\n" for number in range(1, 101))
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def head(you, name):
    return you.page.locator(".is-head").filter(has_text=name)


def findings(daemon):
    return daemon.get("/tasks/1/findings")["findings"]


def test_a_change_goes_through_comments_a_revision_and_a_second_look_to_its_merge(daemon, anywhere):
    you = anywhere
    daemon.script_agent(
        'cat >>"$HOME/heard"; if [ -e a.txt ]; then echo fixed >>a.txt; else seq 5 >a.txt; echo b >b.txt; fi'
    )
    daemon.run(agent("work", "Go", check="true"))
    you.open("tasks/1/review").click("Comment on line 2")
    you.control("Comment on line 4").click(modifiers=["Shift"])
    you.fill("Comment", "Too many\nCount to two.").click("Block")
    you.page.reload()
    you.sees("Comment on lines 2 to 4").click("Add comment").sees("Revise with 1 finding")
    for name in ("a.txt", "b.txt"):
        with you.page.expect_response("**/viewed"):
            head(you, name).get_by_label("Viewed").check()
    you.click("Comment on this file").fill("Comment", "Never added by hand")
    you.click("Revise with 1 finding").fill("What should change?", "See my comments").sees(
        "Never added by hand", "dialog"
    )
    you.click("Revise").click("Show the new changes")

    first, second = findings(daemon)
    assert first["location"] == {"path": "a.txt", "side": "head", "start_line": 2, "end_line": 4}
    assert first["severity"] == "block"
    assert second["location"]["path"] == "b.txt"
    for words in ("Too many", "Count to two.", "Never added by hand", "See my comments"):
        assert words in (daemon.home / "heard").read_text()
    expect(head(you, "a.txt")).to_contain_text("Changed since you viewed it")
    expect(head(you, "b.txt").get_by_label("Viewed")).to_be_checked()

    you.field("Which changes").select_option("Since my last review")
    expect(you.page.locator(".line.added .code")).to_have_text(["fixed"])
    you.page.locator(".finding").filter(has_text="Too many").get_by_role("button", name="Resolve").click()
    you.click("Resolve").sees("Reopen").settles().click("Merge").sees("Must pass").click("Merge").sees(
        "Merged"
    )
    assert daemon.repository.git("show", "main:a.txt").endswith("5\nfixed")


def test_neither_a_merge_nor_an_approval_takes_files_that_were_not_on_the_screen(daemon, you):
    task = daemon.run(command("work", "echo seen >file", check="true"), gate())
    you.open("tasks/1/review").sees("seen")
    (worktree(task) / "file").write_text("seen\nslipped in\n")
    you.expects_refusal("409")
    you.click("Approve").sees("The files have changed since you looked").does_not_see("slipped in")
    assert daemon.task(1)["state"] == "awaiting_gate"

    daemon.after(task, "approve")
    you.click("Dismiss").click("Merge").sees("Review the new changes first")
    expect(you.control("Merge")).to_be_disabled()
    you.click("Not now").click("Show the new changes").sees("slipped in").click("Merge").sees("Must pass")
    (worktree(task) / "later").write_text("x\n")
    you.click("Merge").sees("so nothing was done")
    assert main_files(daemon) == ["README"]


def test_a_live_update_moves_nothing_and_a_comment_keeps_to_the_line_that_was_shown(daemon, you):
    scripted.install(daemon)
    task = daemon.run(agent("work", "seq 200 >file"))
    you.open("tasks/1/review").sees("Viewed").press("/").fill("Find in the diff", "150").sees("1 of 1")
    you.click("Comment on line 150").page.keyboard.type("Half ")
    place = you.field("Comment").bounding_box()

    daemon.post("/tasks/1/findings", title="From the phone", location={"path": "file", "start_line": 1})
    daemon.after(task, "follow_up", run="{ echo a; echo b; seq 200; } >file")
    you.sees("Revise with 1 finding").sees("The files have changed")
    assert you.field("Comment").bounding_box() == place
    you.page.keyboard.type("and half")
    you.press("Control+Enter").sees("Revise with 2 findings")
    assert findings(daemon)[1]["title"] == "Half and half"
    assert findings(daemon)[1]["location"]["start_line"] == 152


def test_a_comment_takes_typing_after_a_scroll_far_away_from_it(daemon, you):
    daemon.run(command("work", "seq 1000 | sed 's/^/line /' >file"), gate())
    you.open("tasks/1/review").click("Comment on line 2").field("Comment").press_sequentially("Why")
    you.page.locator(".long-list:has(.composer)").evaluate("it => { it.scrollTop = it.scrollHeight }")
    you.sees("line 1000").page.keyboard.type(" as is?")
    expect(you.field("Comment")).to_be_in_viewport()
    you.click("Add comment").sees("Revise with 1 finding")
    assert [it["title"] for it in findings(daemon)] == ["Why as is?"]
    assert daemon.task(1)["state"] == "awaiting_gate"


def test_a_retry_from_the_inbox_lands_only_what_was_reviewed(daemon, you):
    task = daemon.run(command("work", "echo seen >file"), step("merge", "land", check="test -e ready"))
    you.open("tasks/1/review").sees("seen").open("").sees("Blocked")
    (worktree(task) / "ready").write_text("unseen\n")
    you.expects_refusal("409")
    you.click("Retry").sees("The files have changed since you looked")
    assert main_files(daemon) == ["README"]


def test_a_merge_waits_for_its_preview(daemon, you):
    daemon.run(command("work", "echo new >file"))
    you.page.route("**/tasks/1/merge", lambda route: route.abort(), times=1)
    you.expects_refusal("ERR_FAILED")
    expect(you.click("Merge").sees("This cannot be shown").control("Merge")).to_be_disabled()
    expect(you.click("Try again").sees("would land unchecked").control("Merge")).to_be_enabled()


def test_changed_tests_come_first_and_untested_hunks_are_marked(daemon, you):
    daemon.repository.commit(proving.FILES | {"tests/test_spare.sh": "true\n"})
    change = f"{proving.FIX}; {proving.NEW_TEST}; {proving.REFACTOR}; rm tests/test_spare.sh; echo x >a.md"
    proving.proved(daemon, change, hunks=True)
    you.open("tasks/1/review").sees("The checks still pass without this hunk")
    expect(you.page.locator(".is-head").first).to_contain_text(re.compile("test_spare.sh.*Test removed"))
    expect(you.page.locator(".untested .code")).to_have_text(["twice() { echo $(($1 + $1)); }"])
    expect(you.page.locator(".added .changed").first).to_have_text("+")


def test_every_kind_of_change_is_shown_with_more_context_on_demand(daemon, you):
    daemon.repository.commit({"long.txt": NUMBERS, "old-name": "stays the same\n", "run.sh": "true\n"})
    task = daemon.run(
        command("work", "mv old-name new-name; chmod +x run.sh; ln -s README link; echo needle >uv.lock")
    )
    (worktree(task) / "long.txt").write_text(NUMBERS.replace("line 50\n", "line fifty\n"))
    (worktree(task) / "dot.png").write_bytes(base64.b64decode(PIXEL))
    you.page.set_viewport_size({"width": 1440, "height": 3000})
    you.open("tasks/1/review").sees("It has moved").sees("is now an executable file").sees(
        "It is a symbolic link"
    )
    expect(you.page.get_by_alt_text("After: dot.png")).to_have_js_property("naturalWidth", 1)

    you.does_not_see("line 27").click("Show the 20 lines before").sees("line 27").does_not_see("line 26")
    you.click("The rest of the file").sees("line 100").click("Side by side")
    expect(you.page.locator(".is-line:has(.removed):has(.added) .code")).to_have_text(
        ["line 50", "line fifty"]
    )
    you.does_not_see("needle").click("Find in the diff").fill("Find in the diff", "NEEDLE").sees(
        "needle", ".diff"
    )


def test_a_large_diff_keeps_the_document_small_and_is_searched_whole(daemon, you):
    daemon.run(command("work", "seq 30000 >big; for n in $(seq 300); do echo $n >small$n; done"))
    you.open("tasks/1/review").sees("301 files").press("/").fill("Find in the diff", "29999").sees("1 of 1")
    expect(you.page.locator(".found")).to_be_in_viewport()
    assert you.page.locator("*").count() < 5000
    you.press("Escape", "Escape", "]", "j", "+").sees("Comment on line 1")


def test_what_was_last_reviewed_holds_across_screens_and_starts_the_next_review(daemon, you):
    daemon.script_agent("echo line >>file")
    task = daemon.run(agent("work", "Go"), gate())
    you.open("tasks/1/review").sees("Viewed").open("tasks/1").page.reload()
    (worktree(task) / "unseen").write_text("slipped in\n")
    you.expects_refusal("409")
    you.click("Approve").sees("The files have changed since you looked")
    you.fill("Message to the agent", "More").click("Send").sees("The agent gets your request")
    daemon.wait(1)
    you.open("tasks/1/review?since=true").sees("slipped in")


def test_a_comment_is_edited_and_deleted_and_a_second_tab_leaves_its_draft_alone(daemon, you):
    daemon.run(command("work", "seq 3 >file"))
    you.open("tasks/1/review").click("Comment on line 1").fill("Comment", "Tpyo").click("Add comment")
    you.click("Edit").fill("Comment", "Typo")
    other = you.context.new_page()
    other.goto(you.page.url)
    other.get_by_role("button", name="Discard").click()
    you.page.reload()
    you.click("Add comment").sees("Typo", ".finding").does_not_see("Tpyo")
    assert [it["status"] for it in findings(daemon)] == ["resolved", "open"]
    you.click("Delete").does_not_see("Typo")
