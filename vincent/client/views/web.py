"""The page's sessions, and a test of the notifications."""

from __future__ import annotations

from vincent.client.views.figures import counted, local_time
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.web import NotifyTest, Revoked, SessionList


def sessions(reply: SessionList, cells: int) -> list[Line]:
    if not reply["sessions"]:
        return [[Span("No browser is signed in. Sign one in with: vincent web", DIM)]]
    rows = [
        (Span(it["id"], BOLD), it["name"], local_time(it["created_at"]), local_time(it["used_at"]))
        for it in reply["sessions"]
    ]
    return table(("ID", "DEVICE", "SIGNED IN", "LAST USED"), rows, cells, "DEVICE")


def revoked(reply: Revoked, cells: int) -> list[Line]:
    return [[Span(f"Signed out {counted(len(reply['revoked']), 'browser')}.")]]


def tested(reply: NotifyTest, cells: int) -> list[Line]:
    lines = [
        [Span(f"{it['channel']}: ", BOLD), Span(it.get("error", "sent"), GOOD if it["ok"] else BAD)]
        for it in reply["results"]
    ]
    if not reply["on"]:
        example = "on: [awaiting_input, awaiting_gate, blocked, done]"
        said = f"No task will notify you until `notify` in config.yaml has states, such as {example}"
        lines.append([Span(said, WARN)])
    return lines
