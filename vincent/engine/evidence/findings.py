"""Keeps a task's findings: one for each defect, however many reviewers or rounds report it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from vincent.engine.evidence.contributors import contributors
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.review import SEVERITIES, Grounded, Panel, Resolution, ReviewFinding
from vincent.model.task import Task
from vincent.model.units import KIB
from vincent.store import reviews, tasks
from vincent.store.database import Reader, Store, Transaction

_MENDED = Resolution("fixed", "A later review no longer finds it.")


class PanelFindings:
    """Takes one panel's remarks into a task's findings."""

    def __init__(self, tx: Transaction, task_id: int, tree: str) -> None:
        self._tx = tx
        self._task_id = task_id
        self._tree = tree
        self._known = {it.id: it for it in reviews.findings(tx, task_id) if not it.by_person}
        self._reported: set[int] = set()

    def add(self, reviewer: str, remarks: Sequence[tuple[Grounded, bool]]) -> list[int]:
        """Records one reviewer's remarks, and gives their findings' ids.

        Two of them are never the same finding.
        """
        ids: list[int] = []
        for remark, old in remarks:
            matches = (
                it for it in self._known.values() if it.id not in ids and _is_same(it, remark, self._tree)
            )
            if same := next(matches, None):
                self._report_again(same, remark, old, reviewer)
                ids.append(same.id)
            else:
                seen = {
                    "remark": replace(remark, sources=(reviewer,)),
                    "tree": self._tree,
                    "pre_existing": old,
                }
                ids.append(reviews.add_finding(self._tx, task_id=self._task_id, by_person=False, **seen))
            self._known[ids[-1]] = reviews.finding(self._tx, self._task_id, ids[-1])
        self._reported.update(ids)
        return ids

    def still_blocking(self, reviewer: str) -> list[int]:
        return [it.id for it in self._known.values() if it.blocks and reviewer in it.remark.sources]

    def close_the_rest(self, voters: Collection[str] | None) -> None:
        """Resolves each finding that a reviewer who raised it no longer raises on changed files.

        None stands for every reviewer, where no change is left to find fault with.
        """
        for finding in self._known.values():
            unreported = finding.id not in self._reported and finding.tree != self._tree
            looked = voters is None or set(voters) & set(finding.remark.sources)
            if unreported and looked and finding.resolution is None:
                reviews.update_finding(self._tx, finding.id, resolution=_MENDED)

    def _report_again(self, known: ReviewFinding, remark: Grounded, old: bool, reviewer: str) -> None:
        wordings = [(remark, old)]
        if known.tree == self._tree:  # The gravest wording leads. On changed files, only the newest counts.
            wordings = sorted(
                [(known.remark, known.pre_existing), *wordings], key=lambda it: (it[1], _rank(it[0]))
            )
        (lead, old), other = wordings[0], wordings[-1][0]
        if other.title.casefold() not in f"{lead.title}\n{lead.detail}".casefold():
            lead = replace(
                lead, detail=f"{lead.detail}\nAlso: {other.title}. {other.detail}".strip()[: 4 * KIB]
            )
        lead = replace(lead, sources=tuple(dict.fromkeys((*known.remark.sources, reviewer))))
        resolution = known.resolution if _dismissed(known) else None
        reviews.update_finding(
            self._tx, known.id, remark=lead, tree=self._tree, pre_existing=old, resolution=resolution
        )


def panel_blocks(panel: Panel, block_on: str, findings: Sequence[ReviewFinding]) -> bool:
    """Whether the panel blocks, by the findings as they are now.

    So resolving one counts without a new panel.
    """
    blocking = {finding.id for finding in findings if finding.blocks}
    against = [vote for vote in panel.verdicts.cast if blocking.intersection(vote.blocking_ids)]
    if block_on == "model_quorum":
        return len({vote.model_route for vote in against}) >= 2
    unanimous = all(vote in against for vote in panel.voters)
    return bool(against) and (block_on == "any" or (block_on == "all" and unanimous))


def of_contributors(db: Reader, task: Task) -> list[ReviewFinding]:
    return [it for owner in contributors(db, task) for it in reviews.findings(db, owner.id)]


def blocking(db: Reader, task: Task) -> list[ReviewFinding]:
    return [it for it in of_contributors(db, task) if it.blocks]


def fixed_after(db: Reader, task_id: int, tree: str) -> list[ReviewFinding]:
    """The task's findings that blocked this tree, and are resolved as fixed."""
    found = (it for it in reviews.findings(db, task_id) if it.tree == tree)
    fixed = (it for it in found if it.resolution and it.resolution.disposition == "fixed")
    return [it for it in fixed if replace(it, resolution=None).blocks]


def objection(findings: Sequence[ReviewFinding]) -> str:
    count = "a blocking finding is" if len(findings) == 1 else f"{len(findings)} blocking findings are"
    return f"{count} open: {'; '.join(f'{it.remark.title} ({it.remark.location})' for it in findings[:3])}"


def _is_same(known: ReviewFinding, new: Grounded, tree: str) -> bool:
    old, here, there = known.remark, new.location, known.remark.location
    if (here.path, here.side) != (there.path, there.side):
        return False
    same_title = _words(old.title) == _words(new.title)
    same_category = _words(old.category) == _words(new.category)
    if _dismissed(known):  # A person dismissed those words, and nothing graver.
        return same_title and _rank(new) >= _rank(old)
    if known.tree != tree:
        return same_title or (same_category and bool(new.quote) and old.quote == new.quote)
    overlap = max(here.start_line or 0, there.start_line or 0) <= min(here.end_line or 0, there.end_line or 0)
    return overlap and (same_title or same_category)


def _dismissed(finding: ReviewFinding) -> bool:
    return finding.resolution is not None and finding.resolution.disposition != "fixed"


def _rank(remark: Grounded) -> int:
    """The place of a remark's severity, with 0 the gravest."""
    return SEVERITIES.index(remark.severity)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def require_none_blocking(store: Store, task_id: int) -> None:
    with store.read() as db:
        if found := blocking(db, tasks.get(db, task_id)):
            raise ReasonedError(Reason.REVIEW_BLOCKED, objection(found))
