"""GitHub: whether a project can use it, its issues, and a task's pull request."""

from typing import NotRequired, TypedDict


class GitHubProbe(TypedDict):
    enabled: bool
    repo: NotRequired[str]
    via: NotRequired[str]
    available: bool
    reason: NotRequired[str]
    message: NotRequired[str]


class IssueReply(TypedDict):
    repo: str
    number: int
    title: str
    body: str
    url: str
    state: str
    labels: list[str]
    author: str
    assignee: NotRequired[str]
    milestone: NotRequired[str]
    created_at: str
    updated_at: str
    fetched_at: str


class PrefillReply(TypedDict):
    """What a task made from an issue starts with."""

    title: str
    description: str
    fields: dict[str, str]


class ListedIssue(IssueReply):
    prefill: NotRequired[PrefillReply]  # Only if the request names a workflow.


class PullReply(TypedDict):
    number: int
    url: str
    draft: bool
    created: bool
    watched: NotRequired[bool]
    warnings: NotRequired[list[str]]
