"""Review findings, and how competing lanes compared."""

from __future__ import annotations

import re

from vincent.client.api import Client
from vincent.client.table import ID, Argument, Command, Values, given, task_report, whole_number
from vincent.client.views import review as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.review import ComparisonReply, TriageReply

_FINDING = Argument(
    "FINDING", "as `vincent task findings` numbers it", key="finding_id", convert=whole_number
)
_REASON = Argument("-m, --reason TEXT", "why")


def location(text: str) -> dict[str, object]:
    match = re.fullmatch(r"(.+?)(?::([0-9]{1,9})(?:-([0-9]{1,9}))?)?", text, re.DOTALL)
    if not match:
        raise ValueError("must be PATH, PATH:LINE or PATH:FIRST-LAST")
    path, first, last = match.groups()
    return {"path": path, "start_line": first and int(first), "end_line": last and int(last)}


def _add(client: Client, values: Values) -> TriageReply:
    body = given(values, "location", "title", "detail", "severity")
    result: TriageReply = client.post(f"/tasks/{values['id']}/findings", body)
    return result


def _act(client: Client, values: Values, action: str, **body: object) -> TriageReply:
    path = f"/tasks/{values['id']}/findings/{values['finding_id']}/{action}"
    result: TriageReply = client.post(path, body | given(values, "expected_version"))
    return result


def _resolve(client: Client, values: Values) -> TriageReply:
    resolution = {"disposition": "fixed", **given(values, "disposition", "reason")}
    return _act(client, values, "resolve", resolution=resolution)


def _compare(client: Client, values: Values) -> ComparisonReply:
    if (comparison := client.task(values["id"]).get("comparison")) is None:
        raise InvalidError(
            f"task {values['id']} has ranked no lanes; `vincent run --best-of 3` makes one that does"
        )
    return comparison


COMMANDS = (
    task_report(
        "findings", "list a task's findings: what reviewers found, and your comments", views.findings
    ),
    Command("task compare", "show how a best-of task's lanes were ranked", (ID,), _compare, views.comparison),
    Command(
        "finding add",
        "add a finding of your own: a comment on a task's file or lines",
        (
            ID,
            Argument("LOCATION", "PATH, PATH:LINE or PATH:FIRST-LAST", convert=location),
            Argument("TITLE", "what is wrong"),
            Argument("--detail TEXT", "more about it"),
            Argument("--severity SEVERITY", "block, which stops a merge; warn (the default); or nit"),
        ),
        _add,
        views.outcome,
        key="+",
    ),
    Command(
        "finding fix",
        "send findings to the task's agent, as one revision",
        (ID, _FINDING),
        lambda client, values: _act(client, values, "fix"),
        views.outcome,
        key=">",
    ),
    Command(
        "finding resolve",
        "mark findings as resolved",
        (
            ID,
            _FINDING,
            Argument(
                "--as WHAT",
                "fixed (the default), false_positive, intentional, wont_fix, duplicate or pre_existing",
                key="disposition",
            ),
            _REASON,
        ),
        _resolve,
        views.outcome,
        key="-",
    ),
    Command(
        "finding reopen",
        "open a resolved finding again",
        (ID, _FINDING, _REASON),
        lambda client, values: _act(client, values, "reopen", **given(values, "reason")),
        views.outcome,
        key="o",
    ),
)
