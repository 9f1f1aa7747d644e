"""Reads issues. GitHub lists pull requests among them, and those are left out."""

from itertools import islice

from vincent.model.errors import InvalidError
from vincent.model.message import Message
from vincent.model.records import Issue
from vincent.model.units import timestamp
from vincent.ops.github.remote import Remote, UnavailableError

_PAGE = 100


def newest(remote: Remote, state: str, limit: int) -> list[Issue]:
    entries = remote.pages("/issues", state=state, sort="created", direction="desc", per_page=_PAGE)
    return [_issue(remote, entry) for entry in islice(filter(_is_issue, entries), limit)]


def one(remote: Remote, number: int) -> Issue:
    if not _is_issue(entry := remote.get(f"/issues/{number}")):
        raise InvalidError(f"github_issue: #{number} is a pull request, not an issue")
    return _issue(remote, entry)


def _is_issue(entry: Message) -> bool:
    return entry["pull_request"].value is None


def _issue(remote: Remote, entry: Message) -> Issue:
    if not entry["number"].count:
        raise UnavailableError("bad_response")
    return Issue(
        repo=remote.repo,
        number=entry["number"].count,
        title=entry["title"].text,
        body=entry["body"].text,
        url=entry["html_url"].text,
        state=entry["state"].text,
        labels=tuple(label["name"].text or label.text for label in entry["labels"].items),
        author=entry["user"]["login"].text,
        assignee=entry["assignee"]["login"].text,
        milestone=entry["milestone"]["title"].text,
        created_at=entry["created_at"].text,
        updated_at=entry["updated_at"].text,
        fetched_at=timestamp(),
    )
