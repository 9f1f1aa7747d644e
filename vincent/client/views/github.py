"""GitHub's issues and pull requests."""

from __future__ import annotations

from vincent.client.views.lines import BOLD, DIM, Line, Span, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.github import ListedIssue, PullReply


def issues(found: list[ListedIssue], cells: int) -> list[Line]:
    if not found:
        return [[Span("No issues.", DIM)]]
    rows = [
        (
            Span(f"#{it['number']}", BOLD),
            Span(it["state"]),
            Span(", ".join(it["labels"]), DIM),
            Span(it["title"]),
        )
        for it in found
    ]
    return table(("ISSUE", "STATE", "LABELS", "TITLE"), rows, cells, "TITLE")


def pull_request(pull: PullReply, cells: int) -> list[Line]:
    news = "Opened" if pull["created"] else "Pushed to"
    stale = [] if pull["created"] else [[Span("The receipt in its text is from when it was opened.", DIM)]]
    return [[Span(f"{news} pull request #{pull['number']}: "), Span(pull["url"], BOLD)], *stale]
