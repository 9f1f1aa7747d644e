"""Chromium, through Playwright, as a person at the page."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE

DESK = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
# This replaces Playwright's own list, so it repeats those that use the network or delay a page.
# With the omnibox's two, each new window would load a page of its own.
_FEATURES_OFF = (
    "AimEnabled,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,"
    "PaintHolding,PreconnectToSearch,DestroyProfileOnBrowserClose,WebUIOmniboxPopup,WebUIOmniboxAimPopup"
)
_QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    f"--disable-features={_FEATURES_OFF}",
)

expect.set_options(timeout=PATIENCE * 1000)


class NoBrowserError(Exception):
    pass


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome")
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            raise NoBrowserError("there is no Chromium on PATH, and Playwright has none of its own")
        browser = playwright.chromium.launch(
            executable_path=path, args=_QUIET, env={"PATH": os.environ["PATH"]}
        )
        yield browser
        browser.close()


class Visitor:
    """A browser profile with one tab. It notes each error that is logged, and any request to another host."""

    def __init__(self, browser, origin, **device):
        self.origin = origin
        self.context = browser.new_context(
            **{"locale": "en-US", "reduced_motion": "reduce", **DESK, **device}
        )
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = self.context.new_page()
        self.errors, self._expected = [], []
        self.page.on(
            "console", lambda it: it.type == "error" and self.errors.append(f"{it.text} {it.location['url']}")
        )
        self.page.on("pageerror", lambda it: self.errors.append(it.stack))
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(self.origin):
            self.errors.append(f"a request to {request.url}")

    def close(self):
        self.context.close()
        assert [it for it in self.errors if not any(re.search(known, it) for known in self._expected)] == []

    def expects_refusal(self, pattern):
        """Chromium logs each request that fails. The pattern matches its status or its cause."""
        self._expected.append(f"^Failed to load resource.*(?:{pattern})")

    def sign_in(self, url):
        self.page.goto(url)
        expect(self.page.get_by_role("navigation", name="Screens")).to_be_visible()
        return self

    def open(self, screen):
        self.page.evaluate("it => { location.hash = it }", f"#/{screen}")
        return self

    def _within(self):
        return self.page.locator("dialog[open], #app:not(:has(dialog[open]))").last

    def control(self, name, role="button"):
        """The last control of that name, in the dialog if one is open."""
        return self._within().get_by_role(role, name=name, exact=isinstance(name, str)).last

    def click(self, name, role="button"):
        self.control(name, role).click()
        return self

    def field(self, label):
        return (
            self._within().get_by_label(label, exact=True).and_(self.page.locator("input, select, textarea"))
        )

    def fill(self, label, text):
        self.field(label).fill(text)
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def sees(self, text, within="#app"):
        expect(self.page.locator(within).get_by_text(text).filter(visible=True).first).to_be_visible()
        return self

    def does_not_see(self, text, within="#app"):
        expect(self.page.locator(within).get_by_text(text).filter(visible=True)).to_have_count(0)
        return self

    def settles(self):
        """Waits until no dialog is open and nothing is loading."""
        expect(self.page.locator("dialog, .loading")).to_have_count(0)
        return self

    def overflows(self):
        """The elements that reach past the screen's edge, and that nothing scrolls or cuts."""
        return self.page.evaluate("""() => {
            const holders = '.tabs, .table, .meta, .cut, .merge-queue, .task-next, svg';
            const isHeld = (it) => it.parentElement.closest(holders);
            return [...document.querySelectorAll('#app *')]
                .filter((it) => it.getBoundingClientRect().right > innerWidth + 1 && !isHeld(it))
                .map((it) => it.outerHTML.slice(0, 120));
        }""")


def visit(browser, daemon, **device):
    """A visitor who is signed in to the daemon."""
    return Visitor(browser, f"http://127.0.0.1:{daemon.port}", **device).sign_in(
        daemon.post("/web/codes")["url"]
    )
