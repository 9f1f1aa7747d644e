"""What merging a task would do, without doing any of it."""

from collections.abc import Iterator
from contextlib import suppress

from vincent.engine.evidence import (
    comments,
    delivery_warnings,
    findings,
    proofs,
    required_checks,
    verification,
)
from vincent.engine.evidence.anchors import Anchors
from vincent.engine.reports import receipt
from vincent.engine.services import Services
from vincent.engine.workspace import bases, content
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, trees
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.replies import without_empty
from vincent.model.replies.preview import CarriedTask, MergePreview
from vincent.model.states import HOLDS_SLOT, State
from vincent.model.task import Task
from vincent.store import checkpoints, tasks


def preview(services: Services, task: Task) -> MergePreview:
    workspace, into = Workspace(services, task), bases.merge_target(task)
    now = content.now(workspace)
    change, tree = content.change(workspace, now), content.end_tree(workspace, now)
    git, carries = change.git, change.unlanded.carries
    paths = list(trees.changes(git, change.unlanded.start if carries else change.start, change.tree))
    if (base := branches.tip(git, into)) is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the branch {into} does not exist")
    with workspace.store.read() as db:
        blocking, verdict = findings.blocking(db, task), verification.verdict_on(db, task.id, tree)
        unheeded = list(comments.unheeded(db, task, Anchors(git, tree)))
        below = {it.task_id: tasks.get(db, it.task_id) for it in carries}
        others = [
            it for it in tasks.of_project(db, task.project_id) if _competes(it, task) and it.id not in below
        ]
    shared = [(it, sorted(theirs.intersection(paths))) for it, theirs in _changed_paths(workspace, others)]
    if accept := required_checks.project_commands(workspace).proof.accept:
        made = proofs.about_present_change(workspace, now)
        proof = proofs.for_a_merge(workspace, made, proofs.checks_for_a_merge(workspace))
    else:
        proof = proofs.current(workspace, now)
    behind = git.ask("rev-list", "--count", f"refs/heads/{task.branch.name}..{base}")
    return {
        "task_id": task.id,
        "into": into,
        "behind": int(behind) if behind else None,
        "tree": tree,
        "paths": paths,
        "with_tasks": [_carried(below[it.task_id], content.has_moved_on(workspace, it)) for it in carries],
        "checks": [check.text for check in required_checks.required(workspace).checks],
        "verification": verdict,
        "proof": proof.found.verdict if proof else None,
        "proof_accepted": bool(proof and proof.accepted),
        "accept": list(accept) if accept else None,
        "blocking_findings": len(blocking),
        "warnings": [*unheeded, *delivery_warnings.for_a_preview(workspace, base)],
        "merged": shapes.to_data(task.merge.landed),
        "same_paths": [
            {"task_id": other.id, "title": other.title, "paths": same} for other, same in shared if same
        ],
        **receipt.left_behind(workspace, tree),
    }


def _carried(task: Task, has_moved_on: bool) -> CarriedTask:
    shown = CarriedTask(task_id=task.id, title=task.title, has_moved_on=has_moved_on)
    return without_empty(shown, "has_moved_on")


def _competes(other: Task, task: Task) -> bool:
    live = other.worktree.made and other.state is not State.ABORTED
    unmerged = not other.merge.landed or other.merge.has_unmerged_work
    return live and unmerged and other.id != task.id and other.branch.merge_into == task.branch.merge_into


def _changed_paths(workspace: Workspace, others: list[Task]) -> list[tuple[Task, set[str]]]:
    ends = list(_ends(workspace, others))
    found = (
        trees.changed_paths(workspace.checkout(), [(start, end) for _, start, end in ends]) if ends else []
    )
    return [(other, paths) for (other, _, _), paths in zip(ends, found, strict=True)]


def _ends(workspace: Workspace, others: list[Task]) -> Iterator[tuple[Task, str, str]]:
    """Where each one's change starts and ends. One at rest is read from its records, without git."""
    for other in others:
        with workspace.store.read() as db:
            last = checkpoints.latest(db, other.id)
        base = other.branch.base
        if other.state in HOLDS_SLOT or other.merge.landed or not base or base.current.carries:
            with suppress(ReasonedError):
                change = content.change(Workspace(workspace.services, other))
                yield other, change.start, change.tree
        else:
            yield other, base.current.commit, last.sha if last else f"refs/heads/{other.branch.name}"
