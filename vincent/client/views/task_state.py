"""A task's state and progress, in a few words."""

from __future__ import annotations

from vincent.client.views import figures
from vincent.client.views.lines import BAD, DIM, GOOD, INFO, WARN, Line, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import TaskSummary

STYLES = {
    **dict.fromkeys(("running", "awaiting_children"), INFO),
    **dict.fromkeys(("awaiting_input", "awaiting_gate", "paused", "interrupted"), WARN),
    **dict.fromkeys(("blocked", "failed", "rejected"), BAD),
    **dict.fromkeys(("done", "succeeded", "approved"), GOOD),
    **dict.fromkeys(("aborted", "archived", "skipped", "stopped"), DIM),
}


def state(task: TaskSummary) -> Span:
    why = task["block_reason"] or task["queued_reason"] or ("pausing" if task["pause_requested"] else "")
    why = f"{why or _outcome(task)} {until(task)}".strip()
    return Span(f"{task['state']} ({why})" if why else task["state"], STYLES.get(task["state"], ""))


def until(task: TaskSummary) -> str:
    """When a queued task's wait ends, if a time ends it. A poll or a poke may end a `wait` step sooner."""
    reason, moment = task["queued_reason"], task["admit_not_before"]
    if not (reason and moment) or (task.get("waits_for") and reason not in ("waiting", "daily_budget")):
        return ""
    may_end_sooner = reason == "waiting" and not task.get("waits_for_time")
    return f"{'at most until' if may_end_sooner else 'until'} {figures.local_time(moment)}"


def _outcome(task: TaskSummary) -> str:
    """What came of a finished task. A lane's work lands with its parent, and a question has none."""
    if task.get("ask") and task["state"] == "archived":
        return "question"
    if task["merged"] and task["state"] in ("done", "aborted", "archived"):
        return "unmerged work" if task.get("has_unmerged_work") else "merged"
    if task.get("unpushed") and task["state"] == "done":
        return "not pushed"
    if task.get("conflicts"):
        return "conflicts"
    outcome = "" if task.get("joins_parent") else task.get("outcome") or ""
    return (
        "never merged" if (task["state"], outcome) == ("archived", "unmerged") else outcome.replace("_", " ")
    )


def progress(task: TaskSummary) -> str:
    done, total = task["current_step"], task["step_total"]
    if task.get("checking") or task.get("revising"):
        return "prove" if task.get("proving") else "check" if task.get("checking") else "revise"
    if task["step_name"] and done >= total:
        return f"follow-up {task['step_name']}".removesuffix(" follow_up")
    words = [f"{min(done + 1, total)}/{total}", task["step_name"]]
    if loop := task.get("loop"):
        of = f"/{loop['max_iterations']}" if loop["driver"] == "count" else ""
        words.append(f"pass {loop['iteration']}{of}")
    if (lanes := task.get("children")) and task["state"] == "awaiting_children":
        words.append(f"lanes {lanes['settled']}/{lanes['total']}")
    return " ".join(filter(None, words))


def lanes_needing_a_person(task: TaskSummary) -> list[int]:
    lanes = task.get("children")
    return sorted(lanes["awaiting_gate"] + lanes["awaiting_input"] + lanes["blocked"]) if lanes else []


def state_line(task: TaskSummary) -> Line:
    """One line on the task's state."""
    return [Span(f"Task {task['id']} is "), state(task), Span(".")]
