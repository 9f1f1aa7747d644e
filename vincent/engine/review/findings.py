"""A task's findings: one for each defect, however many reviewers or rounds report it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from vincent.model import shapes
from vincent.model.records import Task
from vincent.model.review import SEVERITIES, Grounded, Panel, Resolution, ReviewFinding
from vincent.store import comparisons, reviews, tasks
from vincent.store.database import Reader, Transaction


class Tally:
    """Takes one panel's remarks into a task's findings."""

    def __init__(self, tx: Transaction, task_id: int, tree: str) -> None:
        self._tx = tx
        self._task_id = task_id
        self._tree = tree
        self._reported: set[int] = set()

    def add(self, reviewer: str, remarks: Sequence[tuple[Grounded, bool]]) -> tuple[int, ...]:
        """Gives the findings that they are. Two remarks by one reviewer are never the same finding."""
        ids: list[int] = []
        for remark, pre_existing in remarks:
            known = (
                it
                for it in reviews.findings(self._tx, self._task_id)
                if it.id not in ids and not it.by_person
            )
            if same := next((it for it in known if _is_same(it, remark, self._tree)), None):
                self._report_again(
                    same,
                    replace(remark, sources=(*dict.fromkeys((*same.remark.sources, reviewer)),)),
                    pre_existing,
                )
            values = {
                "remark": replace(remark, sources=(reviewer,)),
                "tree": self._tree,
                "pre_existing": pre_existing,
            }
            ids.append(
                same.id
                if same
                else reviews.add_finding(self._tx, task_id=self._task_id, by_person=False, **values)
            )
        self._reported.update(ids)
        return tuple(ids)

    def close_the_rest(self, voters: Collection[str]) -> None:
        """A finding is mended once a reviewer who raised it has seen changed files, and raises it no more."""
        for finding in reviews.findings(self._tx, self._task_id):
            unreported = finding.id not in self._reported and finding.tree != self._tree
            if unreported and finding.resolution is None and set(voters) & set(finding.remark.sources):
                reviews.update_finding(
                    self._tx, finding.id, resolution=Resolution("fixed", "A later review no longer finds it.")
                )

    def _report_again(self, known: ReviewFinding, remark: Grounded, pre_existing: bool) -> None:
        def gravity(it: Grounded, old: bool) -> tuple[bool, int]:
            return old, SEVERITIES.index(it.severity)

        # On the same files the gravest wording stands, and on changed ones the newest.
        if known.tree == self._tree and gravity(known.remark, known.pre_existing) <= gravity(
            remark, pre_existing
        ):
            remark, pre_existing = replace(known.remark, sources=remark.sources), known.pre_existing
        resolution = (
            None if known.resolution and known.resolution.disposition == "fixed" else known.resolution
        )
        reviews.update_finding(
            self._tx,
            known.id,
            remark=remark,
            tree=self._tree,
            pre_existing=pre_existing,
            resolution=resolution,
        )


def panel_blocks(panel: Panel, block_on: str, findings: Sequence[ReviewFinding]) -> bool:
    """By the findings as they stand now, so that resolving one counts without a new panel."""
    blocking = {finding.id for finding in findings if finding.blocks}
    against = [vote for vote in panel.voters if blocking.intersection(vote.finding_ids)]
    needed = {"any": 1, "all": len(panel.voters)}
    if block_on == "model_quorum":
        return len({vote.model_route for vote in against}) >= 2
    return block_on in needed and len(against) >= max(needed[block_on], 1)


def contributors(db: Reader, task: Task) -> list[Task]:
    """The task, and the lanes whose work it has taken in."""
    taken = {task.id: task}
    for lane in tasks.descendants(db, task.id):
        if lane.parent_task_id in taken and lane.succeeded:
            winners = {it.winner for it in comparisons.of_task(db, lane.parent_task_id).values()}
            if not lane.expendable or lane.id in winners:
                taken[lane.id] = lane
    return list(taken.values())


def blocking(db: Reader, task: Task) -> list[ReviewFinding]:
    return [it for owner in contributors(db, task) for it in reviews.findings(db, owner.id) if it.blocks]


def objection(findings: Sequence[ReviewFinding]) -> str:
    named = (
        f"{it.remark.title} ({it.remark.location}; finding {it.id} of task {it.task_id})"
        for it in findings[:3]
    )
    return f"{len(findings)} blocking finding(s) are open: {'; '.join(named)}"


def overview(db: Reader, task_id: int, tree: str | None) -> dict[str, Any]:
    """`tree` is the task's content now."""
    panels, findings = reviews.panels(db, task_id), reviews.findings(db, task_id)
    complete = [panel for panel in panels if panel.voters]
    counted = [it.remark.severity for it in findings if it.resolution is None and not it.pre_existing]
    return {
        "version": reviews.version(db, task_id),
        "panels": [shown_panel(panel) for panel in panels],
        "findings": [_shown(finding, tree) for finding in findings],
        "open_counts": {severity: counted.count(severity) for severity in SEVERITIES},
        "freshness": "unknown"
        if not complete
        else "current"
        if any(it.tree == tree for it in complete)
        else "stale",
    }


def shown_panel(panel: Panel) -> dict[str, Any]:
    votes = [
        shapes.to_data(vote, defaults=True) | {"finding_ids": list(map(str, vote.finding_ids))}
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
        "status": "resolved" if finding.resolution else "open",
        **shapes.to_data(finding.remark, defaults=True),
        "pre_existing": finding.pre_existing,
        "anchor_state": "current" if finding.tree == tree else "outdated",
        "resolution": shapes.to_data(finding.resolution, defaults=True),
        "created_at": finding.created_at,
    }


def _is_same(known: ReviewFinding, new: Grounded, tree: str) -> bool:
    old, here, there = known.remark, new.location, known.remark.location
    if (here.path, here.side) != (there.path, there.side):
        return False
    if known.tree != tree:
        return _words(old.title) == _words(new.title) or (
            bool(new.quote) and (old.quote, _words(old.category)) == (new.quote, _words(new.category))
        )
    overlap = (here.start_line or 0) <= (there.end_line or 0) and (there.start_line or 0) <= (
        here.end_line or 0
    )
    return overlap and (
        _words(old.title) == _words(new.title) or _words(old.category) == _words(new.category)
    )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
