"""Shows a task's panels and findings."""

from collections.abc import Sequence
from typing import Any

from vincent.engine.evidence.findings import of_contributors
from vincent.model import shapes
from vincent.model.review import SEVERITIES, Panel, ReviewFinding
from vincent.model.task import Task
from vincent.store import reviews
from vincent.store.database import Reader


def overview(db: Reader, task: Task, tree: str | None) -> dict[str, Any]:
    """`tree` is the task's content now."""
    panels, findings = reviews.panels(db, task.id), of_contributors(db, task)
    counted = [it.remark.severity for it in findings if it.resolution is None and not it.pre_existing]
    return {
        "version": reviews.version(db, task.id),
        "panels": [shown_panel(panel) for panel in panels],
        "findings": [_shown(finding, tree) for finding in findings],
        "open_counts": {severity: counted.count(severity) for severity in SEVERITIES},
        "freshness": _freshness(panels, tree),
    }


def _freshness(panels: Sequence[Panel], tree: str | None) -> str:
    reviewed = {panel.tree for panel in panels if panel.voters}
    if not reviewed:
        return "unknown"
    return "current" if tree in reviewed else "stale"


def shown_panel(panel: Panel) -> dict[str, Any]:
    votes = [
        shapes.to_data(vote, defaults=True)
        | {key: list(map(str, getattr(vote, key))) for key in ("finding_ids", "blocking_ids")}
        for vote in panel.verdicts.cast
    ]
    return {
        "panel_id": str(panel.id),
        "run_id": panel.run_id,
        "target": {"base": panel.base, "head_tree": panel.tree},
        "block_on": panel.block_on,
        "rule_sources": panel.rules.splitlines(),
        "reviewers": [{"reviewer_index": index, **vote} for index, vote in enumerate(votes)],
        "completion": "complete" if panel.voters else "inconclusive",
        "created_at": panel.created_at,
    }


def _shown(finding: ReviewFinding, tree: str | None) -> dict[str, object]:
    return {
        "finding_id": str(finding.id),
        "task_id": finding.task_id,
        "status": "resolved" if finding.resolution else "open",
        **shapes.to_data(finding.remark, defaults=True),
        "pre_existing": finding.pre_existing,
        "anchor_state": "current" if finding.tree == tree else "outdated",
        "resolution": shapes.to_data(finding.resolution, defaults=True),
        "created_at": finding.created_at,
    }
