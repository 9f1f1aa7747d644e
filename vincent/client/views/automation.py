"""Pokes, machines, and the samples of a metric."""

from __future__ import annotations

from vincent.client.views import figures
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, Line, Span, facts, spaced, table
from vincent.model.text import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import ActionReply
    from vincent.model.replies.automation import MachineSnapshot, MachineState, MetricReply

_LEVELS = {"info": "", "warn": WARN, "error": BAD}
_ENDS = {"ok": GOOD, "failed": BAD, "stopped": DIM}


def poked(task: ActionReply, cells: int) -> list[Line]:
    said = {
        "woke": f"Task {task['id']} is poked, and its wait is over.",
        "kept": f"Task {task['id']} is {task['state']}. The poke is kept until it waits.",
        "repeated": f"Task {task['id']} has had this poke already.",
    }
    return [[Span(said[task.get("poke", "woke")])]]


def machine(it: MachineSnapshot, cells: int) -> list[Line]:
    ended, spend = it["ended"], it["spend"]
    end = ended and Span(": ".join(filter(None, (ended["status"], ended["reason"]))), _ENDS[ended["status"]])
    about = [
        ("Ended", end),
        ("Transitions", f"{it['transition_count']:,}"),
        ("Cost", figures.price(spend["cost_usd"], partial=spend["usd_partial"])),
    ]
    path = [
        (
            Span(move["seq"], DIM),
            move["state"],
            Span(move["label"], BAD if move["detail"] else ""),
            move["goto"],
            Span(move["detail"], DIM),
        )
        for move in it["transitions"]
    ]
    told = [
        [Span(f"{figures.local_time(note['ts'])}  ", DIM), Span(note["message"], _LEVELS[note["level"]])]
        for note in it["notifications"][-5:]
    ]
    sections = [
        [[Span(f"Machine {it['machine']} of task {it['task_id']}", BOLD)], *facts(about)],
        table(("STATE", "TYPE", "LEADS TO"), [_state(state) for state in it["states"]], cells, "LEADS TO"),
        table(("#", "FROM", "ENDED", "TO", "DETAIL"), path, cells, "DETAIL") if path else [],
        [[Span("Notifications", BOLD)], *told] if told else [],
    ]
    return spaced(sections)


def _state(state: MachineState) -> tuple[Span, Span, Span]:
    style = INFO if state["is_current"] else "" if state["is_visited"] else DIM
    edges = ", ".join(f"{it['label']} → {it['goto']}" for it in state["edges"])
    return Span(f"{state['mark']} {state['name']}", style), Span(state["kind"], DIM), Span(edges)


def metric_fact(it: MetricReply) -> tuple[str, Span]:
    kept = sum(sample["kept"] for sample in it["samples"][1:])
    passes = f"passes kept: {kept} of {len(it['samples']) - 1}"
    aim = "lower is better" if it["goal"] == "min" else "higher is better"
    changed = "" if it["is_current"] else "; its files differ from those that were measured"
    gained = it["best"] < it["baseline"] if it["goal"] == "min" else it["best"] > it["baseline"]
    if suspect := sorted({path for sample in it["samples"] for path in sample["suspect"]}):
        changed += f"; it changed {first_few(suspect)}, which the metric's command names"
    best = f"{it['best']:.12g} {it['samples'][0]['unit']}".strip()
    said = f"from {it['baseline']:.12g} to {best} ({aim}; {passes}){changed}"
    return "Metric", Span(said, GOOD if gained and not changed else WARN)


def samples(it: MetricReply, cells: int) -> list[Line]:
    rows = [
        (
            sample["iteration"],
            "" if sample["value"] is None else f"{sample['value']:.12g}",
            Span("kept", GOOD) if sample["kept"] else Span("undone", DIM),
            Span(sample["checkpoint"][:12], DIM),
            sample["why"],
        )
        for sample in it["samples"]
    ]
    return table(("PASS", "VALUE", "FATE", "CHECKPOINT", "WHY"), rows, cells, "WHY")
