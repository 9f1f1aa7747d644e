"""A task that does not exist yet: what its fields take, and what it would run with."""

from __future__ import annotations

from vincent.client.views.lines import DIM, Line, Span, facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.workflows import FieldReply, ResolvedWorkflow


def field_help(field: FieldReply) -> str:
    notes = (
        field.get("description"),
        field["type"] in ("integer", "number") and field["type"],
        "pattern" in field and f"matching {field['pattern']}",
        field.get("default") and f"{field['default']} by default",
    )
    return "; ".join(note.rstrip(".") for note in notes if note)


def resolution(reply: ResolvedWorkflow) -> list[Line]:
    """The reply of POST /resolve. Steps that get the same agent share a line."""
    steps: dict[str, list[str]] = {}
    for step in reply["steps"]:
        if not (step["agent"] and step["model"] and step["effort"]):
            continue
        model, effort = step["model"]["value"] or "CLI default", step["effort"]["value"]
        choice = f"{step['agent']['value']}, model {model}" + (f", effort {effort}" if effort else "")
        steps.setdefault(choice, []).append(step["name"])
    agents = [("Agent", Span(f"{choice} (for {', '.join(names)})")) for choice, names in steps.items()]
    branch = reply["branch"] and reply["branch"]["value"]
    return facts(
        [
            ("Branch", branch or Span("named once the repository is registered, with its first task", DIM)),
            *(agents or [("Agent", Span("none of its top-level steps has one", DIM))]),
        ]
    )
