"""The built-in agent's requests to its model: the list, and one in full."""

from __future__ import annotations

import json
from collections.abc import Iterator

from vincent.client.views import figures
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
    from vincent.model.replies.requests import RequestRecord, RequestSummary

_HEADINGS = ("N", "TIME", "STEP", "MODEL", "OUTCOME", "IN", "CACHED", "OUT", "COST", "END")
_LONGEST_DATA = 200  # Of an image or a signature, which nobody reads.
_OPAQUE = ("data", "signature", "encrypted_content", "image_url", "url")


def shown(answer: list[RequestSummary] | RequestRecord, cells: int) -> list[Line]:
    return _listing(answer, cells) if isinstance(answer, list) else _in_full(answer)


def _listing(requests: list[RequestSummary], cells: int) -> list[Line]:
    if not requests:
        return [[Span("No requests are recorded. Only the built-in agent records them.", DIM)]]
    rows = [
        (
            Span(it["seq"], BOLD),
            Span(figures.local_time(it["ts"]), DIM),
            _step(it),
            f"{it['provider']}/{it['model']}",
            _outcome(it),
            *_usage(it),
            Span(it["error"] or it["stop_reason"], DIM),
        )
        for it in requests
    ]
    return table(_HEADINGS, rows, cells, "END")


def _in_full(it: RequestRecord) -> list[Line]:
    used = zip(_usage(it), ("in", "cached", "out", ""), strict=True)
    about = [
        ("Request", f"{it['seq']}, at {figures.local_time(it['ts'])}, in step {_step(it)}"),
        ("To", it["request"]["url"]),
        ("Outcome", _outcome(it)),
        ("Used", ", ".join(f"{amount} {unit}".strip() for amount, unit in used if amount)),
        ("Error", it["error"]),
    ]
    response = it["response"]
    received = f"Received (HTTP {response['status']})" if response["status"] else "Nothing received"
    sent = [[Span("Sent", BOLD)], *_outline(it["request"]["body"], "  ")]
    return spaced([facts(about), sent, [[Span(received, BOLD)], *_outline(response["body"] or {}, "  ")]])


def _outline(value: object, indent: str, label: str = "") -> Iterator[Line]:
    """JSON as indented lines, in which a text has its own line breaks. A tool's schema stays on one line."""
    heading = [Span(indent), Span(label and f"{label}: ", INFO)]
    inner = indent + "  " * bool(label)
    is_schema = label in ("parameters", "input_schema")
    if isinstance(value, dict | list) and not is_schema and (value or not label):
        yield from [heading] if label else []
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _outline(item, inner, str(key))
    elif isinstance(value, str) and "\n" in value:
        yield from (heading, *paragraph(value, indent=inner))
    else:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        is_opaque = label in _OPAQUE and len(text) > _LONGEST_DATA
        yield [*heading, Span(f"({len(text)} characters)", DIM) if is_opaque else Span(text)]


def _step(it: RequestSummary) -> str:
    return it["step_id"].removeprefix("__") + " (summary)" * (it["seat"] == "summariser")


def _outcome(it: RequestSummary) -> Span:
    return Span(it["outcome"], {"completed": GOOD, "failed": BAD}.get(it["outcome"], WARN))


def _usage(it: RequestSummary) -> tuple[str, ...]:
    if not (usage := it["usage"]):
        return ("",) * 4
    counts = (
        usage["input_tokens"] + usage["cache_write_tokens"],
        usage["cache_read_tokens"],
        usage["output_tokens"],
    )
    return (*map(str, counts), "" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}")
