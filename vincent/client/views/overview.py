"""The inbox, the merge queue, and usage."""

from __future__ import annotations

from vincent.client.views import figures
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, Line, Span, fitted, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.overview import InboxReply, MergeQueueReply, UsageReply, UsageRow

KINDS = {
    "question": Span("question", WARN),
    "gate": Span("gate", WARN),
    "blocked": Span("blocked", BAD),
    "no_changes": Span("no changes", WARN),
    "ready": Span("ready", GOOD),
}


def inbox(reply: InboxReply, cells: int) -> list[Line]:
    paused = [
        [
            Span(f"The trigger {it['name']} is paused: {it['reason']}. ", WARN),
            Span(f"vincent trigger show {it['id']}", INFO),
        ]
        for it in reply.get("paused_triggers", ())
    ]
    if not (items := reply["items"]):
        return paused or [[Span("Nothing needs you.", DIM)]]
    several = len({it["project_name"] for it in items}) > 1
    digits = max(len(str(it["task_id"])) for it in items)
    indent, room = Span(" " * (digits + 14)), max(cells - digits - 14, 20)
    lines: list[Line] = []
    for it in items:
        kind, title = KINDS[it["kind"]], f"{it['project_name']}: " * several + it["title"]
        if it["kind"] == "ready" and it["command"] != f"vincent task merge {it['task_id']}":
            kind = Span("unmerged", WARN)  # Something else comes before its merge.
        lines += [
            [
                Span(f"{it['task_id']:>{digits}}  ", BOLD),
                Span(f"{kind.text:12}", kind.style),
                Span(fitted(title, room), BOLD),
            ],
            [indent, Span(fitted(it["summary"], room))],
            [indent, Span(it["command"], INFO)],
        ]
    return lines + paused


def usage(reply: UsageReply, cells: int) -> list[Line]:
    since = f"since {figures.local_time(reply['since'])}"
    if not (reply["rows"] or reply["total"]["tasks"]):
        return [[Span(f"Nothing has run {since}.", DIM)]]
    rows = [*map(_row, reply["rows"]), _row(reply["total"], BOLD)]
    by = reply["by"].upper()
    headings = (by, "COST", "TOKENS IN", "OUT", "TIME", "TASKS", "PASSED FIRST TIME", "MERGED")
    return [[Span(f"Usage {since}", BOLD)], *table(headings, rows, cells, by)]


def _row(it: UsageRow, style: str = "") -> list[Span]:
    cells = (
        it["key"],
        figures.price(it["cost_usd"], partial=it["cost_partial"]),
        f"{it['input_tokens']:,}",
        f"{it['output_tokens']:,}",
        figures.span_of_time(it["worked_ms"] / 1000),
        it["tasks"],
        it["passed_first_time"],
        it["merged"],
    )
    return [Span(cell, style) for cell in cells]


def merge_queue(reply: MergeQueueReply, cells: int) -> list[Line]:
    if not reply["entries"]:
        return [[Span("No merge is waiting.", DIM)]]
    rows = [
        (Span(it["position"], DIM), Span(it["task_id"], BOLD), it["into"], it["state"], it["title"])
        for it in reply["entries"]
    ]
    return table(("PLACE", "TASK", "INTO", "STATE", "TITLE"), rows, cells, "TITLE")
