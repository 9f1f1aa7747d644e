"""An attempt's name, state and gist."""

from __future__ import annotations

from vincent.client.views import review
from vincent.client.views.lines import Span
from vincent.client.views.task_state import STYLES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply, TaskDetail


def run_name(run: StepRunReply) -> str:
    name = run["step_name"]
    step, _, seat = name.rpartition(": ")
    if is_reviewer(run) and seat.isdigit() and run["agent"]:
        return f"{step}: {run['agent']}"
    return name + (f" [{run['loop_item'] or run['iteration']}]" if run["iteration"] else "")


def is_reviewer(run: StepRunReply) -> bool:
    """Whether the attempt is that of a reviewer, or of a fan-out's judge."""
    return run["step_type"] == "reviewer"


def has_checkpoints(run: StepRunReply) -> bool:
    """Whether the attempt has checkpoints of its own. A reviewer's only name what it read."""
    return bool(run["checkpoint_before"]) and not is_reviewer(run)


def run_state(run: StepRunReply) -> Span:
    why = run["failure_reason"] if run["failure_reason"] != run["state"] else None
    return Span(f"{run['state']} ({why})" if why else run["state"], STYLES.get(run["state"], ""))


def last_run(task: TaskDetail) -> StepRunReply:
    return max(task["steps"], key=lambda run: run["id"])


def gist(run: StepRunReply) -> str:
    if run["failure_message"]:
        return run["failure_message"].strip().split("\n")[0]
    said = (run["state"] == "running" and run["status_message"]) or run["result_summary"] or ""
    lines = (review.in_words(said) if is_reviewer(run) else said).strip().split("\n")
    return lines[-1] if run["step_type"] == "command" or is_reviewer(run) else lines[0]
