"""A reply that arrives late undoes nothing that has happened since it was asked for."""

from playwright.sync_api import expect

from tests.support.landing import worktree
from tests.support.steps import command
from tests.support.waiting import eventually


class HeldReads:
    """The daemon answers the page's reads at once, but the page gets each reply only when it is let go."""

    def __init__(self, you, pattern):
        self._you, self._held = you, []
        you.page.route(pattern, lambda route: self._held.append((route, route.fetch())))

    def wait(self):
        eventually(lambda: self._you.page.evaluate("true") and self._held)

    def let_go(self):
        """Delivers the oldest reply."""
        route, reply = self._held.pop(0)
        route.fulfill(response=reply)


def tick(you, name, label):
    return you.page.locator(".is-head").filter(has_text=name).get_by_label(label)


def refocus(you):
    you.page.evaluate("dispatchEvent(new Event('focus'))")


def test_a_tick_stays_when_a_reply_from_before_it_arrives(daemon, you):
    daemon.run(command("work", "echo a >a.txt"))
    screens = [
        ("tasks/1/review", "**/change?*", "Viewed"),
        ("repository/changes?project=1&task=1", "**/git/worktree?*", "Staged"),
    ]
    for screen, read, label in screens:
        you.open(screen).sees(label)
        reads = HeldReads(you, read)
        refocus(you)
        reads.wait()
        tick(you, "a.txt", label).check()
        reads.let_go()
        reads.wait()  # The page has dealt with the first reply.
        assert tick(you, "a.txt", label).is_checked()
    expect(you.control("Commit")).to_be_disabled()


def test_a_finding_is_not_placed_in_new_files_by_a_reply_about_the_old_ones(daemon, you):
    task = daemon.run(command("work", "seq 3 | sed 's/^/line /' >file"))
    daemon.post("/tasks/1/findings", title="Here", location={"path": "file", "start_line": 2})
    you.open("tasks/1/review").sees("Here")
    reads = HeldReads(you, "**/findings")
    daemon.post("/tasks/1/findings", title="Whole", location={"path": "file"})
    reads.wait()
    (worktree(task) / "file").write_text("new\nline 1\nline 2\nline 3\n")
    refocus(you)
    you.click("Show the new changes")
    reads.let_go()
    reads.wait()
    reads.let_go()
    you.sees("file:3")
    rows = you.page.locator(".line .code, .finding .markdown")
    assert rows.all_inner_texts() == ["Whole", "new", "line 1", "line 2", "Here", "line 3"]


def test_a_click_for_the_start_of_the_output_goes_before_a_poll(daemon, you, latch):
    daemon.create(command("print", f"echo first; seq 9000; {latch().hold}"))
    you.open("tasks/1").sees("8999").page.reload()
    you.sees("8999")
    polls = HeldReads(you, lambda url: "/transcript?offset=" in url and "offset=0" not in url)
    polls.wait()
    you.press("g").click("From the start").sees("first", ".output")
