"""Workflows: the registry, findings, and what a task would be given."""

from __future__ import annotations

from vincent.client.views import figures, graph
from vincent.client.views.lines import (
    BAD,
    BOLD,
    DIM,
    GOOD,
    INFO,
    WARN,
    Line,
    Span,
    facts,
    paragraph,
    spaced,
    table,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.workflows import (
        DefinedWorkflow,
        DrawnWorkflow,
        FieldReply,
        RenderedWorkflow,
        ValidationReply,
        WorkflowEntry,
        WorkflowList,
        WorkflowYaml,
    )

_RENDERED = ("if", "for_each", "prompt", "run", "check", "instructions", "message", "until", "poll", "reason")


def listing(reply: WorkflowList, cells: int) -> list[Line]:
    entries = reply["workflows"]
    rows = [(Span(it["name"], BOLD), it["scope"], len(it["steps"]) or "", _condition(it)) for it in entries]
    problems = [line for it in entries if it.get("errors") for line in findings(it["file"] or it["name"], it)]
    return spaced([table(("NAME", "SCOPE", "STEPS", "DESCRIPTION"), rows, cells, "DESCRIPTION"), problems])


def detail(entry: DefinedWorkflow, cells: int) -> list[Line]:
    defaults = (entry["definition"] or {}).get("defaults", {})
    about = [
        ("Description", entry["description"]),
        ("File", entry["file"] or "built in"),
        ("Platforms", ", ".join(entry.get("platforms", ()))),
        *(("Field", _field(field)) for field in entry["fields"]),
        *(("Default", f"{key}: {value}") for key, value in defaults.items()),
    ]
    drawn = [[], *_tree(entry["definition"])] if entry["definition"] else []
    problems = findings(entry["file"] or entry["name"], entry)
    return [[Span(entry["name"], BOLD)], *facts(about), *drawn, *problems]


def drawing(entry: DrawnWorkflow, cells: int) -> list[Line]:
    if "mermaid" in entry:
        return [[Span(line)] for line in entry["mermaid"].rstrip("\n").split("\n")]
    return _tree(entry["definition"]) if entry["definition"] else []


def _tree(definition: WorkflowYaml) -> list[Line]:
    return [[Span(line)] for line in graph.text_graph(definition)]


def findings(file: str, report: WorkflowEntry | ValidationReply) -> list[Line]:
    """A file's errors and warnings as compilers write them, so that an editor can jump to each."""
    return [
        [
            Span(f"{file}:{finding['line']}: " if "line" in finding else f"{file}: ", BOLD),
            Span(f"{kind}: ", style),
            Span(f"{finding['path']}: " if "path" in finding else "", DIM),
            Span(finding["message"]),
        ]
        for kind, style, found in (
            ("error", BAD, report.get("errors", ())),
            ("warning", WARN, report.get("warnings", ())),
        )
        for finding in found
    ]


def verdict(file: str, report: ValidationReply) -> list[Line]:
    errors = figures.counted(len(report["errors"]), "error")
    return [
        *findings(file, report),
        [Span(f"{file}: "), Span("valid", GOOD) if report["valid"] else Span(errors, BAD)],
    ]


def rendering(reply: RenderedWorkflow, cells: int) -> list[Line]:
    lines: list[Line] = []
    for step in reply["steps"]:
        indent = "  " * step["depth"]
        about = ", ".join(
            filter(None, (step["type"], step.get("agent"), step.get("model"), step.get("effort")))
        )
        lane = f"lane {step['lane']}: " if step.get("lane") else ""
        lines += [[], [Span(f"{indent}{lane}", DIM), Span(step["id"], BOLD), Span(f" ({about})", DIM)]]
        for key, written in ((key, step.get(key)) for key in _RENDERED if step.get(key)):
            text = "\n".join(written) if isinstance(written, list) else str(written)
            lines += [[Span(f"{indent}  {key}:", INFO)], *paragraph(text, indent=f"{indent}    ")]
        for name, value in step.get("variables", {}).items():
            lines.append([Span(f"{indent}  {name}=", DIM), Span(value)])
        lines += paragraph(step["error"], BAD, f"{indent}  ") if step.get("error") else []
    return lines[1:]


def _condition(entry: WorkflowEntry) -> Span:
    if entry.get("errors"):
        return Span(figures.counted(len(entry["errors"]), "error"), BAD)
    if not entry["platform_supported"]:
        return Span(f"only for {', '.join(entry['platforms'])}", WARN)
    return Span(entry["description"])


def _field(field: FieldReply) -> str:
    notes = (
        " | ".join(field.get("values", ())) or field["type"],
        "required" * field["required"],
        field.get("default") and f"default {field['default']}",
        field.get("pattern"),
    )
    words = field.get("description") or field.get("label")
    return f"{field['name']} ({', '.join(filter(None, notes))})" + (f": {words}" if words else "")
