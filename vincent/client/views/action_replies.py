"""What is said after an action on a task."""

from __future__ import annotations

from vincent.client.views import figures
from vincent.client.views.lines import BOLD, DIM, WARN, Line, Span, paragraph
from vincent.client.views.task_state import state, state_line
from vincent.model.text import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import ActionReply, Deleted
    from vincent.model.replies.tasks import TaskDetail, TaskSummary


def outcome(task: ActionReply, cells: int) -> list[Line]:
    """Where an action has left a task, and what else it did."""
    line = state_line(task)
    if delivery := task.get("delivery"):
        bearer = "The agent has" if delivery == "live" else "Its next agent prompt will carry"
        line.append(Span(f" {bearer} the message."))
    line += (Span(f" {it}") for it in _handed_back(task))
    if branch := task.get("branch"):
        deleted = f"was deleted: it had no commits that {task['base_branch']} lacks"
        deleted = "was deleted: all of its work has landed" if branch.get("landed") else deleted
        fates = {"deleted": deleted, "has_commits": "is kept"}
        fate = fates.get(branch["result"]) or f"is kept: {branch['error']}"
        line.append(Span(f" The branch {branch['name']} {fate}."))
    rescues = (
        f"Task {it['task_id']} had unsaved work. To get it back: {it['command']}"
        for it in task.get("saved", ())
    )
    return [line, *([Span(rescue, WARN)] for rescue in rescues)]


def followed_up(task: ActionReply, cells: int) -> list[Line]:
    again = f"It has merged before. Merge what this adds with `vincent task merge {task['id']}`."
    unchecked = f"A follow-up runs no check of its own; `vincent task check {task['id']}` does afterwards."
    return [*outcome(task, cells), *paragraph(f"{unchecked}\n{again}" if task["merged"] else unchecked, DIM)]


def _handed_back(task: ActionReply) -> list[str]:
    said = []
    if changed := task.get("changed_files"):
        said.append(f"You changed {first_few(changed)}.")
    if steps := task.get("done_by_hand"):
        said.append(
            f"Only the check of {', '.join(it.strip('_') for it in steps)} runs, "
            "since you have finished that step."
        )
    return said


def revised(task: ActionReply, cells: int) -> list[Line]:
    """Where a request for changes has gone."""
    number, count = task["id"], len(task.get("finding_ids", ()))
    what = f"your request, with {figures.counted(count, 'comment')}," if count else "your request"
    when = {
        "paused": f"once you run `vincent task resume {number}`",
        "awaiting_input": f"once you have run `vincent task answer {number}`",
        "awaiting_children": "once its lanes have finished",
    }.get(task["state"])
    if not when:
        when = {"live": "now", "next_attempt": "before its next gate, wait, merge or end"}.get(
            task.get("delivery", ""), "next"
        )
    return [[*state_line(task), Span(" ".join([f" Its agent gets {what} {when}.", *_handed_back(task)]))]]


def answer(task: ActionReply | TaskDetail, cells: int) -> list[Line]:
    """The answer to a question, or that it is on its way."""
    if isinstance(said := task.get("last_message"), str):
        return paragraph(said)
    return [[Span(f"Task {task['id']} is finding the answer.")]]


def deleted(gone: Deleted, cells: int) -> list[Line]:
    branch = f" Its branch {gone['branch']} stays." if gone["branch"] else ""
    return [[Span(f"Task {gone['id']} is deleted.{branch}")]]


def created(task: TaskSummary, cells: int) -> list[Line]:
    where = Span(f", for the branch {task['branch_name']}.")
    return [[Span(f"Task {task['id']}", BOLD), Span(" is "), state(task), where]]


def budget(task: TaskSummary, cells: int) -> list[Line]:
    own = caps(task)
    allowed = f"{own}, unless config.yaml has a tighter cap" if own else "as much as config.yaml allows"
    return [[Span(f"Task {task['id']} may use {allowed}.")]]


def caps(task: TaskSummary) -> str:
    usd, tokens = task["max_task_cost_usd"], task["max_task_tokens"]
    return " and ".join(
        filter(None, (figures.money(usd) if usd else "", f"{tokens:,} tokens" if tokens else ""))
    )
