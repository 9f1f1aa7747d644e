"""Triggers and their firings."""

from __future__ import annotations

import time

from vincent.client.views.figures import epoch, local_time
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span, facts, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.triggers import Fired, FiringReply, TriggerDetail, TriggerReply

_STYLES = {"created": GOOD, "failed": BAD, "held": WARN, "missed": WARN, "skipped": DIM}
_OVERLAPS = {
    "skip": "skip a time while its last task is unfinished",
    "queue": "queue each task behind the last",
    "replace": "replace an unfinished task",
}
_FLAGS = {"max_task_cost_usd": "max-cost", "max_task_tokens": "max-tokens"}
_SHOWN_ELSEWHERE = ("project_id", "title", "description", "workflow", "workflow_yaml", "run", "prompt")


def listing(triggers: list[TriggerReply], cells: int) -> list[Line]:
    if not triggers:
        return [[Span('No triggers. Add one with: vincent trigger add NAME "what to do" --every 1d', DIM)]]
    rows = [
        (
            Span(it["id"], BOLD),
            it["name"],
            it["project_name"],
            when(it),
            Span(local_time(it["next_at"])) if it["next_at"] else _state(it),
            _result(it["last_firing"]) if it["last_firing"] else Span(""),
        )
        for it in triggers
    ]
    return table(("ID", "NAME", "PROJECT", "WHEN", "NEXT", "LAST"), rows, cells, flexible="LAST")


def detail(trigger: TriggerDetail, cells: int) -> list[Line]:
    task, is_schedule = trigger["task"], trigger["source"] == "schedule"
    run = task.get("run") or {}
    about = [
        ("State", _state(trigger)),
        ("Because", trigger["paused_because"]),
        ("Project", trigger["project_name"]),
        ("When", when(trigger)),
        ("Task", task.get("title")),
        ("Workflow", "its own text" if task.get("workflow_yaml") else task.get("workflow")),
        ("Options", _options({"restricted": bool(trigger["issues"]), **run, **task})),
        ("Overlap", is_schedule and _OVERLAPS[trigger["overlap"]]),
        ("Catch up", not trigger["catch_up"] and "no"),
        ("Today", f"{trigger['made_today']} of at most {trigger['max_per_day']} tasks"),
        ("Waiting", trigger["waiting"] and f"{trigger['waiting']} of its command's lines"),
        ("Failures", trigger["failures"] and Span(f"{trigger['failures']} in a row", WARN)),
        *(("" if n else "Next", _in_full(it)) for n, it in enumerate(trigger["next_times"])),
    ]
    firings = [[], *_firings(trigger["firings"], cells)] if trigger["firings"] else []
    return [[Span(f"Trigger {trigger['id']}: {trigger['name']}", BOLD)], *facts(about), *firings]


def next_due(trigger: TriggerReply, cells: int) -> list[Line]:
    state = f"is next due at {local_time(trigger['next_at'])}" if trigger["next_at"] else "is paused"
    return [[Span(f"The trigger {trigger['name']} {state}.")]]


def fired(reply: Fired, cells: int) -> list[Line]:
    lines = [[_result(it), Span(f"  {it['item']}" if it["item"] else "", DIM)] for it in reply["firings"]]
    return lines or [[Span("It found nothing new.")]]


def removed(trigger: TriggerReply, cells: int) -> list[Line]:
    return [[Span(f"Removed the trigger {trigger['name']}. Its tasks stay.")]]


def when(trigger: TriggerReply) -> str:
    if trigger["cron"]:
        return f"{trigger['cron']} {trigger['timezone'] or ''}".strip()
    every = f"every {short_duration(trigger['every'] or '')}"
    if trigger["issues"]:
        return f"issues labelled {trigger['issues']['label']}, {every}"
    return f"lines of `{trigger['command']}`, {every}" if trigger["command"] else every


def short_duration(text: str) -> str:
    """A duration as the API writes it, in days if they are whole, and without the zeros that end it."""
    hours = text.removesuffix("h0m0s")
    if hours.isdigit() and int(hours) % 24 == 0:
        return f"{int(hours) // 24}d"
    return text.replace("m0s", "m").replace("h0m", "h")


def _in_full(timestamp: str) -> str:
    """A moment with its weekday and the user's own zone, which may not be the trigger's."""
    moment = time.localtime(epoch(timestamp))
    return time.strftime(f"%a %Y-%m-%d %H:%M{':%S' * bool(moment.tm_sec)} %Z", moment)


def _state(trigger: TriggerReply) -> Span:
    if trigger["enabled"]:
        return Span("enabled", GOOD)
    return Span("paused", BAD if trigger["paused_because"] else WARN)


def _options(keys: dict[str, object]) -> str:
    """The task's settings, each under the name of its flag."""
    given = ((key, it) for key, it in keys.items() if it and key not in _SHOWN_ELSEWHERE)
    shown = {_FLAGS.get(key, key).replace("_", "-"): it for key, it in given}
    if isinstance(files := shown.get("attachments"), list):
        shown["attachments"] = len(files)
    if isinstance(fields := shown.pop("fields", None), dict):
        shown |= {f"fields.{name}": value for name, value in fields.items()}
    return ", ".join(key if it is True else f"{key}={it}" for key, it in shown.items())


def _result(firing: FiringReply) -> Span:
    if firing["task_id"]:
        state = firing["task_state"] or "deleted"
        return Span(f"task {firing['task_id']}, {state}", BAD if state == "blocked" else GOOD)
    times = f" {firing['times']} times" if firing["times"] > 1 else ""
    return Span(f"{firing['outcome']}{times}: {firing['reason']}", _STYLES[firing["outcome"]])


def _firings(firings: list[FiringReply], cells: int) -> list[Line]:
    """A line for each firing. A table would cut a reason short."""
    stamps = [local_time(it["at"]) for it in firings]
    column = max(map(len, stamps))
    lines = [[Span("Firings", BOLD)]]
    for stamp, it in zip(stamps, firings, strict=True):
        about = "".join(f"  {word}" for word in (it["item"], not it["due_at"] and "(by hand)") if word)
        lines.append([Span(f"{stamp:{column}}  ", DIM), _result(it), Span(about)])
    return lines
