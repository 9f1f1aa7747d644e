"""Starts work: `vincent run` takes a sentence to a checked commit, `task add` queues, and `ask` answers."""

from __future__ import annotations

from pathlib import Path

from vincent.cli import drafting, patches
from vincent.cli.console import Aside, Console
from vincent.cli.evidence import merge_was_cancelled, report_cancelled_merge
from vincent.cli.performing import as_typed, perform
from vincent.cli.verbs.work import RUN
from vincent.cli.viewing import follow
from vincent.cli.watching import exit_code
from vincent.client.api import Client, NoDaemonError, RefusedError
from vincent.client.commands import BY_PATH
from vincent.client.commands.tasks import create, own_programs
from vincent.client.launching import require_daemon
from vincent.client.runs import every_run
from vincent.client.table import Values
from vincent.client.views import (
    action_replies,
    diff,
    evidence,
    figures,
    github,
    needs,
    proof,
    review,
    task_state,
)
from vincent.client.views.lines import BOLD, GOOD, WARN, Line, Span, facts
from vincent.model.errors import InvalidError
from vincent.model.text import heading_and_rest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.receipt import ReceiptReply
    from vincent.model.replies.tasks import TaskDetail, TaskSummary


def run(client: Client, console: Console, values: Values) -> int:
    values |= drafting.work(values) | drafting.base(console, values) | own_programs()
    require_daemon(client)
    try:
        created = create(client, values)
    except RefusedError as error:
        raise InvalidError(as_typed(RUN, str(error))) from error
    console.warn(created["warnings"])
    if values["detach"]:
        console.answer(created, action_replies.created(created, console.width))
        console.note(f"Watch it with `vincent task logs -f {created['id']}`.")
        return 0
    if not console.as_json:
        console.show([[Span(f"Task {created['id']}: {created['title']}", BOLD)]])
    # A run's own workflow has a merge step.
    merges_after = values["merge"] and "merge" not in (values["run"] or ())
    try:
        task = follow(client, console, created["id"], values["verbose"])
    except (KeyboardInterrupt, NoDaemonError):
        console.warn([_merge_is_dropped(created)] if merges_after else ())
        raise
    unfinished = task["state"] not in ("done", "aborted", "archived")
    if merges_after and task["state"] == "done" and not _all_merged(task):
        client.post(f"/tasks/{task['id']}/merge")
        before, task = task, follow(client, console, task["id"], values["verbose"], every_run(task))
        if merge_was_cancelled(before, task):
            return report_cancelled_merge(console, task)
    if "comparison" in task and not console.as_json:
        console.show([[], *review.comparison(task["comparison"], console.width)])
    console.answer(task, () if console.as_json else [[], *_conclusion(client, task, console.width)])
    console.warn([_merge_is_dropped(task)] if merges_after and unfinished else ())
    return exit_code(task) or 0


def add(client: Client, console: Console, values: Values) -> int:
    if text := drafting.typed(values["text"]):
        if values["title"]:
            raise InvalidError("give TEXT or --title, not both")
        title, rest = heading_and_rest(text)
        description = "\n\n".join(filter(None, (rest, values["description"])))
        values |= {"title": title, "description": description or None}
    return perform("task add", client, console, values | drafting.workflow_file(values))


def ask(client: Client, console: Console, values: Values) -> int:
    """Prints the answer alone on stdout. With --verbose, the agent's work on the way to it goes to stderr."""
    values["question"] = drafting.typed(values["question"])
    values |= {} if values["task_id"] else drafting.base(console, values)
    require_daemon(client)
    created = BY_PATH["ask"].call(client, values)
    console.warn(created["warnings"])
    earlier = [it for it in every_run(client.task(created["id"])) if it["finished_at"] and values["continue"]]
    task = follow(client, Aside(as_json=not values["verbose"]), created["id"], values["verbose"], earlier)
    if code := exit_code(task):
        console.answer(task, needs.at_rest(task))
        return code
    console.answer(task, action_replies.answer(task, console.width) if "last_message" in task else ())
    return 0


def _merge_is_dropped(task: TaskSummary) -> str:
    return (
        f"--merge ends with this command, and will not merge task {task['id']}. "
        f"Once the task is done, run `vincent task merge {task['id']}`."
    )


def _conclusion(client: Client, task: TaskDetail, cells: int) -> list[Line]:
    worktree = Path(task["worktree_path"]) if task["worktree_path"] else None
    present = worktree and worktree.is_dir()
    changes = patches.changed_files(client, task["id"]) if present else []
    reviewed = any(run["step_type"] == "review" for run in task["steps"])
    receipt: ReceiptReply | None = (
        client.get(f"/tasks/{task['id']}/receipt") if present or task["verification"] else None
    )
    judged = receipt and (task["verification"] or task.get("proof") or receipt.get("metrics"))
    about = [
        ("Branch", present and task["branch_name"]),
        *(evidence.checks(receipt) if receipt and judged else ()),
        *(evidence.left_behind(receipt) if receipt else ()),
        ("Review", reviewed and review.summary(client.get(f"/tasks/{task['id']}/findings"))),
        *github.facts(task.get("pull_request")),
        evidence.merge_fact(task),
        ("Cost", figures.cost(task)),
        ("Tokens", figures.tokens(task)),
    ]
    proved = receipt.get("proof") if receipt else None
    doubted = proved and proved["current"] and proved["verdict"] in ("tests_changed", "not_reproducible")
    shown_evidence = proof.evidence(proved) if proved and doubted else []
    if task["state"] != "done":
        stat = diff.stat(changes, cells) if changes else []
        return [task_state.state_line(task), *facts(about), *shown_evidence, *stat, *needs.need(task)]
    uncommitted = receipt.get("uncommitted") if receipt else None
    if uncommitted is None and worktree and present:  # An older daemon's receipt does not say.
        uncommitted = bool(drafting.git(worktree, "status", "--porcelain"))
    return [
        [
            Span(f"Task {task['id']} is done.", GOOD),
            Span(" Some of its work is not committed." if uncommitted else "", WARN),
        ],
        *facts(about),
        *shown_evidence,
        *diff.stat(changes, cells),
        *([Span(it, WARN)] for it in needs.loose_ends(task)),
        [],
        *facts(_next_commands(task, bool(changes))),
    ]


def _all_merged(task: TaskSummary) -> bool:
    return bool(task["merged"]) and not task.get("has_unmerged_work")


def _next_commands(task: TaskSummary, changed: bool) -> list[tuple[str, object]]:
    number = task["id"]
    unproved = task["verification"] == "passed" and not task.get("proof")
    prove = ("Prove it", unproved and f"vincent task prove {number}")
    revise = ("Ask for changes", f'vincent task revise {number} "…"')
    archive = f"vincent task archive {number}"
    if _all_merged(task):
        return [("Its receipt", f"vincent task receipt {number}"), prove, ("Tidy up", archive)]
    if (pull := task.get("pull_request")) and pull["state"] == "open":
        return [revise, ("Tend it further", f"vincent task pr {number} --watch")]
    if not changed:
        return [revise, ("Or tidy up", archive)]
    merge = ("Merge it", task["merge_into"] and f"vincent task merge {number}")
    if proof.casts_doubt(task.get("proof")):
        prove = ("Read its proof", f"vincent task proof {number}")
    return [("Read it", f"vincent task diff {number}"), prove, revise, merge]
