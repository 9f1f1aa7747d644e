"""What creating a task from an issue fills in."""

from dataclasses import dataclass

from vincent.model.records import Issue
from vincent.model.text import first_bytes, one_line
from vincent.model.units import KIB
from vincent.workflow.schema import Workflow

_BODY_BYTES = 63 * KIB  # A description takes 64 KiB, and the link must fit too.


@dataclass(frozen=True)
class Prefill:
    title: str
    description: str
    fields: dict[str, str]


def prefill(issue: Issue, workflow: Workflow) -> Prefill:
    known = {
        "issue": str(issue.number),
        "labels": ", ".join(issue.labels),
        "assignee": issue.assignee,
        "milestone": issue.milestone,
    }
    body = first_bytes(issue.body, _BODY_BYTES)
    return Prefill(
        one_line(f"#{issue.number} {issue.title}", KIB),
        (
            f"{body.rstrip()}\n\n{'GitLab' if '/-/' in issue.url else 'GitHub'} issue #{issue.number}: "
            f"{issue.url}"
        ).lstrip("\n"),
        {field.name: known[field.name] for field in workflow.fields if known.get(field.name)},
    )
