"""A change goes from the form through comments and a take-over to a merge, by keys alone."""

import pytest

from tests.support import scripted
from tests.support.landing import commit_project_file, main_files, writes
from tests.support.steps import command, step
from tests.tui.emulator import CLEAR, ENTER, ESC, TAB


@pytest.fixture
def daemon(built):
    return scripted.install(built).start()


def test_comments_a_take_over_and_a_merge(daemon, tui, latch):
    held = latch()
    commit_project_file(daemon, check="test ! -e broken")
    screen = tui(daemon, SHELL="/bin/sh").shows("No tasks yet")
    screen.press("n").shows("Check", "Best of").press("seq -f line%g 3 > list", ENTER)
    screen.shows("Needs you 1", r"• done +! ").press(ENTER, "d").shows(r"\+line3")

    screen.press("jj+").shows("list:1").press("First", ENTER).shows("warn list:1 First")
    screen.press("G+").shows("list:3").press("Last", ENTER).shows("warn list:3 Last", "f send all")
    screen.press("f").shows(r"All +\[x\]").press("sed -i s/line3/better/ list", ENTER)
    screen.shows(r"First \(sent\)", r"Last \(sent, outdated\)", "done")
    assert all(it in scripted.prompts(daemon)[1] for it in ("list:1: First", "list:3: Last"))
    screen.press("V").shows("since your review", "-line3", r"\+better", without=r"\+line1")

    screen.press(ESC, "f", held.hold, ENTER)
    held.reached()
    screen.press("w").shows("Task 1 is paused. You are in the worktree").press("touch mine; exit", ENTER)
    screen.shows(r"Give task 1 back\?").press("d").shows("You changed mine", r"• done +! ")
    screen.press("M").shows(r"Merge task 1\?", "a yes: archive", "o yes: land it on the local branch")
    screen.shows(r"\(--fix\)")
    screen.press("a").shows("No tasks yet")
    assert main_files(daemon) == [".vincent/project.yaml", "README", "list", "mine"]


def test_an_archived_task_is_found_by_its_words_and_reopened(daemon, tui):
    daemon.act(
        daemon.run(writes("a"), step("commit", "save"), title="Old one", description="About a walrus")["id"],
        "archive",
    )
    screen = tui(daemon).shows("No tasks yet").press("/walrus", ENTER)
    screen.shows("Archived 1", "Old one .*never merged").offers("O reopen").press("O")
    screen.shows("Needs you 1", r"Old one +• done", without="Archived")


def test_a_question_usage_and_editing(daemon, tui):
    daemon.create(command("later", "true"), title="Before", paused=True)
    screen = tui(daemon).shows("Before").press(":task edit", ENTER).shows("Title +Before")
    screen.press(CLEAR, "After", TAB, "More", "\x13").shows("Task 1 is now: After")
    screen.press("Q", "echo forty-$((1 + 1))", ENTER).shows("│ forty-2", "esc close").press(ESC).shows(
        without="esc close"
    )
    screen.press("U").shows("Usage since", "fake +unpriced")


def test_a_merge_that_its_verdict_has_blocked_can_accept_it(daemon, tui):
    commit_project_file(daemon, check="true", proof={"accept": ["proven"]})
    daemon.run(run={"command": "touch new", "merge": True})
    screen = tui(daemon).shows("not_proven").press("M").shows("accept the verdict blind").press("!")
    screen.shows("merged")
    assert "new" in main_files(daemon)
