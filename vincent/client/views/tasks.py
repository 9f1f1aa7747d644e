"""The list of tasks, and one task in detail."""

from __future__ import annotations

from vincent.client.runs import every_run
from vincent.client.views import evidence, figures, github, proof
from vincent.client.views.action_replies import caps
from vincent.client.views.lines import BOLD, DIM, Line, Span, facts, paragraph, spaced, table
from vincent.client.views.needs import need
from vincent.client.views.step_runs import gist, last_run, run_name, run_state
from vincent.client.views.task_state import progress, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply, TaskDetail, TaskReply, TaskSummary

_SHOWN_VISITS = 20


def listing(tasks: list[TaskReply], cells: int) -> list[Line]:
    if not tasks:
        return [[Span('No tasks. Start one with: vincent run "what to do"', DIM)]]
    several = len({task["project_id"] for task in tasks}) > 1
    rows = [
        (
            Span(task["id"], BOLD),
            state(task),
            evidence.mark(task),
            proof.verdict(task.get("proof")),
            github.in_brief(task.get("pull_request")),
            progress(task),
            Span(figures.elapsed(task), DIM),
            figures.cost(task),
            task["project_name"] if several else "",
            task["title"] + (f" · {task['status_message']}" if _is_speaking(task) else ""),
        )
        for task in tasks
    ]
    return table(
        ("ID", "STATE", "OK", "PROOF", "PR", "STEP", "TIME", "COST", "PROJECT", "TITLE"), rows, cells, "TITLE"
    )


def detail(task: TaskDetail, cells: int) -> list[Line]:
    choice = (task["agent_override"], task["model_override"], task["effort_override"])
    lanes = task["children"]["by_state"] if "children" in task else {}
    others = {it["id"]: f" ({it['state']})" for it in task.get("dependencies", ())}
    about = [
        ("State", state(task)),
        ("Waits for", task.get("waits_for")),
        ("Step", progress(task)),
        ("Status", _is_speaking(task) and task["status_message"]),
        ("Checks", evidence.verdict(task["verification"], task.get("proof"))),
        ("Proof", task.get("proof") and proof.verdict(task["proof"])),
        *github.facts(task.get("pull_request")),
        evidence.merge_fact(task),
        ("Project", task["project_name"]),
        ("Workflow", task["workflow"]),
        ("Branch", task["branch_name"] and f"{task['branch_name']} (from {task['base_branch']})"),
        ("Worktree", task["worktree_path"]),
        ("Lane", task["lane_id"] and f"{task['lane_id']} of task {task['parent_task_id']}"),
        ("Item", task.get("lane_item")),
        ("Pokes", task.get("kept_pokes") and f"{task['kept_pokes']} kept for its next waits"),
        ("Lanes", ", ".join(f"{count} {name}" for name, count in lanes.items())),
        ("Issue", task.get("github_issue", {}).get("url")),
        ("Trigger", "trigger" in task and f"{task['trigger']['name']} ({task['trigger']['id']})"),
        ("Fork of", "forked_from" in task and f"task {task['forked_from']['task_id']}"),
        *(("Steer", f"not yet acted on: {text}") for text in task.get("pending_steers", ())),
        ("Attached", ", ".join(it["name"] for it in task.get("attachments", ()))),
        ("After", ", ".join(f"task {it}{others.get(it, '')}" for it in task.get("after", ()))),
        ("Agent", " ".join(filter(None, (*choice, "(restricted)" * task["restricted"])))),
        ("Runner", _runners(task)),
        ("Priority", task["priority"]),
        ("Fields", ", ".join(f"{name}={value}" for name, value in task.get("fields", {}).items())),
        ("Cost", figures.cost(task)),
        ("Tokens", figures.tokens(task)),
        ("Budget", caps(task)),
        ("Created", figures.local_time(task["created_at"])),
        ("Time", figures.elapsed(task)),
        ("Input id", task.get("pending_input", {}).get("id")),
        ("Run id", task.get("run_id")),
        ("Actions", ", ".join(task["available_actions"]).replace("_", "-")),
    ]
    sections = [
        [[Span(f"Task {task['id']}: {task['title']}", BOLD)], *facts(about)],
        paragraph(task["description"]) if task["description"] else [],
        attempts(runs, cells) if (runs := _recent_runs(task)) else [],
        [[Span(f"`vincent task machine {task['id']}` shows its machine.", DIM)]]
        if task.get("has_machine")
        else [],
        _last_message(task),
        need(task),
    ]
    return spaced(sections)


def _recent_runs(task: TaskDetail) -> list[StepRunReply]:
    """The attempts, with only the latest few of a machine's visits."""
    runs = every_run(task)
    newest = max((it.get("visit", 0) for it in runs), default=0)
    return [it for it in runs if not 0 < it.get("visit", 0) <= newest - _SHOWN_VISITS]


def _last_message(task: TaskDetail) -> list[Line]:
    """What the agent last said, unless the gate that the task waits at shows that anyway."""
    said = task.get("last_message", "").strip()
    if not said or (task["state"] == "awaiting_gate" and said in last_run(task)["result_summary"]):
        return []
    return [[Span("The agent's last message", BOLD)], *paragraph(said)]


def attempts(runs: list[StepRunReply], cells: int) -> list[Line]:
    rows = [
        (
            Span(run["id"], DIM),
            run_name(run),
            run["attempt"],
            run_state(run),
            run["agent"] or "",
            Span(figures.elapsed(run), DIM),
            figures.cost(run),
            gist(run),
        )
        for run in runs
    ]
    return table(
        ("RUN", "STEP", "ATTEMPT", "STATE", "AGENT", "TIME", "COST", "SUMMARY"), rows, cells, "SUMMARY"
    )


def _runners(task: TaskDetail) -> str:
    names = (task["runner_override"], *(run["runner"] for run in task["steps"]), task["confined_by"])
    used = dict.fromkeys(filter(None, names))
    return ", ".join(name + " (sandbox)" * (name == task["confined_by"]) for name in used)


def _is_speaking(task: TaskSummary) -> bool:
    return bool(task["status_message"]) and task["state"] in ("running", "awaiting_input")
