"""The triggers, each with its next times and its firings."""

import time
from functools import partial

from vincent.client.api import Client
from vincent.client.views import triggers
from vincent.client.views.lines import BAD, BOLD, Line, Span, paragraph
from vincent.model.replies.triggers import TriggerDetail, TriggerReply
from vincent.tui.background import Background, Fetched
from vincent.tui.bindings import FAR, Binding, hint
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped
from vincent.tui.daemon_state import DaemonState
from vincent.tui.overlays import Overlays
from vincent.tui.pager import Pager
from vincent.tui.performing import Performer, Target
from vincent.tui.screen import Screen
from vincent.tui.screens.listing import draw_listing
from vincent.tui.selection import Selection

_STALE_AFTER = 10  # Seconds. No event tells of a poll that found nothing.


class Triggers(Screen):
    def __init__(
        self,
        client: Client,
        background: Background,
        overlays: Overlays,
        daemon: DaemonState,
        performer: Performer,
    ) -> None:
        self._client, self._daemon, self._performer = client, daemon, performer
        self._listing: Fetched[list[TriggerReply]] = Fetched(background)
        self._detail: Fetched[TriggerDetail] = Fetched(background)
        self._selection, self._pager = Selection(), Pager(overlays)
        self._reading = False
        self._drawn = 0

    def subject(self) -> Target:
        if not (trigger := self._trigger()):
            return Target()
        return Target({"trigger": trigger["id"]}, {"trigger": f"the trigger {trigger['name']}"})

    def bindings(self) -> list[Binding]:
        key_for = self._performer.key_for
        found = [key_for(["a"], "trigger add", Target(), "add")]
        if trigger := self._trigger():
            subject, switch = self.subject(), "pause" if trigger["enabled"] else "resume"
            settings = Target(subject.values | _settings(trigger), subject.names)
            found += [
                key_for(["f"], "trigger fire", subject, "fire"),
                key_for(["p"], f"trigger {switch}", subject, switch),
                key_for(["e"], "trigger set", settings, "edit"),
                key_for(["x"], "trigger rm", subject, "remove"),
                Binding(
                    ["tab", "enter"], "scroll the firings, or the list again", self._switch_focus, "focus"
                ),
            ]
        return [*found, *(self._pager if self._reading else self._selection).bindings()]

    def hide(self) -> None:
        self._reading = False

    def draw(self, canvas: Canvas, title: Line) -> None:
        version = (self._daemon.triggers, self._daemon.revision, time.monotonic() // _STALE_AFTER)
        self._listing.want(version, partial(self._client.get, "/triggers"))
        if not (self._listing.value and (trigger := self._trigger())):
            none = [[Span("No triggers yet.", BOLD)], [], hint("a", " has tasks made on a schedule")]
            said = paragraph(self._listing.error, BAD) if self._listing.value is None else none
            canvas.box(title).put_centred(said)
            return
        table = triggers.listing(self._listing.value, canvas.width - 5)
        rest = draw_listing(canvas, title, [], table, self._selection, focused=not self._reading)
        self._detail.want((version, trigger["id"]), partial(self._client.get, f"/triggers/{trigger['id']}"))
        if not (detail := self._detail.value) or detail["id"] != trigger["id"]:
            rest.box([], focused=self._reading)
            return
        name, *lines = triggers.detail(detail, rest.width - 4)
        self._pager.lines = list(all_wrapped(lines, rest.width - 4))
        if self._drawn != trigger["id"]:
            self._drawn = trigger["id"]
            self._pager.scroll(-FAR)
        self._pager.draw(rest.box(name, focused=self._reading).inset())
        rest.annotate(self._pager.note())

    def _trigger(self) -> TriggerReply | None:
        listed = self._listing.value or []
        self._selection.resize(len(listed))
        return listed[self._selection.index] if listed else None

    def _switch_focus(self) -> None:
        self._reading = not self._reading


def _settings(trigger: TriggerReply) -> dict[str, object]:
    """What the form of `trigger set` starts with."""
    return {
        "name": trigger["name"],
        "cron": trigger["cron"],
        "timezone": trigger["timezone"],
        "every": trigger["every"] and triggers.short_duration(trigger["every"]),
        "label": trigger["issues"] and trigger["issues"]["label"],
        "for_each": trigger["command"],
        "overlap": trigger["overlap"],
        "max_per_day": trigger["max_per_day"],
    }
