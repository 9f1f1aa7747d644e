"""The triggers, each with its next times and its firings."""

import time
from functools import partial

from vincent.client.views import triggers
from vincent.client.views.lines import BAD, BOLD, Line, Span, paragraph
from vincent.model.replies.triggers import TriggerDetail, TriggerReply
from vincent.tui.background import Fetched
from vincent.tui.bindings import Binding, hint
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped
from vincent.tui.performing import Performer, Target
from vincent.tui.screens.listing import ListingScreen
from vincent.tui.services import Services

_STALE_AFTER = 10  # Seconds. No event tells of a poll that found nothing.


class Triggers(ListingScreen):
    def __init__(self, services: Services, performer: Performer) -> None:
        super().__init__(services, performer)
        self._listing: Fetched[list[TriggerReply]] = Fetched(services.background)
        self._detail: Fetched[TriggerDetail] = Fetched(services.background)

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
                self._focus_binding("the firings"),
            ]
        return [*found, *self._moves()]

    def draw(self, canvas: Canvas, title: Line) -> None:
        version = (self._daemon.triggers, self._daemon.revision, time.monotonic() // _STALE_AFTER)
        self._listing.want(version, partial(self._client.get, "/triggers"))
        if not (self._listing.value and (trigger := self._trigger())):
            none = [[Span("No triggers yet.", BOLD)], [], hint("a", " has tasks made on a schedule")]
            said = paragraph(self._listing.error, BAD) if self._listing.value is None else none
            canvas.box(title).put_centred(said)
            return
        rest = self._draw_table(canvas, title, triggers.listing(self._listing.value, canvas.width - 5))
        self._detail.want((version, trigger["id"]), partial(self._client.get, f"/triggers/{trigger['id']}"))
        if not (detail := self._detail.value) or detail["id"] != trigger["id"]:
            rest.box([], focused=self._reading)
            return
        name, *lines = triggers.detail(detail, rest.width - 4)
        self._draw_details(rest, trigger["id"], name, all_wrapped(lines, rest.width - 4))

    def _trigger(self) -> TriggerReply | None:
        return self._selection.among(self._listing.value or [])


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
