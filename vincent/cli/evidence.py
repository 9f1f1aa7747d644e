"""Merging and checking, which wait for their outcomes, and the journal."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from vincent.cli.console import Console
from vincent.cli.main import FAILED, NEEDS_PERSON
from vincent.cli.narrator import Narrator
from vincent.cli.performing import as_typed, perform
from vincent.cli.viewing import follow
from vincent.cli.watching import exit_code
from vincent.client import following
from vincent.client.api import Client, RefusedError, pieces
from vincent.client.commands import BY_PATH
from vincent.client.runs import every_run, new_runs, with_runs
from vincent.client.table import Values
from vincent.client.views import evidence, needs, task_state
from vincent.client.views.lines import BOLD, GOOD, WARN, Span, facts, paragraph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.cli.program import Handler
    from vincent.model.replies.tasks import StepRunReply, TaskDetail

_OF_A_CHECK = ("__check", "__setup", "__prove", "__trial")


def merge(client: Client, console: Console, values: Values) -> int:
    """Queues them all, and then shows each. It exits with the gravest of their codes."""
    values |= {"ids": _lowest_first(client, values["ids"])}
    if values["detach"]:
        return perform("task merge", client, console, values)
    asked: dict[int, tuple[TaskDetail, list[str]] | RefusedError] = {}
    for task_id in values["ids"]:
        try:
            before = client.task(task_id)
            asked[task_id] = before, BY_PATH["task merge"].call(client, values | {"id": task_id})["warnings"]
        except RefusedError as error:
            asked[task_id] = error

    def show(client: Client, console: Console, values: Values) -> int:
        if isinstance(answer := asked[values["id"]], RefusedError):
            raise answer
        return _show_merge(client, console, *answer)

    codes = _each(client, console, values, "task merge", show)
    if len(codes) > 1:
        words = {0: "merged", FAILED: "not merged", NEEDS_PERSON: "not merged, and needs you"}
        outcomes = (
            [Span(f"Task {it}: {words[code]}.", WARN if code else GOOD)] for it, code in codes.items()
        )
        console.tell([[], *outcomes])
    return max(codes.values())


def check(client: Client, console: Console, values: Values) -> int:
    return watch_each(client, console, values, "task check", _check)


def sync(client: Client, console: Console, values: Values) -> int:
    return watch_each(client, console, values, "task sync", _sync)


def watch_each(client: Client, console: Console, values: Values, name: str, act: Handler) -> int:
    """Acts on each task and gives the gravest exit code. With --detach it only sends the requests."""
    if values["detach"]:
        return perform(name, client, console, values)
    return max(_each(client, console, values, name, act).values())


def _each(client: Client, console: Console, values: Values, name: str, act: Handler) -> dict[int, int]:
    """The exit code for each task. One that refuses does not keep the rest from being tried."""
    codes: dict[int, int] = {}
    for task_id in values["ids"]:
        if len(values["ids"]) > 1 and not console.as_json:
            console.show([*([[]] if codes else []), [Span(f"Task {task_id}", BOLD)]])
        try:
            codes[task_id] = act(client, console, values | {"id": task_id})
        except RefusedError as error:
            console.complain(as_typed(BY_PATH[name], str(error)))
            codes[task_id] = FAILED
    return codes


def _lowest_first(client: Client, ids: Sequence[int]) -> list[int]:
    """The tasks in their order, but each after those of them that it waited for, as a stacked one has."""
    ordered: dict[int, None] = {}

    def add(task_id: int) -> None:
        if len(ids) > 1 and task_id not in ordered:
            with suppress(RefusedError):
                for below in client.task(task_id).get("after", ()):
                    add(below)
        ordered.setdefault(task_id)

    for it in ids:
        add(it)
    return [it for it in ordered if it in ids]


def _sync(client: Client, console: Console, values: Values) -> int:
    before = client.task(task_id := values["id"])
    console.warn(BY_PATH["task sync"].call(client, values)["warnings"])
    task = follow(client, console, task_id, seen=every_run(before))
    console.answer(task, needs.at_rest(task))
    return exit_code(task) or (0 if any_succeeded(new_runs(before, task), "sync") else FAILED)


def _show_merge(client: Client, console: Console, before: TaskDetail, warnings: list[str]) -> int:
    console.warn(warnings)
    task = follow(client, console, task_id := before["id"], seen=every_run(before))
    if merge_was_cancelled(before, task):
        return report_cancelled_merge(console, task)
    if code := exit_code(task):
        console.answer(task, needs.at_rest(task))
        return code
    task = once_archived(client, task)
    lines = [[], *evidence.receipt(client.get(f"/tasks/{task_id}/receipt"), console.width)]
    console.answer(task, [*lines, [], task_state.state_line(task)] if "tidied" in task else lines)
    console.tell(line for note in task.get("tidied", {}).get("notes", ()) for line in paragraph(note, WARN))
    return 0


def once_archived(client: Client, task: TaskDetail) -> TaskDetail:
    """Waits while the daemon archives the task by itself."""
    if not task.get("archiving"):
        return task
    changes = partial(following.changes, client, task["id"], output=False)
    return following.through_restarts(client, lambda: next(it for it in changes() if not it.get("archiving")))


def _check(client: Client, console: Console, values: Values) -> int:
    """Exits 0 only if the check that it asked for passed."""
    task, runs = run_checks(client, console, values, "task check")
    lines = facts(evidence.checks(client.get(f"/tasks/{task['id']}/receipt")))
    console.answer(task, [[], *lines, *needs.at_rest(task)])
    return 0 if any((run["step_id"], run["state"]) == ("__check", "succeeded") for run in runs) else FAILED


def run_checks(
    client: Client, console: Console, values: Values, name: str
) -> tuple[TaskDetail, list[StepRunReply]]:
    """Asks for a check or a proof, and shows it until it is over. Gives the task and the new attempts."""
    before = client.task(task_id := values["id"])
    console.warn(BY_PATH[name].call(client, values).get("warnings", ()))
    narrator = Narrator(client, console, bool(values.get("verbose")), every_run(before))

    def watch() -> TaskDetail:
        for task in following.changes(client, task_id, output=not console.as_json):
            if not console.as_json:
                checks = [it for it in every_run(task) if it["step_id"].startswith(_OF_A_CHECK)]
                narrator.catch_up(with_runs(task, checks))
            if exit_code(task) is not None or (task["state"] != "queued" and not task.get("checking")):
                return task
        raise AssertionError("the stream ends only with an error")

    task = following.through_restarts(client, watch)
    return task, new_runs(before, task)


def merge_was_cancelled(before: TaskDetail, task: TaskDetail) -> bool:
    """Whether the merge that was asked of `before` left the task done, without having run to its end."""
    ran = any_succeeded(new_runs(before, task), "merge", "pull_request")
    return exit_code(task) == 0 and task["merged"] == before["merged"] and not ran


def any_succeeded(runs: Sequence[StepRunReply], *step_types: str) -> bool:
    return any(run["step_type"] in step_types and run["state"] == "succeeded" for run in runs)


def report_cancelled_merge(console: Console, task: TaskDetail) -> int:
    console.answer(task, ())
    again = f"vincent task merge {task['id']}"
    console.complain(
        f"the merge of task {task['id']} was cancelled, and nothing landed; `{again}` tries again"
    )
    return FAILED


def journal(client: Client, console: Console, values: Values) -> int:
    with client.open("GET", f"/tasks/{values['id']}/journal") as reply:
        for piece in pieces(reply):
            # Written again in ASCII, since JSON lets some control characters through as they are.
            print("\n".join(json.dumps(json.loads(line)) for line in piece.split(b"\n")[:-1]), flush=True)
    return 0
