"""Asks a review step's reviewers, side by side, about one checkpoint, and records their votes."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import findings
from vincent.engine.evidence.locations import Locator
from vincent.engine.halts import Blocked
from vincent.engine.steps.review import prompts
from vincent.engine.steps.review.opinions import OpinionRequest, ask_opinion
from vincent.model.evidence import Checkpoint
from vincent.model.message import Message
from vincent.model.review import SEVERITIES, Grounded, Location, Panel, Remark, Vote, Votes
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.store import events, reviews
from vincent.workflow.outputs import strict_object
from vincent.workflow.resolution import resolve
from vincent.workflow.schema import ReviewerStep, ReviewStep, reviewers_of

_MOST_FINDINGS = 100
_OWN_CHECKOUT = re.compile(r"^/.*?/reviews/[0-9]+-[^/]+/")
_TEXT, _LINE = {"type": "string"}, {"type": ["integer", "null"]}
_LOCATION = strict_object(
    path=_TEXT, side={**_TEXT, "enum": ["head", "base"]}, start_line=_LINE, end_line=_LINE
)
_FINDING = strict_object(
    category=_TEXT, severity={**_TEXT, "enum": SEVERITIES}, title=_TEXT, detail=_TEXT, location=_LOCATION
)
_SCHEMA = strict_object(
    verdict={**_TEXT, "enum": ["pass", "block"]}, summary=_TEXT, findings={"type": "array", "items": _FINDING}
)


@dataclass(frozen=True)
class _Opinion:
    verdict: str
    summary: str
    remarks: list[Remark]


def review_by_panel(attempt: Attempt, step: ReviewStep, base: str, checkpoint: Checkpoint) -> Panel:
    """Gives the panel's votes on the checkpoint. A whole panel that saw this content is not asked again."""
    job, members = attempt.job, reviewers_of(step)
    blank_votes = [_blank_vote(job, member) for member in members]
    subject = {
        "base": base,
        "tree": checkpoint.tree,
        "roster": "\n".join(blank.reviewer for blank in blank_votes),
    }
    with job.store.read() as db:
        last = next(reversed(reviews.panels(db, job.task.id)), None)
    is_same = all(getattr(last, key, None) == it for key, it in subject.items())
    if last and is_same and len(last.voters) == len(members):
        return last
    # Not in the worktree, whose .gitattributes the change could use to hide its own diff.
    git = job.worktree.at(Path(job.project.path))
    rules, diff = prompts.rules(git, base, checkpoint.tree), prompts.patch(git, base, checkpoint.tree)

    def ask(member: ReviewerStep) -> _Opinion | Blocked:
        prompt = prompts.for_reviewer(job.task, member.focus, rules, diff)
        return ask_opinion(
            job, member, attempt.place.index, OpinionRequest(prompt, checkpoint.sha, base, _SCHEMA, _read)
        )

    with ThreadPoolExecutor(len(members), f"task-{job.task.id}") as pool:
        pending = [pool.submit(ask, member) for member in members]
    opinions, trees = [it.result() for it in pending], Locator(git, base, checkpoint.tree)
    grounded = [
        [] if isinstance(it, Blocked) else list(filter(None, map(trees.ground, it.remarks)))
        for it in opinions
    ]
    with job.advancing(sync=True) as tx:
        panel_findings = findings.PanelFindings(tx, job.task.id, checkpoint.tree)
        votes = [_vote(panel_findings, *cast) for cast in zip(blank_votes, opinions, grounded, strict=True)]
        panel_findings.close_the_rest([vote.reviewer for vote in votes if vote.verdict != "abstain"])
        about = {
            "task_id": job.task.id,
            "run_id": attempt.run_id,
            "block_on": step.block_on,
            "rules": "\n".join(rules),
        }
        panel = reviews.add_panel(tx, **about, **subject, verdicts=Votes(tuple(votes)))
        blocked = findings.panel_blocks(panel, step.block_on, reviews.findings(tx, job.task.id))
        events.append_for(tx, job.task, "review.panel", {"panel_id": str(panel.id), "blocked": blocked})
    return panel


def _blank_vote(job: Job, member: ReviewerStep) -> Vote:
    resolved = resolve(member, job.choice, job.workflow, job.services.catalog())
    route = "/".join(filter(None, (resolved.agent.value, resolved.model.value)))
    name = f"{route} ({one_line(member.focus, 80)})" if member.focus else route
    return Vote(reviewer=name, model_route=route, focus=member.focus, verdict="abstain")


def _vote(
    panel_findings: findings.PanelFindings,
    blank: Vote,
    opinion: _Opinion | Blocked,
    remarks: list[tuple[Grounded, bool]],
) -> Vote:
    if isinstance(opinion, Blocked):
        return replace(
            blank, error=opinion.cause, blocking_ids=tuple(panel_findings.still_blocking(blank.reviewer))
        )
    ids = panel_findings.add(blank.reviewer, remarks)
    blocking = [
        it for it, (remark, old) in zip(ids, remarks, strict=True) if remark.severity == "block" and not old
    ]
    return replace(
        blank,
        verdict="block" if blocking else "pass",
        said=opinion.verdict,
        summary=opinion.summary,
        finding_ids=tuple(ids),
        blocking_ids=tuple(blocking),
        dropped=len(opinion.remarks) - len(remarks),
    )


def _read(answer: Message) -> _Opinion | None:
    """Reads a reviewer's answer.

    One finding that cannot be read spoils it all, since that may have been the blocking one.
    """
    listed = answer["findings"]
    if answer["verdict"].text not in ("pass", "block") or not isinstance(listed.value, list):
        return None
    remarks = [remark for it in listed.items if (remark := _remark(it))]
    if len(remarks) < len(listed.items):
        return None
    remarks.sort(key=lambda remark: SEVERITIES.index(remark.severity))
    return _Opinion(
        answer["verdict"].text, one_line(answer["summary"].text, 4 * KIB), remarks[:_MOST_FINDINGS]
    )


def _remark(it: Message) -> Remark | None:
    where, title = it["location"], one_line(it["title"].text, KIB)
    severity = next((known for known in SEVERITIES if known == it["severity"].text), None)
    lines = (where["start_line"], where["end_line"])
    if not (severity and title) or any(line.value is not None and line.number is None for line in lines):
        return None
    # No tree has the path "/", so a finding without one is dropped and counted.
    path = _OWN_CHECKOUT.sub("", where["path"].text[:1000]) or "/"
    location = Location(
        path,
        "base" if where["side"].text == "base" else "head",
        where["start_line"].count or None,
        where["end_line"].count or None,
    )
    category, detail = one_line(it["category"].text, 256), it["detail"].text[: 4 * KIB]
    return Remark(title=title, location=location, severity=severity, category=category, detail=detail)
