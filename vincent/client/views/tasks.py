"""Tasks and their attempts."""

from __future__ import annotations

from vincent.client.runs import every_run
from vincent.client.views import evidence, figures, github, proof, review
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, Line, Span, facts, paragraph, table
from vincent.model.text import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import ActionReply, Deleted
    from vincent.model.replies.tasks import (
        PendingInputReply,
        QuestionReply,
        StepRunReply,
        TaskDetail,
        TaskReply,
        TaskSummary,
    )

_SHOWN_VISITS = 20
STYLES = {
    **dict.fromkeys(("running", "awaiting_children"), INFO),
    **dict.fromkeys(("awaiting_input", "awaiting_gate", "paused", "interrupted"), WARN),
    **dict.fromkeys(("blocked", "failed", "rejected"), BAD),
    **dict.fromkeys(("done", "succeeded", "approved"), GOOD),
    **dict.fromkeys(("aborted", "archived", "skipped", "stopped"), DIM),
}


def state(task: TaskSummary) -> Span:
    why = task["block_reason"] or task["queued_reason"] or ("pausing" if task["pause_requested"] else "")
    why = why or _outcome(task)
    ends_by_time = not task.get("waits_for") or task["queued_reason"] in ("waiting", "daily_budget")
    if task["queued_reason"] and task["admit_not_before"] and ends_by_time:
        may_end_sooner = task["queued_reason"] == "waiting" and task.get("waits_for") != "its time to come"
        why += f"{' at most' * may_end_sooner} until {figures.local_time(task['admit_not_before'])}"
    return Span(f"{task['state']} ({why})" if why else task["state"], STYLES.get(task["state"], ""))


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
    outcome = "" if _is_joined(task) else task.get("outcome") or ""
    return (
        "never merged" if (task["state"], outcome) == ("archived", "unmerged") else outcome.replace("_", " ")
    )


def _is_joined(task: TaskSummary) -> bool:
    return bool(task["lane_id"]) and not task.get("lands_alone")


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
            github.standing(task.get("pull_request")),
            Span(progress(task)),
            Span(figures.elapsed(task), DIM),
            Span(figures.cost(task)),
            Span(task["project_name"] if several else ""),
            Span(task["title"] + (f" · {task['status_message']}" if _is_speaking(task) else "")),
        )
        for task in tasks
    ]
    return table(
        ("ID", "STATE", "✓", "PROOF", "PR", "STEP", "TIME", "COST", "PROJECT", "TITLE"), rows, cells, "TITLE"
    )


def detail(task: TaskDetail, cells: int) -> list[Line]:
    choice = (task["agent_override"], task["model_override"], task["effort_override"])
    lanes = task["children"]["by_state"] if "children" in task else {}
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
        ("After", ", ".join(f"task {other}" for other in task.get("after", ()))),
        ("Agent", " ".join(filter(None, (*choice, "(restricted)" * task["restricted"])))),
        ("Runner", _runners(task)),
        ("Priority", task["priority"]),
        ("Fields", ", ".join(f"{name}={value}" for name, value in task.get("fields", {}).items())),
        ("Cost", figures.cost(task)),
        ("Tokens", figures.tokens(task)),
        ("Budget", _caps(task)),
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
    return [line for section in sections if section for line in ([], *section)][1:]


def _recent_runs(task: TaskDetail) -> list[StepRunReply]:
    """The attempts, with only the latest few of a machine's visits."""
    runs = every_run(task)
    newest = max((it.get("visit", 0) for it in runs), default=0)
    return [it for it in runs if not 0 < it.get("visit", 0) <= newest - _SHOWN_VISITS]


def _last_message(task: TaskDetail) -> list[Line]:
    """What the agent last said, unless the gate that the task waits at shows that anyway."""
    said = task.get("last_message", "").strip()
    if not said or (task["state"] == "awaiting_gate" and said in _last_run(task)["result_summary"]):
        return []
    return [[Span("The agent's last message", BOLD)], *paragraph(said)]


def _last_run(task: TaskDetail) -> StepRunReply:
    return max(task["steps"], key=lambda run: run["id"])


def attempts(runs: list[StepRunReply], cells: int) -> list[Line]:
    rows = [
        (
            Span(run["id"], DIM),
            Span(run_name(run)),
            Span(run["attempt"]),
            run_state(run),
            Span(run["agent"] or ""),
            Span(figures.elapsed(run), DIM),
            Span(figures.cost(run)),
            Span(_gist(run)),
        )
        for run in sorted(runs, key=lambda run: run["id"])
    ]
    return table(("RUN", "STEP", "TRY", "STATE", "AGENT", "TIME", "COST", "SUMMARY"), rows, cells, "SUMMARY")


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


def need(task: TaskDetail) -> list[Line]:
    """What the task wants of a person, and the command that gives it."""
    number = task["id"]
    if task["state"] == "blocked":
        last = max(task["steps"], key=lambda run: run["id"], default=None)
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
    if task["queued_reason"] == "waiting":
        return [[Span(f"End its wait with `vincent task poke {number}`.", DIM)]]
    if task["state"] == "paused":
        return [[Span(f"Let it go on with `vincent task resume {number}`.", WARN)]]
    return [
        [Span(f"A lane needs you: `vincent task show {lane}`.", WARN)]
        for lane in lanes_needing_a_person(task)
    ]


def loose_ends(task: TaskDetail) -> list[str]:
    """What a finished task leaves open, each with its command."""
    number, ends = task["id"], list(task.get("lanes_alone", ()))
    if task.get("pending_steers"):
        ends.append(f"A message has reached no agent. Send it with `vincent task revise {number} --all`.")
    if not (task.get("outcome") == "unmerged" or task.get("has_unmerged_work")) or _is_joined(task):
        return ends
    if task["verification"] == "failed":
        ends.append(
            f'A check fails. Have it mended with `vincent task revise {number} "…"`, '
            f"or run `vincent task check {number}`."
        )
    elif task["verification"] != "passed":
        ends.append(f"Its changes have not been checked. Check them with `vincent task check {number}`.")
    elif proof.casts_doubt(task.get("proof")):
        ends.append(f"Its proof is {task['proof']}. Read the evidence with `vincent task proof {number}`.")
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
    run = _last_run(task)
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


def state_line(task: TaskSummary) -> Line:
    """One line on the task's state."""
    return [Span(f"Task {task['id']} is "), state(task), Span(".")]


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
    again = f"It has merged before. Land what this adds with `vincent task merge {task['id']}`."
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
    return [
        [
            Span(
                f"Task {gone['id']} is deleted."
                + f" Its branch {gone['branch']} stays." * bool(gone["branch"])
            )
        ]
    ]


def created(task: TaskSummary, cells: int) -> list[Line]:
    where = Span(f", for the branch {task['branch_name']}.")
    return [[Span(f"Task {task['id']}", BOLD), Span(" is "), state(task), where]]


def budget(task: TaskSummary, cells: int) -> list[Line]:
    caps = _caps(task)
    allowed = f"{caps}, unless config.yaml has a tighter cap" if caps else "as much as config.yaml allows"
    return [[Span(f"Task {task['id']} may use {allowed}.")]]


def _caps(task: TaskSummary) -> str:
    usd, tokens = task["max_task_cost_usd"], task["max_task_tokens"]
    return " and ".join(
        filter(None, (figures.money(usd) if usd else "", f"{tokens:,} tokens" if tokens else ""))
    )


def _runners(task: TaskDetail) -> str:
    names = (task["runner_override"], *(run["runner"] for run in task["steps"]), task["confined_by"])
    used = dict.fromkeys(filter(None, names))
    return ", ".join(name + " (sandbox)" * (name == task["confined_by"]) for name in used)


def _is_speaking(task: TaskSummary) -> bool:
    return bool(task["status_message"]) and task["state"] in ("running", "awaiting_input")


def _gist(run: StepRunReply) -> str:
    if run["failure_message"]:
        return run["failure_message"].strip().split("\n")[0]
    said = (run["state"] == "running" and run["status_message"]) or run["result_summary"] or ""
    lines = (review.in_words(said) if is_reviewer(run) else said).strip().split("\n")
    return lines[-1] if run["step_type"] == "command" or is_reviewer(run) else lines[0]
