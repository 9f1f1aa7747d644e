"""Tasks, attempts and agents in the few cells that a live board has for each."""

from __future__ import annotations

from vincent.client.views import agents, evidence, figures, github, needs, proof, step_runs, task_state
from vincent.client.views.lines import BOLD, DIM, WARN, Line, Span, paragraph, width
from vincent.model.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.agents import AgentReply
    from vincent.model.replies.tasks import QuestionReply, StepRunReply, TaskDetail, TaskSummary

# Without colour, these are what tells one state from another at a glance.
_MARKS = {
    **dict.fromkeys(("running", "awaiting_children"), "●"),
    **dict.fromkeys(("blocked", "failed", "rejected"), "✗"),
    **dict.fromkeys(("done", "succeeded", "approved"), "✓"),
    "awaiting_input": "?",
    "awaiting_gate": "◆",
    "queued": "○",
    "paused": "‖",
}
_READ_THE_LOGS = " Read `vincent task logs "  # How a block's advice begins when the output has the cause.


def mark(thing: TaskSummary | StepRunReply) -> Span:
    unchecked = thing["state"] == "done" and (
        thing.get("verification") != "passed" or proof.is_in_doubt(thing)
    )
    return Span(
        f"{'•' if unchecked else _MARKS.get(thing['state'], '-')} ", task_state.STYLES.get(thing["state"], "")
    )


def state(task: TaskSummary, *, short: bool) -> Line:
    name = task["state"].removeprefix("awaiting_").replace("children", "lanes") if short else task["state"]
    return [sign := mark(task), Span(name, sign.style)]


def progress(task: TaskSummary, cells: int) -> Span:
    """How far a task has got.

    Where there is little room, the step's name gives way to the count of passes or lanes.
    """
    text = task_state.progress(task)
    if width(text) > cells and (task.get("loop") or task["state"] == "awaiting_children"):
        text = task_state.progress(task | {"step_name": ""})
    return Span(text, DIM if task["finished_at"] else "")


def status(task: TaskSummary) -> Span:
    """What the task waits for, how its checks stand once it is done, or what its step last said."""
    if pending := task.get("pending_input"):
        if asked := pending.get("permission"):
            return Span(f"may it use {asked['tool']}? {one_line(asked['summary'], 200)}", WARN)
        return Span(pending["questions"][0]["text"], WARN)
    if pull := task.get("pull_request"):
        shown = github.in_brief(pull)
        if waits := task.get("waits_for"):
            return Span(f"{shown.text}, waits for {waits}", shown.style)
        unmerged = pull["state"] != "merged" and not task["merged"]
        if task["state"] == "done" and unmerged and not task.get("unpushed"):
            return shown
    if task["queued_reason"] == "waiting" and not task["admit_not_before"]:
        return Span(f"waits for {task.get('waits_for')}", WARN)
    if until := task_state.until(task):
        return Span(f"{until} ({task['queued_reason']})", WARN)
    whole = task_state.state(task)
    why = whole.text.partition(" (")[2].removesuffix(")")
    if task["state"] == "done" and why in ("", "unmerged"):
        return _checks(task, unmerged=bool(why))
    if why:
        return Span(why, whole.style)
    return Span(task["status_message"] or "" if task["state"] == "running" else "", DIM)


def _checks(task: TaskSummary, *, unmerged: bool) -> Span:
    """How a done task's checks and proof stand."""
    if task["verification"] == "passed":
        if task.get("proof") not in (None, "not_applicable"):
            return proof.verdict(task["proof"])
        if unmerged and task.get("proof_outdated"):
            return Span("proof out of date", WARN)
    if (mark := evidence.mark(task)).text:
        return Span(f"checks {task['verification']}".replace("checks un", "un"), mark.style)
    return Span("unchecked" if unmerged else "", WARN)


def attempt(run: StepRunReply, *, short: bool) -> tuple[Line, Line]:
    """An attempt's name, and the time that it took."""
    cost, time = "" if short else figures.cost(run), figures.elapsed(run)
    return [mark(run), Span(attempt_name(run))], [Span(f"{cost} {time:>6}" if cost else time, DIM)]


def attempt_name(run: StepRunReply) -> str:
    return step_runs.run_name(run) + (f" #{run['attempt']}" if run["attempt"] > 1 else "")


def need(task: TaskDetail) -> list[Line]:
    """What the task wants of a person, without the commands to type where a key does the same."""
    if task["state"] == "awaiting_gate":
        return needs.gate(task)
    if task["state"] == "awaiting_input":
        questions = task["pending_input"].get("questions", ())
        return [line for it in questions for line in _question(it)] or needs.enquiry(task["pending_input"])
    if task["state"] == "blocked":
        return needs.need(
            task | {"block_message": (task["block_message"] or "").partition(_READ_THE_LOGS)[0]}
        )
    if task["state"] == "paused":
        return paragraph(f"Task {task['id']} is paused.", WARN)
    if task["queued_reason"] in ("waiting", "daily_budget"):
        return paragraph(f"It waits for {task.get('waits_for')}.", WARN)
    if task["queued_reason"] == "dependency":
        return paragraph(f"It waits for {', '.join(f'task {it}' for it in task.get('after', ()))}.", WARN)
    lanes = task_state.lanes_needing_a_person(task)
    return paragraph(f"Lanes that need you: {', '.join(map(str, lanes))}.", WARN) if lanes else []


def roster(known: list[AgentReply]) -> list[Line]:
    """A part for each installed agent, those in trouble first."""
    installed = [(agent["name"], agents.state(agent)) for agent in known if agent["available"]]
    installed.sort(key=lambda pair: pair[1].text == "ready")
    if known and not installed:
        return [[Span("no agent is installed", WARN)]]
    return [[Span(f"{name} ", BOLD), condition] for name, condition in installed]


def _question(asked: QuestionReply) -> list[Line]:
    """A question with its options side by side, so that a small screen shows more than the first."""
    options = " / ".join(asked.get("options", ()))
    return [*paragraph(asked["text"], BOLD), *(paragraph(options, indent="  ") if options else [])]
