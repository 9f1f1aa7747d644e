"""What the step and the poller both make of a pull request's standing."""

import hashlib
import json

from vincent.forges.protocol import Standing
from vincent.model.delivery import PullRequest
from vincent.model.states import State
from vincent.model.task import Task


def digest(standing: Standing, below: Task | None) -> str:
    """A digest that changes whenever the step may have something new to do, but not as jobs progress."""
    pull, failed = standing.pull, [it.key for it in standing.jobs if it.state == "failed"]
    facts: list[object] = [pull.state, pull.head, pull.base, pull.draft, pull.readiness]
    facts += standing.checks, failed, standing.review, [it.key for it in standing.comments]
    facts.append(below and (below.id, why_it_stays(below)))
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]


def why_it_stays(below: Task) -> str:
    """Why the task below will not merge unless a person takes it up again. Empty if it may."""
    pull = below.pull_request.state if below.pull_request else None
    if pull == "closed":
        return "has had its pull request closed"
    is_given_up = below.state is State.ARCHIVED or (below.state is State.ABORTED and pull != "open")
    return f"is {below.state}" if is_given_up else ""


def shown(record: PullRequest, standing: Standing) -> dict[str, object]:
    """The keys of the record that lists show. A merge is shown only once its commit has been found."""
    if standing.pull.state != "open":
        return {"state": "closed"} if standing.pull.state == "closed" else {}
    checks = standing.checks if standing.pull.head == record.pushed else "none"
    return {
        "state": "open",
        "checks": checks,
        "had_ci": record.had_ci or standing.checks != "none",
        "review": standing.review,
        "url": standing.pull.url or record.url,
    }
