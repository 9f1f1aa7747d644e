"""What was checked, on which content, what it cost and where it landed. It outlives the worktree."""

from contextlib import suppress

from vincent.engine.evidence import contributors, verification
from vincent.engine.reports import metrics, proof, receipt_text, review
from vincent.engine.services import Services
from vincent.engine.workspace import by_person, content, left_out
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.git.command import Git, GitError
from vincent.model import shapes
from vincent.model.evidence import Invocation, Landing, Verification
from vincent.model.replies.receipt import (
    LaneLeftovers,
    LeftBehind,
    Leftovers,
    ReceiptFacts,
    ReceiptLane,
    ReceiptReply,
    Revert,
    VerificationReply,
)
from vincent.model.replies.tasks import TaskReply
from vincent.model.task import Task
from vincent.store import comparisons, documents, step_runs, tasks, verifications


def receipt(services: Services, task: Task) -> ReceiptReply:
    workspace = Workspace(services, task)
    now = None if task.archived_from else by_person.files_now(workspace)
    tree, checkout = content.end_tree(workspace, now), workspace.checkout()
    with services.store.read() as db:
        runs, used = verifications.of_task(db, task.id), step_runs.used_by_tree(db, task.id)
        family = [documents.task(db, services.paths, it.id) for it in (task, *tasks.descendants(db, task.id))]
        overview, comparison = review.overview(db, checkout, task, tree), comparisons.latest(db, task.id)
        measured = list(metrics.of_task(db, checkout, task, tree))
    latest, verdict = verification.latest_runs(runs), verification.verdict(runs, tree)
    latest_ids = {run.id for run in latest}
    test_only = _test_only(checkout, runs, tree)
    made: ReceiptFacts = {
        "task_id": task.id,
        "base_sha": task.branch.base_sha,
        "end_tree": tree,
        "verification": verdict,
        "verifications": [_shown(run, tree, run.id in latest_ids) for run in runs],
        "final_verify_id": str(latest[-1].id) if latest and latest[-1].saw(tree) else None,
        "added_during_check": _added_during(checkout, runs, tree),
        "changed_since_check": _changed_since(checkout, latest[-1], tree) if verdict == "unverified" else [],
        "test_only": bool(test_only),
        "test_only_paths": test_only,
        "proof": proof.latest(workspace, now),
        "review": overview if overview["panels"] or overview["findings"] else None,
        "comparison": shapes.to_data(comparison, defaults=True),
        "metrics": measured,
        "cost": {
            "usd": used.cost_usd and round(used.cost_usd, 9),
            "usd_partial": any(it["cost_partial"] for it in family),
            "input_tokens": used.input_tokens,
            "output_tokens": used.output_tokens,
        },
        "children": [_lane(it) for it in family[1:]],
        "merged": shapes.to_data(task.merge.landed),
        "merged_with_more": _merged_with_more(checkout, task),
        "revert": _revert(task.id, task.merge.landed),
        "uncommitted": content.is_uncommitted(workspace, tree),
        **left_behind(workspace, tree),
    }
    return {**made, "text": receipt_text.of(made)}


def _merged_with_more(git: Git, task: Task) -> bool:
    """Whether its pull request was merged into other content than the task had."""
    landed, pull = task.merge.landed, task.pull_request
    if not (landed and landed.remote and pull and pull.state == "merged") or landed.carried_by:
        return False
    return trees.of_if_kept(git, landed.sha) != trees.of_if_kept(git, landed.tip)


def left_behind(workspace: Workspace, tree: str | None) -> LeftBehind:
    """What is no part of the task's content, though its steps made it, or the lanes that land with it."""
    with workspace.store.read() as db:
        lanes = [it for it in contributors.contributors(db, workspace.task())[1:] if it.parent_task_id]
    of_lanes: list[LaneLeftovers] = [
        {"task_id": lane.id, "lane_id": lane.lane_id, **left}
        for lane in lanes
        if any((left := _left_by(Workspace(workspace.services, lane), workspace, tree)).values())
    ]
    return {**_left_by(workspace, workspace, tree), "left_in_lanes": of_lanes}


def _left_by(maker: Workspace, lander: Workspace, tree: str | None) -> Leftovers:
    """What `maker` left outside its content.

    A stash is to be applied in the worktree of `lander`, since a joined lane's no longer counts.
    """
    stashes = left_out.stashed(maker, tree)
    return {
        "ignored_files": left_out.ignored_files(maker),
        "stashes": [
            {"sha": it.sha, "message": it.message, "command": left_out.apply_command(lander, it)}
            for it in stashes
        ],
    }


def _test_only(git: Git, runs: list[Verification], tree: str | None) -> list[str]:
    """The tests whose change alone turned a check green, but for those that have since been put back."""
    found, red = set[str](), dict[Invocation, str]()
    for run in runs:
        if paths := set(run.test_only_paths.splitlines()):
            with suppress(GitError):
                if tree and run.invocation in red:
                    paths &= trees.changes(git, red[run.invocation], tree).keys()
            found |= paths
        if run.outcome not in ("passed", "interrupted"):
            red[run.invocation] = run.tree_after
    return sorted(found)


def _added_during(git: Git, runs: list[Verification], tree: str | None) -> list[str]:
    """The files that appeared while a check ran, and are still there.

    Most are its own caches, but nothing proves that it read them.
    """
    found: set[str] = set()
    for before, after in {(run.tree_before, run.tree_after) for run in runs}:
        if added := {path for path, how in _changes(git, before, after).items() if how == "A"}:
            found |= added & _changes(git, before, tree).keys()
    return sorted(found)


def _changed_since(git: Git, run: Verification, tree: str | None) -> list[str]:
    return list(_changes(git, run.tree_after if run.only_added else run.tree_before, tree))


def _changes(git: Git, older: str, newer: str | None) -> dict[str, str]:
    """The paths that differ between two trees. Empty once the repository no longer has both."""
    with suppress(GitError):
        return trees.changes(git, older, newer or older)
    return {}


def _shown(run: Verification, tree: str | None, latest: bool) -> VerificationReply:
    return {
        "verify_id": str(run.id),
        "command": run.invocation.text,
        "run_id": run.run_id,
        "tree_before": run.tree_before,
        "tree_after": run.tree_after,
        "outcome": run.outcome,
        "exit_code": run.exit_code,
        "duration_s": run.duration_s,
        "saw_final_tree": run.saw(tree),
        "latest": latest,
    }


def _lane(lane: TaskReply) -> ReceiptLane:
    return {
        "task_id": lane["id"],
        "lane_id": lane["lane_id"],
        "parent_task_id": lane["parent_task_id"],
        "state": lane["state"],
        "verification": lane["verification"],
        "cost_usd": lane["cost_usd"],
    }


def _revert(task_id: int, merged: Landing | None) -> Revert:
    if merged is None:
        return {
            "kind": "not_recorded",
            "commits": [],
            "mainline": None,
            "command": None,
            "explanation": "It has not merged.",
        }
    target, why = {
        "squash": (merged.sha, "It landed as one commit."),
        "merge": (f"-m 1 {merged.sha}", "It landed as a merge commit, whose first parent is the base."),
        "ff_only": (
            f"$(git commit-tree -p {merged.target_before} -m 'Task {task_id}' '{merged.sha}^{{tree}}')",
            "It landed as several commits, which the command reverts as one.",
        ),
    }[merged.method]
    if merged.carried_by:
        why += f" That holds task {merged.carried_by} too, which was stacked on it."
    mainline = 1 if merged.method == "merge" else None
    command = f"git revert --no-edit {target}"
    return {
        "kind": merged.method,
        "commits": [merged.sha],
        "mainline": mainline,
        "command": command,
        "explanation": why,
    }
