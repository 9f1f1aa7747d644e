"""An attempt's normalized records, as a person wants to read them."""

from __future__ import annotations

from vincent.client.views import figures, proof, review, step_runs
from vincent.client.views.lines import BAD, BOLD, DIM, INFO, WARN, Line, Span, paragraph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply
    from vincent.model.replies.transcripts import CommandStarted, InputResponse, TranscriptRecord

_INDENT = "  "
_PLAN_MARKS = {"done": "[x]", "in_progress": "[>]", "dropped": "[-]"}


_SAID_IN_A_LINE = ("branch", "loop", "machine", "measure", "notify", "wait")


def opening(run: StepRunReply) -> Line:
    name = step_runs.run_name(run)
    agent = "" if run["agent"] in name.split(": ") else run["agent"]
    about = ", ".join(
        filter(None, (agent, run["model"], f"attempt {run['attempt']}" if run["attempt"] > 1 else ""))
    )
    return [Span("▸ ", INFO), Span(name, BOLD), Span(f" ({about})" if about else "", DIM)]


def closing(run: StepRunReply) -> Line:
    state = step_runs.run_state(run)
    if run["step_type"] in ("condition", "break") and run["state"] in ("succeeded", "stopped"):
        return [Span(f"- {step_runs.run_name(run)} is {run['result_summary']}", DIM)]
    if run["step_type"] == "pull_request" and run["state"] == "stopped":
        return [Span(f"- {step_runs.run_name(run)} {run['result_summary']}", DIM)]
    if run["step_type"] in _SAID_IN_A_LINE and run["state"] == "succeeded":
        return [Span(f"- {step_runs.run_name(run)}: {run['result_summary']}")]
    if run["step_id"] in ("__rebuild", "__restore") and run["result_summary"]:
        return [Span(f"! {' '.join(run['result_summary'].split())}", WARN)]
    if run["step_type"] == "trial" and run["state"] != "interrupted":
        outcome = run["failure_message"] or run["result_summary"]
        return [Span(f"{_INDENT}· {step_runs.run_name(run)}: {outcome} ({figures.elapsed(run)})", DIM)]
    if run["step_type"] == "prove" and run["state"] == "succeeded":  # That says only that it has a verdict.
        name = run["result_summary"].partition(":")[0]
        sign = "!" if proof.casts_doubt(name) else "✓"
        return [
            Span(f"{sign} {step_runs.run_name(run)}: {name}", proof.verdict(name).style),
            Span(f" {figures.elapsed(run)}", DIM),
        ]
    mark = {"succeeded": "✓", "approved": "✓", "failed": "✗", "rejected": "✗"}.get(run["state"], "-")
    spent = ", ".join(filter(None, (run["transcript_path"] and figures.elapsed(run), figures.cost(run))))
    return [
        Span(f"{mark} {step_runs.run_name(run)} {state.text}", state.style),
        Span(f" {spent}" if spent else "", DIM),
    ]


def record(it: TranscriptRecord, verbose: bool = False, *, reviewer: bool = False) -> list[Line]:
    """The lines of one record.

    `verbose` adds prompts, thinking, tools' results, unparsed lines, and a `reviewer`'s JSON.
    """
    in_words = reviewer and not verbose
    if in_words and (it["type"] == "vincent.output" or it["type"] == "agent.output") and it["text"]:
        it = it.copy()
        it["text"] = review.in_words(it["text"])
        if not it["text"]:
            return []
    match it["type"]:
        case "vincent.output":
            # A terminal would show only what follows a progress bar's last carriage return.
            return [[Span(_INDENT), Span(it["text"].rstrip("\r").rpartition("\r")[2])]]
        case "agent.output" if it["text"].strip():
            return paragraph(it["text"], indent=_INDENT)
        case "agent.tool_use":
            return [
                [Span(f"{_INDENT}● {tool['name']} ", INFO), Span(tool.get("summary", ""), DIM)]
                for tool in it["tools"]
            ]
        case "agent.tool_result":
            results = [
                one for one in it["results"] if one.get("is_error") or (verbose and one.get("summary"))
            ]
            return [
                [Span(f"{_INDENT}  └ {it.get('summary', 'failed')}", BAD if it.get("is_error") else DIM)]
                for it in results
            ]
        case "agent.plan":
            return [
                [Span(f"{_INDENT}  {_PLAN_MARKS.get(item['status'], '[ ]')} ", DIM), Span(item["title"])]
                for item in it["items"]
            ]
        case "agent.notice":
            return paragraph(it["text"], DIM, _INDENT)
        case "agent.error":
            return paragraph(it["message"], WARN, _INDENT)
        case "vincent.error":
            return paragraph(it["error"], BAD, _INDENT)
        case "vincent.warning":
            return paragraph(f"warning: {it['warning']}", WARN, _INDENT)
        case "vincent.command_started":
            return _command(it, verbose)
        case "vincent.input_request":
            return paragraph(f"? {it['summary']}", WARN, _INDENT)
        case "vincent.input_response":
            return paragraph(f"> {_response(it)}", WARN, _INDENT)
        case "vincent.steer":
            return paragraph(f"> {it['text']}", WARN, _INDENT)
        case "vincent.step_started" if it.get("resumes") and not verbose:
            return paragraph("continues its earlier conversation", DIM, _INDENT)
        case "vincent.step_started" if verbose and it.get("prompt"):
            return paragraph(it["prompt"], DIM, f"{_INDENT}> ")
        case "agent.thinking" | "agent.raw" | "vincent.debug" if verbose:
            return paragraph(str(it.get("text") or it.get("line") or it.get("argv")), DIM, _INDENT)
    return []


def _command(it: CommandStarted, verbose: bool) -> list[Line]:
    first, *rest = it["command"].strip().split("\n")
    sign = "check $" if it["phase"] == "check" else "$"
    lines = [[Span(f"{_INDENT}{sign} {first}{' …' if rest and not verbose else ''}", DIM)]]
    values = [f"{name}={value}" for name, value in it.get("variables", {}).items()]
    return lines + [[Span(f"{_INDENT}  {line}", DIM)] for line in (rest + values if verbose else ())]


def _response(it: InputResponse) -> str:
    if it["source"] != "user":
        return "told that nobody is there"
    answers = [
        answer if isinstance(answer, str) else ", ".join(answer) for answer in it.get("answers", {}).values()
    ]
    verdict = "; ".join(answers) or ("allowed" if it["allow"] else "denied")
    return f"{verdict}: {it['message']}" if it.get("message") else verdict
