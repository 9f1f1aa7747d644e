"""Every screen fits, logs no error and suits a screen reader: with the demo's data, and with none."""

import re
import subprocess
import sys
from contextlib import closing

from tests.support.browser import PHONE, Visitor
from tests.support.daemon import ROOT
from tests.web.faults import faults

WITHOUT_DATA = {
    "": "Welcome to vincent",
    "board": "No tasks here",
    "new": "No project yet",
    "repository": "No project yet",
    "usage": "Nothing has run",
    "workflows": "adhoc",
    "triggers": "No trigger yet",
    "triggers/new": "No project yet",
    "settings": "No project yet",
    "settings/agents": "No agent is installed",
}
IN_THE_DEMO = {
    "": "What should separate the columns?",
    "board": "Speed up the monthly report",
    "new": "The project's, unless you give another.",
    "tasks/2": "An unknown code takes nothing off.",
    "tasks/2/review": "Test changed",
    "tasks/3/receipt": "Tests changed",
    "tasks/10/receipt": "How the lanes compare",
    "tasks/2/checkpoints": "After attempt",
    "tasks/2/journal": "session.start",
    "tasks/2/details": "What it was asked",
    "repository": "Round tax to the nearest cent",
    "repository/files?path=tally/money.py&blame=1": "def percent_of",
    "repository/branches": "Checked out",
    "usage": "By agent",
    "workflows?name=fan-out": "lane docs",
    "triggers": "nightly",
    "triggers/1": "It has not fired yet.",
    "triggers/1/edit": "Cron expression",
    "settings/doctor": "Storage",
    "settings/devices": "This browser",
}


def faults_by_screen(you, screens):
    found = {}
    for screen, text in screens.items():
        you.open(screen).sees(text).settles()
        found[screen] = faults(you)
    return {screen: it for screen, it in found.items() if it}


def test_each_screen_says_what_to_do_when_there_is_nothing(daemon, visit):
    you = visit(**PHONE)
    assert faults_by_screen(you, WITHOUT_DATA) == {}
    you.page.evaluate("document.querySelector('main').append(new Image(900, 20))")
    assert [it[0] for it in faults(you) if isinstance(it, list)] == ["image-alt"]  # The check can fail.


def test_the_demo_opens_the_built_file_s_page_on_a_lively_project(built, browser):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, ROOT / "scripts/demo.py", "--web"], env=built.env, **streams
    ) as demo:
        try:
            link = next(filter(None, (re.match(r"(http://\S+)/#code=\S+", line) for line in demo.stdout)))
            with closing(Visitor(browser, link[1])) as you:
                assert faults_by_screen(you.sign_in(link[0]), IN_THE_DEMO) == {}
                you.open("tasks/2").click("Merge").sees("Must pass")
                assert faults(you) == []
                you.click("Not now").page.emulate_media(color_scheme="dark")
                you.page.set_viewport_size(PHONE["viewport"])
                assert faults_by_screen(you, IN_THE_DEMO) == {}
        finally:
            demo.communicate("\n")
    assert demo.returncode == 0
