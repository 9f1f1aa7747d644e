"""Shows a task's panels and findings."""

from collections.abc import Sequence
from dataclasses import replace

from vincent.engine.evidence import comments
from vincent.engine.evidence.anchors import Anchor, Anchors
from vincent.engine.evidence.findings import of_contributors
from vincent.git.command import Git
from vincent.model import shapes
from vincent.model.replies.review import (
    FindingReply,
    Freshness,
    PanelReply,
    RemarkReply,
    ReviewReply,
    VoteReply,
)
from vincent.model.review import SEVERITIES, Panel, ReviewFinding, Vote
from vincent.model.task import Task
from vincent.store import reviews
from vincent.store.database import Reader


def overview(db: Reader, git: Git, task: Task, tree: str | None) -> ReviewReply:
    """The task's panels and findings, judged against `tree`, which is its content now."""
    panels, findings = reviews.panels(db, task.id), of_contributors(db, task)
    anchors, deliveries = Anchors(git, tree), comments.deliveries(db, task.id, findings)
    counted = [it.remark.severity for it in findings if it.resolution is None and not it.pre_existing]
    return {
        "version": reviews.version(db, task.id),
        "panels": [shown_panel(panel) for panel in panels],
        "findings": [_shown(it, anchors.of(it), deliveries.get(it.id)) for it in findings],
        "open_counts": {severity: counted.count(severity) for severity in SEVERITIES},
        "freshness": _freshness(panels, tree),
    }


def _freshness(panels: Sequence[Panel], tree: str | None) -> Freshness:
    reviewed = {panel.tree for panel in panels if panel.voters}
    if not reviewed:
        return "unknown"
    return "current" if tree in reviewed else "stale"


def shown_panel(panel: Panel) -> PanelReply:
    return {
        "panel_id": str(panel.id),
        "run_id": panel.run_id,
        "target": {"base": panel.base, "head_tree": panel.tree},
        "block_on": panel.block_on,
        "rule_sources": panel.rules.splitlines(),
        "reviewers": [_shown_vote(index, vote) for index, vote in enumerate(panel.verdicts.cast)],
        "completion": "complete" if panel.voters else "inconclusive",
        "created_at": panel.created_at,
    }


def _shown_vote(index: int, vote: Vote) -> VoteReply:
    return {
        "reviewer_index": index,
        "reviewer": vote.reviewer,
        "model_route": vote.model_route,
        "focus": vote.focus,
        "verdict": vote.verdict,
        "summary": vote.summary,
        "error": vote.error,
        "said": vote.said,
        "finding_ids": list(map(str, vote.finding_ids)),
        "blocking_ids": list(map(str, vote.blocking_ids)),
        "dropped": vote.dropped,
    }


def _shown(finding: ReviewFinding, anchor: Anchor, delivery: comments.Delivery | None) -> FindingReply:
    remark: RemarkReply = shapes.to_data(replace(finding.remark, location=anchor.location), defaults=True)
    return {
        "finding_id": str(finding.id),
        "task_id": finding.task_id,
        "status": "resolved" if finding.resolution else "open",
        **remark,
        "pre_existing": finding.pre_existing,
        "anchor_state": "outdated" if anchor.outdated else "current",
        "delivery": delivery,
        "resolution": shapes.to_data(finding.resolution, defaults=True),
        "created_at": finding.created_at,
    }
