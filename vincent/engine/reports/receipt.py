"""What was checked, on which content, what it cost and where it landed. It outlives the worktree."""

import re
from collections.abc import Iterator
from contextlib import suppress

from vincent.engine.evidence import contributors, verification
from vincent.engine.reports import metrics, proof, review
from vincent.engine.services import Services
from vincent.engine.workspace import content, left_out
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.git.command import Git, GitError
from vincent.model import shapes
from vincent.model.evidence import Invocation, Landing, Verification
from vincent.model.proof import USUALLY_ACCEPTED
from vincent.model.replies.automation import MetricReply
from vincent.model.replies.proof import ProofReply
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
from vincent.model.text import fenced, first_few, one_line
from vincent.store import comparisons, documents, step_runs, tasks, verifications

_VERDICTS = {
    "passed": "the last check passed on exactly this content",
    "failed": "the latest run of a check failed",
    "unverified": "the content has changed since it was last checked",
    "not_applicable": "no check was ever run",
}
_FRESHNESS = {"current": "of exactly this content", "stale": "of earlier content", "unknown": "by no panel"}


def receipt(services: Services, task: Task) -> ReceiptReply:
    workspace = Workspace(services, task)
    tree, checkout = content.end_tree(workspace), workspace.checkout()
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
        "proof": proof.latest(workspace),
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
    return {**made, "text": "\n".join(_markdown(made)).strip() + "\n"}


def _merged_with_more(git: Git, task: Task) -> bool:
    """Whether its pull request was merged into other content than the task had."""
    landed, pull = task.merge.landed, task.pull_request
    if not (landed and landed.remote and pull and pull.state == "merged") or landed.carried_by:
        return False
    return len({git.ask("rev-parse", f"{it}^{{tree}}") for it in (landed.sha, landed.tip)}) > 1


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


def _markdown(made: ReceiptFacts) -> Iterator[str]:
    yield f"### Receipt for task {made['task_id']}\n"
    proved = made["proof"] if made["proof"] and made["proof"]["current"] else None
    doubted = made["verification"] == "passed" and proved and proved["verdict"] not in USUALLY_ACCEPTED
    heading = "Passed, but not proven" if doubted else made["verification"].replace("_", " ").capitalize()
    yield f"**{heading}:** {_VERDICTS[made['verification']]}.\n"
    yield from _proof(made["proof"]) if made["proof"] else ()
    if latest := [run for run in made["verifications"] if run["latest"]]:
        yield "| Check | Outcome | Time | On the final content |\n|---|---|---|---|"
        for run in latest:
            cells = (_code(run["command"]).replace("|", "\\|"), run["outcome"], f"{run['duration_s']:.1f} s")
            yield f"| {' | '.join(cells)} | {'yes' if run['saw_final_tree'] else 'no'} |"
        yield ""
    if added := made["added_during_check"]:
        yield f"These appeared while a check ran, which may not have read them: {_files(added)}.\n"
    if changed := made["changed_since_check"]:
        yield f"Changed since the last check began: {_files(changed)}.\n"
    yield from _left_warnings(made, "**Warning:**")
    for lane in made["left_in_lanes"]:
        yield from _left_warnings(lane, f"**Warning:** in lane {_code(lane['lane_id'])},")
    if made["test_only"]:
        files = _files(made["test_only_paths"])
        yield f"**Warning:** a failing check turned green through changes to tests alone: {files}.\n"
    yield from (f"- {label}: {value}" for label, value in _facts(made) if value)


def _proof(it: ProofReply) -> Iterator[str]:
    if not it["current"]:
        yield f"**Proof:** the verdict {_code(it['verdict'])} was about an earlier change.\n"
        return
    accepted = " A person accepted this verdict." * it["accepted"]
    yield f"**Proof: {it['verdict'].replace('_', ' ')}.** {_plain(it['summary'])}{accepted}\n"
    if places := [f"{lines['path']}:{lines['start_line']}-{lines['end_line']}" for lines in it["untested"]]:
        yield f"The check does not miss these hunks when they are put back: {_files(places)}.\n"
    if it["evidence"]:
        yield f"<details><summary>Evidence</summary>\n\n{fenced(it['evidence'])}\n\n</details>\n"


def _plain(text: str) -> str:
    """One line of Markdown that shows as `text`, although that holds the names of files."""
    return re.sub(r"[\\`*_\[\]<>&~|!]", r"\\\g<0>", one_line(text, 2000)).replace("@", "@<!-- -->")


def _left_warnings(left: Leftovers, lead: str) -> Iterator[str]:
    if ignored := left["ignored_files"]:
        yield f"{lead} checks can read these ignored files, but they never land: {_files(ignored)}.\n"
    for stash in left["stashes"]:
        yield f"{lead} no merge lands what is left in the stash: {_code(stash['message'])}.\n"


def _metric(it: MetricReply) -> tuple[str, str]:
    values = (f"{sample['value']:.12g}" for sample in it["samples"] if sample["kept"])
    changed = "" if it["is_current"] else " (the files have changed since)"
    if suspect := sorted({path for sample in it["samples"] for path in sample["suspect"]}):
        changed += f". **Warning:** it changed {_files(suspect)}, which that command names"
    return (
        f"Metric {_code(it['command'])}",
        f"{' → '.join(values)}, in {len(it['samples']) - 1} passes{changed}",
    )


def _facts(made: ReceiptFacts) -> Iterator[tuple[str, str | None]]:
    cost, merged = made["cost"], made["merged"]
    yield "Base", made["base_sha"] and _code(made["base_sha"][:12])
    yield "Tree", made["end_tree"] and _code(made["end_tree"][:12])
    price = (
        f"${cost['usd']:.2f}{'+' * cost['usd_partial']}" if cost["usd"] else "unpriced" * cost["usd_partial"]
    )
    tokens = cost["input_tokens"] + cost["output_tokens"]
    yield "Cost", ", ".join(filter(None, (price, f"{tokens:,} tokens" if tokens else "")))
    yield from map(_metric, made["metrics"])
    yield "Lanes", ", ".join(f"{_code(lane['lane_id'] or '')} ({lane['state']})" for lane in made["children"])
    if comparison := made["comparison"]:
        yield f"Best of {len(comparison['ranking'])}", _code(comparison["rationale"])
    if review := made["review"]:
        counts = ", ".join(f"{count} {severity}" for severity, count in review["open_counts"].items())
        yield "Review", f"{_FRESHNESS[review['freshness']]}; open findings: {counts}"
        for it in (it for it in review["findings"] if it["status"] == "open" and not it["pre_existing"]):
            yield f"Open ({it['severity']})", _code(f"{it['location']['path']}: {it['title']}")
    if merged:
        unchecked = "" if merged["checked"] else ", **with no check to run**"
        along = f", with task {merged['carried_by']}" if "carried_by" in merged else ""
        where = f"into {_code(merged['into'])} as {_code(merged['sha'][:12])} ({merged['method']})"
        more = ", **with commits that its checks did not see**" * made["merged_with_more"]
        yield "Merged", f"{where}{along}{unchecked}{more}"
        yield "To revert", _code(made["revert"]["command"] or "")


def _files(paths: list[str]) -> str:
    return first_few([_code(path) for path in paths], 10)


def _code(text: str) -> str:
    """A Markdown code span that nothing in the text can end."""
    text = one_line(text, 300)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
