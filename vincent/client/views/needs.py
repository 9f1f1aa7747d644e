"""What a task wants of a person, with the commands that give it."""

from __future__ import annotations

from vincent.client.views import proof
from vincent.client.views.lines import BAD, BOLD, DIM, WARN, Line, Span, paragraph
from vincent.client.views.step_runs import last_run
from vincent.client.views.task_state import lanes_needing_a_person, state_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import PendingInputReply, QuestionReply, TaskDetail


def need(task: TaskDetail) -> list[Line]:
    """What the task wants of a person, and the command that gives it."""
    number = task["id"]
    if task["state"] == "blocked":
        last = last_run(task) if task["steps"] else None
        if not last or last["step_id"] != "__repair" or last["step_name"] == "revise":
            return paragraph(task["block_message"] or "", BAD)
        advice = f"A repair has {last['state']} since. See if it helped with `vincent task retry {number}`."
        return [*paragraph(task["block_message"] or "", DIM), [Span(advice, WARN)]]
    if task["state"] == "awaiting_gate":
        return [
            *gate(task),
            [Span(f"Decide with `vincent task approve {number}` or `vincent task reject {number}`.", WARN)],
            [Span(f'Or ask for changes with `vincent task revise {number} "…"`.', WARN)],
        ]
    if task["state"] == "awaiting_input":
        return [*enquiry(task["pending_input"]), [Span(f"Reply with `vincent task answer {number}`.", WARN)]]
    if task["state"] in ("done", "aborted"):
        return [[Span(it, WARN)] for it in loose_ends(task)]
    if said := hold_up(task):
        return [[Span(said, WARN)]]
    if task["queued_reason"] == "waiting":
        return [[Span(f"End its wait with `vincent task poke {number}`.", DIM)]]
    if task["state"] == "paused":
        return [[Span(f"Let it go on with `vincent task resume {number}`.", WARN)]]
    return [
        [Span(f"A lane needs you: `vincent task show {lane}`.", WARN)]
        for lane in lanes_needing_a_person(task)
    ]


def hold_up(task: TaskDetail) -> str:
    """Names the task that needs a person before this one can start. Empty if there is none."""
    if not (other := task.get("held_up_by")):
        return ""
    said = f"Task {task['id']} waits for task {other['id']}, which is {other['state']}."
    return f"{said} See `vincent task show {other['id']}`."


def at_rest(task: TaskDetail) -> list[Line]:
    """The state in which a command leaves a task, and what the task needs."""
    return [state_line(task), *need(task)]


def loose_ends(task: TaskDetail) -> list[str]:
    """What a finished task leaves open, each with its command."""
    number, ends = task["id"], list(task.get("lanes_alone", ()))
    if task.get("pending_steers"):
        ends.append(f"A message has reached no agent. Send it with `vincent task revise {number} --all`.")
    if not (task.get("outcome") == "unmerged" or task.get("has_unmerged_work")) or task.get("joins_parent"):
        return ends
    if task["verification"] == "failed":
        ends.append(
            f'A check fails. Have it mended with `vincent task revise {number} "…"`, '
            f"or run `vincent task check {number}`."
        )
    elif task["verification"] != "passed":
        ends.append(f"Its changes have not been checked. Check them with `vincent task check {number}`.")
    elif proof.casts_doubt(task.get("proof")):
        ends.append(f"Its verdict is {task['proof']}. Read the evidence with `vincent task proof {number}`.")
    elif task.get("proof_outdated"):
        ends.append(f"Its proof is out of date. Make a new one with `vincent task prove {number}`.")
    if task.get("unpushed"):
        ends.append(f"Its pull request lacks its latest work. Push that with `vincent task pr {number}`.")
    if task.get("conflicts"):
        ends.append(
            f"It conflicts with its base. `vincent task merge {number} --fix` has the agent resolve that."
        )
    if task["state"] == "aborted":
        ends.append(f"Its work is kept. Take it up again with `vincent task reopen {number}`.")
    elif task["merged"]:
        ends.append(
            f"Land its new work with `vincent task {'pr' if task.get('pull_request') else 'merge'} {number}`."
        )
    return ends


def gate(task: TaskDetail) -> list[Line]:
    run = last_run(task)
    instructions = paragraph(run["result_summary"], indent="  ") if run["result_summary"] else []
    return [[Span(f"Task {task['id']} waits at the gate {run['step_name']}.", BOLD)], *instructions]


def enquiry(pending: PendingInputReply) -> list[Line]:
    if permission := pending.get("permission"):
        return [
            [Span(f"The agent asks to use {permission['tool']}:", BOLD)],
            *paragraph(permission["summary"], indent="  "),
        ]
    return [line for asked in pending["questions"] for line in question(asked)]


def question(asked: QuestionReply) -> list[Line]:
    options = [[Span(f"  {n}. ", DIM), Span(option)] for n, option in enumerate(asked.get("options", ()), 1)]
    several = [[Span("  (one or more)", DIM)]] if asked.get("multi_select") else []
    return [*paragraph(asked["text"], BOLD), *options, *several]
