"""`web`, which signs a browser in, and `notify test`."""

from __future__ import annotations

import os
import sys
import webbrowser
from contextlib import suppress

from vincent.cli.performing import call_and_print
from vincent.client import lookup
from vincent.client.launching import ensure_daemon
from vincent.client.table import Values
from vincent.client.views.lines import BOLD, Span
from vincent.model.errors import VincentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.cli.console import Console
    from vincent.client.api import Client
    from vincent.model.replies.web import CodeReply, NotifyTest


def open_page(client: Client, console: Console, values: Values) -> int:
    ensure_daemon(client)
    with suppress(VincentError):  # So that the page's first form has the repository around you.
        lookup.project(client, None, register=True)
    reply: CodeReply = client.post("/web/codes")
    note = f"The link works once, for five minutes. On another device you can type its code: {reply['code']}"
    console.answer(reply, [[Span(reply["url"], BOLD)]])
    if not console.as_json:
        if "local_url" in reply:
            console.note(f"On this machine: {reply['local_url']}")
        console.note(note)
        if not values["no_open"] and _has_a_desktop():
            webbrowser.open(reply.get("local_url", reply["url"]))
    return 0


def test_notifications(client: Client, console: Console, values: Values) -> int:
    ensure_daemon(client)
    reply: NotifyTest = call_and_print("notify test", client, console, values)
    return 0 if all(it["ok"] for it in reply["results"]) else 1


def _has_a_desktop() -> bool:
    """Without one, Python would open a text browser in this terminal, and the page needs JavaScript."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
