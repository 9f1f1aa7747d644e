"""The `finish` tool, which is refused while the work is plainly not done."""

import json
import re
from contextlib import suppress
from typing import Any

from vincent.builtin import documents
from vincent.builtin.context import Context
from vincent.builtin.documents import Json, record, typed
from vincent.builtin.failures import RunError
from vincent.builtin.history import Result
from vincent.builtin.tools import plan
from vincent.builtin.tools.tool import Tool, tool
from vincent.model.assignment import Program
from vincent.model.message import Message

_MOST_REFUSALS = 3
_SHOWN_LINES = 3
_MEND = (
    "Mend the cause, and call `finish` again. If it cannot be mended, do not work around the check. Keep "
    "calling `finish` with the reason in the summary, which reaches the user after the last refusal."
)
_DESCRIPTION = (
    "End your work, and report. Call it by itself, once you have seen the results of your other calls."
)
_SUMMARY = typed(
    "string",
    "For someone who has seen none of your work. If you were asked for an answer or a plan, all of it. "
    "Otherwise, what you changed and why, how you verified it, and anything that is left undone.",
)


@tool(_DESCRIPTION, summary=_SUMMARY)
def finish(context: Context, summary: str) -> Result:
    return _finish(context, summary, None)


def with_output(schema: Json) -> Tool:
    """`finish` for a step that asks for JSON. It checks its own input, so that a misfit is a refusal."""

    def perform(context: Context, given: Json) -> Result:
        summary, output = Message(given)["summary"].text, given.get("output")
        if output is None or isinstance(output, str):  # Models often give JSON as text, or in the summary.
            output = output_in(output or summary) or output
        return _finish(context, summary, output)

    return Tool("finish", _DESCRIPTION, record("summary", "output", summary=_SUMMARY, output=schema), perform)


def conclude(context: Context, summary: str, output: Any, trigger: str) -> str | None:
    """Sets the attempt's result, or else says why not.

    After three refusals it stands, and the daemon's own run of the check decides. Output that does not fit
    is no result, so that fails the attempt.
    """
    schema, check = context.assignment.schema, context.assignment.check
    may_refuse = context.refusals < _MOST_REFUSALS
    about = {"turn": context.budget.turns, "nudges_used": context.refusals + 1, "trigger": trigger}
    reasons = []
    problems = (
        ["output is required"] if output is None else documents.problems(output, schema or {}, "output")
    )
    if schema and problems:
        if not may_refuse:
            raise RunError(f"its output still does not fit after {context.refusals} refusals: {problems[0]}")
        context.channel.event("finish.refused.contract", turn=context.budget.turns, problems=problems)
        reasons.append(f"Call `finish` with an `output` that fits its schema: {'; '.join(problems)}.")
    if may_refuse and (items := plan.still_open(context.history.plan)):
        context.channel.event("finish.refused.tasks", **about)
        reasons += [f"The plan has open items. Do them, or mark them done or dropped:\n{plan.listed(items)}"]
    if may_refuse and check and (failure := _check_failure(context, check)):
        context.channel.event("finish.refused.verify", **about)
        reasons.append(failure)
    if reasons:
        context.refusals += 1
        heading = f"You cannot finish yet (refusal {context.refusals} of {_MOST_REFUSALS})."
        return "\n\n".join([heading, *reasons])
    context.result = json.dumps(output) if schema else summary
    return None


def output_in(text: str) -> Any:
    """The JSON object with which a text ends, if any."""
    text = text.rstrip().removesuffix("```").rstrip()
    for opening in reversed(list(re.finditer(r'\{\s*"', text))[-500:]):
        if Message.parse(text[opening.start() :]):
            with suppress(ValueError):
                return documents.parsed(text[opening.start() :])
    return None


def _finish(context: Context, summary: str, output: Any) -> Result:
    if refusal := conclude(context, summary, output, "finish"):
        return Result(refusal, is_error=True)
    context.channel.send("text", text=summary, partial=False)
    return Result("Finished.")


def _check_failure(context: Context, check: Program) -> str | None:
    context.channel.notice(f"running the check: {check.argv[-1]}")
    try:
        process = context.commands.start(check.argv, check.env)
    except OSError as error:  # No edit would mend that, and the daemon will report it.
        context.channel.notice(f"cannot start the check: {error.strerror}")
        return None
    process.finish(check.timeout)
    if process.exit_code == 0:
        return None
    output = process.new_output(context.room) or "(no output)"
    context.channel.notice("\n".join([f"the check {process.fate}:", *output.split("\n")[-_SHOWN_LINES:]]))
    return f"The check {process.fate}:\n{output}\n\n{_MEND}"
