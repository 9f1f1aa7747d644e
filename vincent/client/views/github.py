"""A forge's issues and pull requests."""

from __future__ import annotations

from vincent.client.views.lines import BAD, BOLD, DIM, WARN, Line, Span, table
from vincent.model.text import pull_reference

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.github import ListedIssue, PullReply
    from vincent.model.replies.tasks import PullRequestReply

_CHECKS = {"pending": "CI running", "passed": "green", "failed": "red"}
_REVIEWS = {"approved": "approved", "changes_requested": "changes asked"}


def issues(found: list[ListedIssue], cells: int) -> list[Line]:
    if not found:
        return [[Span("No issues.", DIM)]]
    rows = [
        (Span(f"#{it['number']}", BOLD), it["state"], Span(", ".join(it["labels"]), DIM), it["title"])
        for it in found
    ]
    return table(("ISSUE", "STATE", "LABELS", "TITLE"), rows, cells, "TITLE")


def pull_request(pull: PullReply, cells: int) -> list[Line]:
    news = "Opened" if pull["created"] else "Found" if "watched" in pull else "Pushed to"
    number = pull_reference(pull["number"], pull["url"])
    said = [[Span(f"{news} pull request {number}: "), Span(pull["url"], BOLD)]]
    if "watched" in pull:
        said.append([Span("The task now tends it; `vincent task ls` shows how it stands.", DIM)])
    return said


def in_brief(pull: PullRequestReply | None) -> Span:
    """A task's pull request in a few words."""
    if not pull:
        return Span("")
    marks = (
        (_CHECKS.get(pull["checks"]), _REVIEWS.get(pull["review"]))
        if pull["state"] == "open"
        else (pull["state"],)
    )
    bad = pull["state"] == "closed" or (pull["state"] == "open" and pull["checks"] == "failed")
    number = pull_reference(pull["number"], pull["url"])
    return Span(" ".join(filter(None, (number, *marks))), BAD if bad else "")


def facts(pull: PullRequestReply | None) -> list[tuple[str, object]]:
    if not pull:
        return []
    comments = (f"{it['author']}: {it['summary']} ({it['url']})" for it in pull["other_comments"])
    shown = Span(f"{(brief := in_brief(pull)).text}: {pull['url']}", brief.style)
    return [
        ("Pull request", shown),
        *(("Comment", Span(f"not sent to the agent, by {it}", WARN)) for it in comments),
    ]
