"""A workflow's definition drawn as a tree of text, or as a Mermaid flowchart."""

from __future__ import annotations

import re

from vincent.model.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vincent.model.replies.workflows import WorkflowYaml

    Branch = tuple[str, list["Branch"]]
    Exit = tuple[str, str]  # A node, and the label of the edge that leaves it.

_LONGEST_TEXT = 80
_SHAPES = {
    "manual": ("[/", "/]"),
    "include": ("[[", "]]"),
    **dict.fromkeys(("parallel", "loop", "fan_out", "machine"), ("{{", "}}")),
    "branch": ("{", "}"),
    "end": ("([", "])"),
}


def text_graph(definition: WorkflowYaml) -> list[str]:
    return [_short(definition["name"]), *_drawn([_branch(step) for step in definition["steps"]], "")]


def mermaid(definition: WorkflowYaml) -> str:
    chart = _Chart()
    start = chart.node("([", [_short(definition["name"])], "])", [])
    chart.node("([", ["done"], "])", chart.task(definition["steps"], [(start, "")]))
    return "\n    ".join(["flowchart TD", *chart.nodes, *chart.edges]) + "\n"


def _drawn(branches: list[Branch], indent: str) -> Iterator[str]:
    for number, (text, children) in enumerate(branches, 1):
        last = number == len(branches)
        yield f"{indent}{'└─' if last else '├─'} {text}"
        yield from _drawn(children, indent + ("   " if last else "│  "))


def _branch(step: WorkflowYaml) -> Branch:
    children = [_branch(member) for member in step.get("steps") or step.get("states", ())]
    for lane in _lanes(step):
        members = [_branch(member) for member in lane.get("steps", ())]
        children.append(("  ".join([*_lane_facts(lane), *_guard(lane)]), members))
    if step["type"] == "fan_out":
        resolver = step.get("merge", {}).get("agent")
        children.append(("  ".join(_join_facts(step)), [_branch(resolver)] if resolver else []))
    edges = ", ".join(f"{f'{label} ' * bool(label)}→ {goto}" for label, goto in _edges(step))
    return "  ".join([*_facts(step), *_guard(step), edges]).rstrip(), children


def _lanes(step: WorkflowYaml) -> list[WorkflowYaml]:
    return [{"id": "lane", **step["lane"]}] if "lane" in step else step.get("lanes", [])


def _edges(state: WorkflowYaml) -> list[Exit]:
    """Each way out of a machine's state, as its label and where it leads."""
    if state["type"] == "branch":
        return [*((f"if {_short(it['if'])}", it["goto"]) for it in state["when"]), ("else", state["else"])]
    return (
        [("", state["next"])] if isinstance(state.get("next"), str) else list(state.get("next", {}).items())
    )


def _facts(step: WorkflowYaml) -> list[str]:
    items = step.get("for_each")
    details = [
        step.get("workflow"),
        *_choice(step),
        step.get("count") and f"up to {step['count']} times",
        items and f"for each of {items if isinstance(items, str) else ', '.join(items)}",
        "metric" in step and f"{step['metric']['goal']} of {step['metric']['run']}",
        *(f"{key} {step[key]}" for key in ("for", "until", "poll") if key in step and step["type"] == "wait"),
        step.get("poke") and "for a poke",
        "initial" in step and f"from {step['initial']}",
        step.get("status") or step.get("level"),
        "output" in step and f"gives {', '.join(it['name'] for it in step['output'])}",
        step.get("max_parallel") and f"{step['max_parallel']} at a time",
        step.get("allow_failure") and "may fail",
    ]
    kind = ", ".join([step["type"], *(_short(detail) for detail in details if detail)])
    check = [f"check: {_short(step['check'])}"] if "check" in step else []
    return [step["id"], f"({kind})", *check]


def _lane_facts(lane: WorkflowYaml) -> list[str]:
    details = [*(f"{key} {lane[key]}" for key in ("workflow", "project") if key in lane), *_choice(lane)]
    details += [f"needs {', '.join(lane['needs'])}"] if lane.get("needs") else []
    return [f"lane {lane['id']}", *([f"({', '.join(map(_short, details))})"] if details else [])]


def _join_facts(step: WorkflowYaml) -> list[str]:
    return ["join", f"(on conflict: {step.get('merge', {}).get('on_conflict', 'block')})"]


def _choice(level: WorkflowYaml) -> list[str]:
    return [level[option] for option in ("agent", "model", "effort") if level.get(option)]


def _guard(guarded: WorkflowYaml) -> list[str]:
    return [f"if {_short(guarded['if'])}"] if "if" in guarded else []


def _short(text: str) -> str:
    line = one_line(text, 8 * _LONGEST_TEXT)
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 1]}…"


class _Chart:
    """Builds a flowchart.

    Each method takes the edges that lead into its part, and returns those that leave it.
    """

    def __init__(self) -> None:
        self.nodes: list[str] = []
        self.edges: list[str] = []

    def node(self, opener: str, lines: list[str], closer: str, entering: list[Exit]) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(f"{name}{opener}{_label(lines)}{closer}")
        self._connect(entering, name)
        return name

    def task(self, steps: list[WorkflowYaml], entering: list[Exit]) -> list[Exit]:
        jumps: dict[str, list[Exit]] = {"condition": [], "break": []}
        return self._sequence(steps, entering, jumps) + jumps["condition"]

    def _sequence(
        self, steps: list[WorkflowYaml], entering: list[Exit], jumps: dict[str, list[Exit]]
    ) -> list[Exit]:
        """Draws steps in a row.

        `jumps` collects the edges by which condition and break steps leave it early.
        """
        for step in steps:
            if (kind := step["type"]) in jumps:
                node = self.node("{", [*_facts(step), *_guard(step)], "}", entering)
                onward, away = ("true", "false") if kind == "condition" else ("false", "true")
                jumps[kind].append((node, away))
                entering = [(node, onward)]
            else:
                entering, skipping = self._guarded(step, entering)
                entering = self._step(step, entering) + skipping
        return entering

    def _guarded(self, guarded: WorkflowYaml, entering: list[Exit]) -> tuple[list[Exit], list[Exit]]:
        if "if" not in guarded:
            return entering, []
        node = self.node("{", _guard(guarded), "}", entering)
        return [(node, "true")], [(node, "false")]

    def _step(self, step: WorkflowYaml, entering: list[Exit]) -> list[Exit]:
        opener, closer = _SHAPES.get(step["type"], ("[", "]"))
        node = self.node(opener, _facts(step), closer, entering)
        if step["type"] == "parallel":
            return [leaving for member in step["steps"] for leaving in self.task([member], [(node, "")])]
        if step["type"] == "loop":
            jumps: dict[str, list[Exit]] = {"condition": [], "break": []}
            self._connect(self._sequence(step["steps"], [(node, "next")], jumps) + jumps["condition"], node)
            return [(node, "finished"), *jumps["break"]]
        if step["type"] == "machine":
            return self._machine(step, node)
        if step["type"] == "fan_out":
            lanes = self._all_lanes(_lanes(step), node)
            join = self.node("{{", _join_facts(step), "}}", lanes)
            resolver = step.get("merge", {}).get("agent")
            return [(join, ""), *(self._step(resolver, [(join, "conflict")]) if resolver else [])]
        return [(node, "")]

    def _machine(self, machine: WorkflowYaml, node: str) -> list[Exit]:
        nodes = {}
        for state in machine["states"]:
            opener, closer = _SHAPES.get(state["type"], ("[", "]"))
            nodes[state["id"]] = self.node(opener, [*_facts(state), *_guard(state)], closer, [])
        self._connect([(node, "")], nodes[machine["initial"]])
        for state in machine["states"]:
            for label, goto in _edges(state):
                self._connect([(nodes[state["id"]], label and _label([label]))], nodes[goto])
        ends = (it for it in machine["states"] if it["type"] == "end" and it.get("status") != "failed")
        return [(nodes[it["id"]], "") for it in ends]

    def _all_lanes(self, lanes: list[WorkflowYaml], node: str) -> list[Exit]:
        """Draws each lane after those that it needs."""
        by_id = {lane["id"]: lane for lane in lanes}
        drawn: dict[str, list[Exit]] = {}

        def leaving(lane: WorkflowYaml) -> list[Exit]:
            if lane["id"] not in drawn:
                entering = [way for it in lane.get("needs", ()) for way in leaving(by_id[it])]
                drawn[lane["id"]] = self._lane(lane, entering or [(node, "")])
            return drawn[lane["id"]]

        return [way for lane in lanes for way in leaving(lane)]

    def _lane(self, lane: WorkflowYaml, entering: list[Exit]) -> list[Exit]:
        entering, skipping = self._guarded(lane, entering)
        if "workflow" in lane:
            return [(self.node("[[", _lane_facts(lane), "]]", entering), ""), *skipping]
        self.nodes.append(f"subgraph n{len(self.nodes)} [{_label([' '.join(_lane_facts(lane))])}]")
        leaving = self.task(lane["steps"], entering)
        self.nodes.append("end")
        return leaving + skipping

    def _connect(self, entering: list[Exit], target: str) -> None:
        self.edges += [f"{source} -->{f'|{label}|' if label else ''} {target}" for source, label in entering]


def _label(lines: list[str]) -> str:
    """A text as a label.

    Labels are read as Mermaid, Markdown and HTML, so punctuation is written as character codes.
    """
    escaped = (re.sub(r"[^\w ,()-]|_", lambda match: f"#{ord(match[0])};", line) for line in lines)
    return f'"{"<br>".join(escaped)}"'
