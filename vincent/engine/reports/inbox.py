"""Lists what needs a person, each with the command that deals with it."""

from typing import get_args

from vincent.engine.evidence import findings
from vincent.engine.tasks import position
from vincent.model.proof import USUALLY_ACCEPTED
from vincent.model.reasons import Reason
from vincent.model.replies.overview import InboxItem, InboxReply, PausedTrigger
from vincent.model.replies.tasks import InboxKind, TaskReply
from vincent.model.text import abridged, sentence
from vincent.settings.paths import Paths
from vincent.store import documents, proofs, step_runs, tasks, triggers
from vincent.store.database import Reader

_SUMMARY_BYTES = 600
# Where a plain retry would only block again.
_FOR_A_BLOCK: dict[str, str] = {
    Reason.MERGE_CONFLICT: 'revise {id} "resolve the conflict"',
    Reason.REVIEW_BLOCKED: "revise {id} --all",
    Reason.NOT_PROVEN: "proof {id}",
    Reason.REJECTED: "revise {id} TEXT",
    Reason.COST_LIMIT: "budget {id} --max-cost USD",
    Reason.DEPENDENCY_FAILED: "skip {id}",
    Reason.CONDITION_ERROR: "skip {id}",
    Reason.RESTRICTED_UNSUPPORTED: "retry {id} --agent NAME",
    Reason.INPUT_UNSUPPORTED: "retry {id} --agent NAME",
    Reason.BRANCH_EXISTS: "retry {id} --branch NAME",
    Reason.BRANCH_NAME_INVALID: "retry {id} --branch NAME",
    Reason.WORKTREE_MISSING: "retry {id} --branch NAME",
    Reason.INVALID_SNAPSHOT: "cancel {id}",
    Reason.PLATFORM_UNSUPPORTED: "cancel {id}",
    # Something outside the task must be mended first, and the block's whole message says what.
    **dict.fromkeys(
        (
            *(Reason.AGENT_UNAVAILABLE, Reason.AGENT_UNAUTHENTICATED),
            *(Reason.SHELL_UNAVAILABLE, Reason.RUNNER_UNAVAILABLE),
            *(Reason.PROJECT_PATH_MISSING, Reason.WORKTREE_PATH_OCCUPIED),
            *(Reason.BASE_BRANCH_MISSING, Reason.BASE_DIRTY, Reason.BASE_REWRITTEN),
            *(Reason.PUSH_REJECTED, Reason.PULL_REQUEST_CLOSED),
        ),
        "show {id}",
    ),
}
_CHECKS = {"passed": "Its checks pass.", "unverified": "It has changed since it was checked."}


def inbox(db: Reader, paths: Paths, project_id: int | None, limit: int | None) -> InboxReply:
    """The most pressing kind first, and in each kind the oldest task.

    With a `limit`, each item has its task too, so that a client can answer it in place.
    """
    order = {kind: place for place, kind in enumerate(get_args(InboxKind))}
    found = sorted(documents.needing_a_person(db, project_id), key=lambda it: (order[it[1]], it[0]))
    paused: list[PausedTrigger] = [
        {"id": it.id, "name": it.name, "reason": it.paused_because}
        for it in triggers.every(db, project_id)
        if it.paused_because
    ]
    items = [
        _item(db, documents.task(db, paths, task_id), kind, whole=limit is not None)
        for task_id, kind in found[:limit]
    ]
    shown: InboxReply = {"items": items, "paused_triggers": paused} if paused else {"items": items}
    return shown if limit is None else shown | {"total": len(found)}


def _item(db: Reader, task: TaskReply, kind: InboxKind, *, whole: bool) -> InboxItem:
    summary, verb = _need(db, task, kind)
    item: InboxItem = {
        "task_id": task["id"],
        "kind": kind,
        "summary": abridged(summary, _SUMMARY_BYTES),
        "command": f"vincent task {verb.format(id=task['id'])}",
        "title": task["title"],
        "project_name": task["project_name"],
        "since": task["finished_at"] or task["updated_at"],
    }
    return item | {"task": task, "text": summary} if whole else item


def _need(db: Reader, task: TaskReply, kind: InboxKind) -> tuple[str, str]:
    """What the task waits for, and the words after `vincent task` that give it."""
    stored = tasks.get(db, task["id"])
    if kind == "question":
        asked = stored.pending_input
        return asked.summary if asked else "", "answer {id}"
    if kind == "gate":
        instructions = step_runs.open_gate_text(db, task["id"])
        return instructions or f"It waits at the gate {task['step_name']}.", "approve {id}"
    if kind == "no_changes":
        return step_runs.last_message(db, task["id"]) or "It changed nothing.", "revise {id} TEXT"
    if kind == "blocked" and task["block_message"]:
        run = position.blocked_run(db, stored) if task["block_reason"] == Reason.AGENT_ERROR else None
        if run and run.step_type == "review":  # No reviewer answered, perhaps since none is installed.
            return task["block_message"], "show {id}"
        return task["block_message"], _FOR_A_BLOCK.get(task["block_reason"] or "", "retry {id}")
    if kind == "blocked":
        return f"It is done, and a check fails; see `vincent task receipt {task['id']}`.", "revise {id} TEXT"
    if blocking := findings.blocking(db, stored):
        return sentence(findings.objection(blocking)), "revise {id} --all"
    checks = _CHECKS.get(task["verification"] or "", "It has not been checked.")
    if (pull := task["pull_request"]) and pull["state"] == "open":
        how = "lacks its latest work" if task.get("unpushed") else "is open"
        return f"Its pull request {how}: {pull['url']}", "pr {id} --watch"
    if pull and pull["state"] == "closed":
        return f"Its pull request was closed without a merge: {pull['url']}", "show {id}"
    if pull and pull["state"] == "merged" and not task["merged"]:
        return "Its pull request was merged, but its work has not reached its base.", "pr {id}"
    if pull and pull["state"] == "merged":
        return f"{checks} It has changed since its pull request was merged.", "pr {id}"
    if task.get("conflicts"):
        return f"It conflicts with {task['merge_into']}.", "merge {id} --fix"
    if verdict := task["proof"]:
        found = next(
            it.found for it in reversed(proofs.of_task(db, task["id"])) if it.found.verdict == verdict
        )
        accept = stored.settings.commands.proof.accept or USUALLY_ACCEPTED
        if verdict not in USUALLY_ACCEPTED or verdict not in accept:
            return f"Its verdict is {verdict}. {found.summary}", "proof {id}"
        if verdict != "not_applicable":
            checks += f" Its verdict is {verdict}." + f" {found.summary}" * (verdict == "tests_only")
    elif task.get("proof_outdated"):
        return f"{checks} Its proof is out of date.", "prove {id}"
    return checks, "merge {id}" if task["merge_into"] else "merge {id} --into BRANCH"
