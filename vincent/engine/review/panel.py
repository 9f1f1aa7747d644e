"""One sitting of a review step's reviewers, side by side, on one checkpoint."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from vincent.agents.message import Message
from vincent.engine.attempt import Attempt
from vincent.engine.halts import Blocked
from vincent.engine.job import Job
from vincent.engine.review import findings, prompts
from vincent.engine.review.consulting import Question, consult, strict_object
from vincent.engine.review.grounding import Trees
from vincent.model.evidence import Checkpoint
from vincent.model.review import SEVERITIES, Location, Panel, Remark, Vote, Votes
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.store import events, reviews
from vincent.workflow.resolution import resolve
from vincent.workflow.schema import ReviewerStep, ReviewStep, reviewers_of

_MOST_FINDINGS = 100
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
    summary: str
    remarks: list[Remark]


def sit(attempt: Attempt, step: ReviewStep, base: str, checkpoint: Checkpoint) -> Panel:
    """A panel that has already given its verdict on the same content is not asked again."""
    job, members = attempt.job, reviewers_of(step)
    routes = [_route(job, member) for member in members]
    names = [
        f"{route} ({member.focus})" if member.focus else route
        for route, member in zip(routes, members, strict=True)
    ]
    subject = {"base": base, "tree": checkpoint.tree, "roster": "\n".join(names)}
    with job.store.read() as db:
        for earlier in reversed(reviews.panels(db, job.task.id)):
            if earlier.voters and all(getattr(earlier, key) == value for key, value in subject.items()):
                return earlier
    rules, diff = (
        prompts.rules(job.worktree, base, checkpoint.tree),
        prompts.patch(job.worktree, base, checkpoint.tree),
    )

    def ask(member: ReviewerStep) -> _Opinion | Blocked:
        prompt = prompts.for_reviewer(job.task, member.focus, rules, diff)
        return consult(
            job, member, attempt.place.index, Question(prompt, checkpoint.sha, base, _SCHEMA, _read)
        )

    with ThreadPoolExecutor(len(members), f"task-{job.task.id}") as pool:
        pending = [pool.submit(ask, member) for member in members]
    opinions, trees = [it.result() for it in pending], Trees(job.worktree, base, checkpoint.tree)
    grounded = [
        [] if isinstance(it, Blocked) else list(filter(None, map(trees.ground, it.remarks)))
        for it in opinions
    ]
    with job.advancing(sync=True) as tx:
        tally, votes = findings.Tally(tx, job.task.id, checkpoint.tree), []
        for member, name, route, opinion, remarks in zip(
            members, names, routes, opinions, grounded, strict=True
        ):
            if isinstance(opinion, Blocked):
                votes.append(
                    Vote(
                        reviewer=name,
                        model_route=route,
                        focus=member.focus,
                        verdict="abstain",
                        error=opinion.cause,
                    )
                )
                continue
            # Its word alone is not enough either way: what blocks is a grounded finding on changed lines.
            blocks = any(remark.severity == "block" and not old for remark, old in remarks)
            votes.append(
                Vote(
                    reviewer=name,
                    model_route=route,
                    focus=member.focus,
                    verdict="block" if blocks else "pass",
                    summary=opinion.summary,
                    finding_ids=tally.add(name, remarks),
                    dropped=len(opinion.remarks) - len(remarks),
                )
            )
        tally.close_the_rest([vote.reviewer for vote in votes if vote.verdict != "abstain"])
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


def _route(job: Job, member: ReviewerStep) -> str:
    resolved = resolve(member, job.choice, job.workflow, job.services.catalog())
    return "/".join(filter(None, (resolved.agent.value, resolved.model.value)))


def _read(answer: Message) -> _Opinion | None:
    """A finding that cannot be read spoils the whole answer, since it may have been the blocking one."""
    listed = answer["findings"]
    if answer["verdict"].text not in ("pass", "block") or not isinstance(listed.value, list):
        return None
    remarks = [remark for it in listed.items if (remark := _remark(it))]
    if len(remarks) < len(listed.items):
        return None
    remarks.sort(key=lambda remark: SEVERITIES.index(remark.severity))
    return _Opinion(one_line(answer["summary"].text, 4 * KIB), remarks[:_MOST_FINDINGS])


def _remark(it: Message) -> Remark | None:
    where, title = it["location"], one_line(it["title"].text, KIB)
    severity = next((known for known in SEVERITIES if known == it["severity"].text), None)
    if not (severity and title):
        return None
    path = where["path"].text[:1000] or "/"  # No tree has that, so the finding is dropped and counted.
    location = Location(
        path,
        "base" if where["side"].text == "base" else "head",
        where["start_line"].count or None,
        where["end_line"].count or None,
    )
    category, detail = one_line(it["category"].text, 256), it["detail"].text[: 4 * KIB]
    return Remark(title=title, location=location, severity=severity, category=category, detail=detail)
