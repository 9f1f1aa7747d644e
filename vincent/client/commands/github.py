"""A forge's issues, and a task's pull request."""

from __future__ import annotations

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands.tasks import UNTIL
from vincent.client.table import ID, PROJECT, Argument, Command, Values, given, whole_number
from vincent.client.views import github as views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.github import ListedIssue


def _issues(client: Client, values: Values) -> list[ListedIssue]:
    project = lookup.project(client, values.get("project"), register=True)
    issues: list[ListedIssue] = client.get(
        f"/projects/{project['id']}/github/issues", **given(values, "state", "limit")
    )
    return issues


COMMANDS = (
    Command(
        "github issues",
        "list a project's issues, newest first",
        (
            PROJECT,
            Argument("--state STATE", "open (the default), closed or all"),
            Argument("--limit N", "at most this many; 100 by default", convert=whole_number),
        ),
        _issues,
        views.issues,
    ),
    Command(
        "task pr",
        "push a task's branch, and open or update its pull request",
        (
            ID,
            Argument("--draft", "open it as a draft; required if the task is not done"),
            Argument("--title TITLE", "instead of the task's"),
            Argument("--description TEXT", "instead of the task's", key="body", alias="--body"),
            Argument("--watch", "tend it: send its red CI and its comments to the agent, until it is merged"),
            UNTIL,
            Argument("--merge METHOD", "tend it, and merge it once that is allowed: squash, merge or rebase"),
        ),
        lambda client, values: client.post(
            f"/tasks/{values['id']}/github/pull/create",
            given(values, "title", "body", "draft", "watch", "until", "merge"),
        ),
        views.pull_request,
        confirm="Open a pull request for",
    ),
)
