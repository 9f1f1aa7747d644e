"""Findings, and the ranking of lanes."""

from __future__ import annotations

import json
import re

from vincent.client.views import figures, proof
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span, paragraph, spaced, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.review import (
        ComparisonReply,
        FindingReply,
        LocationReply,
        ReviewReply,
        TriageReply,
        VoteReply,
    )

_SEVERITIES = {"block": BAD, "warn": WARN, "nit": DIM}
_VOTES = {"pass": GOOD, "block": BAD, "abstain": WARN}
_DONE = {
    "added": "is added",
    "resolved": "is resolved",
    "reopened": "is open again",
    "submitted": "has gone to the agent",
    "queued": "goes to the agent before the task's next gate, merge or end",
}
_FENCE = re.compile(r"^```(?:json)?[ \t\r]*$\n?", re.MULTILINE)
_ANSWER = re.compile(r'\{\s*"(?:verdict|summary|findings|ranking|rationale)"')


def in_words(said: str) -> str:
    """What a reviewer or a judge said, with the JSON that ends it as a sentence."""
    said = _FENCE.sub("", said)
    if not (opening := _ANSWER.search(said)):
        return said
    try:
        answer = json.loads(said[opening.start() :])
        if "ranking" in answer:
            sentence = f"It ranks {', '.join(answer['ranking'])}. {answer['rationale']}"
        else:
            found = figures.counted(len(answer["findings"]), "finding")
            sentence = f"It says {answer['verdict']}, with {found}. {answer['summary']}"
    except (ValueError, LookupError, TypeError, RecursionError):
        return said
    return said[: opening.start()] + sentence


def summary(review: ReviewReply | None) -> Span | None:
    """One line on a task's review."""
    if not review:
        return None
    counts = ", ".join(f"{count} {severity}" for severity, count in review["open_counts"].items() if count)
    stale = "; the files have changed since the review" if review["freshness"] == "stale" else ""
    if not counts and review["freshness"] == "unknown" and review["panels"]:
        return Span("no reviewer gave a verdict", WARN)
    if not counts:
        return Span(f"no open findings{stale}", GOOD if review["freshness"] == "current" else WARN)
    return Span(f"open findings: {counts}{stale}", BAD if review["open_counts"]["block"] else WARN)


def place(location: LocationReply) -> str:
    lines = "-".join(
        dict.fromkeys(str(line) for line in (location["start_line"], location["end_line"]) if line)
    )
    side = " (in the base)" if location["side"] == "base" else ""
    return f"{location['path']}:{lines}".rstrip(":") + side


def finding(it: FindingReply) -> list[Line]:
    resolved = it["resolution"]
    state: str = "pre-existing" if it["pre_existing"] else it["severity"]
    if resolved:
        state = resolved["disposition"].replace("_", " ")
    live = not resolved and not it["pre_existing"]
    sent = {"waiting": "on its way", "acted_on": "sent", "withdrawn": "given up"}.get(
        it.get("delivery") or ""
    )
    notes = ", ".join(filter(None, (sent, "outdated" * (it["anchor_state"] == "outdated"))))
    heading = [
        Span(f"{it['finding_id']} ", BOLD),
        Span(f"{state} ", _SEVERITIES[it["severity"]] if live else DIM),
        Span(f"{place(it['location'])} ", DIM),
        Span(it["title"], "" if live else DIM),
        Span(f" ({notes})" if notes and not resolved else "", DIM),
    ]
    return [heading, *(paragraph(it["detail"], indent="    ") if it["detail"] and not resolved else [])]


def findings(review: ReviewReply, cells: int) -> list[Line]:
    if not (review["panels"] or review["findings"]):
        return [[Span("No findings, and no review has run.", DIM)]]
    return [[summary(review) or Span("")], *opinions(review)]


def opinions(review: ReviewReply) -> list[Line]:
    """The latest votes, and every finding."""
    votes = [_vote(vote) for panel in review["panels"][-1:] for vote in panel["reviewers"]]
    ordered = sorted(
        review["findings"],
        key=lambda it: (it["status"] != "open", it["pre_existing"], list(_SEVERITIES).index(it["severity"])),
    )
    return spaced([votes, [line for it in ordered for line in finding(it)]])


def _vote(vote: VoteReply) -> Line:
    overruled = (vote["said"], vote["verdict"]) == ("block", "pass")
    dropped = figures.counted(vote["dropped"], "ungrounded finding")
    return [
        Span(f"{vote['reviewer']}: "),
        Span(vote["verdict"], _VOTES[vote["verdict"]]),
        Span(" (it said block, on no changed line)" if overruled else "", WARN),
        Span(f". {vote['summary'] or vote['error']}", DIM),
        Span(f" ({dropped} dropped)" if vote["dropped"] else "", DIM),
    ]


def comparison(it: ComparisonReply, cells: int) -> list[Line]:
    by = "The judge: " if it["ranked_by"] == "judge" else ""
    return [*ranking(it, cells), [Span(f"{by}{it['rationale']}", DIM)]]


def ranking(it: ComparisonReply, cells: int) -> list[Line]:
    rows = [
        (
            Span(lane["lane_id"], BOLD),
            Span(lane["task_id"], DIM),
            lane["agent"],
            lane["verification"].replace("not_applicable", "none"),
            proof.verdict(lane.get("proof")),
            lane["blocking_findings"] or "",
            lane["lines_changed"],
            figures.cost(lane),
            Span("wins", GOOD) if lane["task_id"] == it["winner"] else Span(lane["out_because"], BAD),
        )
        for lane in it["ranking"]
    ]
    headings = ("LANE", "TASK", "AGENT", "CHECKS", "PROOF", "BLOCKING", "LINES", "COST", "OUTCOME")
    return table(headings, rows, cells, "OUTCOME")


def outcome(result: TriageReply, cells: int) -> list[Line]:
    return [[Span(f"Finding {result['finding_id']} {_DONE[result['status']]}.")]]
