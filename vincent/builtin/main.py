"""The agent's process: reads its assignment, puts the parts together, and reports how the run ended."""

import json
import os
import signal
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from vincent.builtin import mcp, tools
from vincent.builtin.channel import Channel
from vincent.builtin.context import Context
from vincent.builtin.failures import RunError, Stopped
from vincent.builtin.loop import Loop
from vincent.builtin.model import Model
from vincent.model.assignment import Assignment
from vincent.model.errors import InvalidError

_FOR_VINCENT = (
    "`vincent agent` is the built-in agent's process, which the daemon starts. "
    "Use `vincent run TEXT --agent builtin`, or `vincent agents` to list the agents"
)


def main() -> int:
    # Not sys.stdin, whose lock a thread that is still reading would hold as Python exits.
    given = open(os.dup(0), "rb")  # noqa: SIM115
    try:
        assignment = Assignment.of(json.loads(b"" if given.isatty() else given.readline()))
    except (ValueError, TypeError, LookupError) as error:
        raise InvalidError(_FOR_VINCENT) from error
    signal.signal(signal.SIGTERM, _stop)
    try:
        channel = Channel(given, assignment.key_variables)
        report = _work(assignment, channel)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Its input is closed once it has given its result.
        channel.send("result", **report)
    except Stopped:
        return 128 + signal.SIGTERM
    return 0


def _work(assignment: Assignment, channel: Channel) -> dict[str, object]:
    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory(prefix="vincent-agent-", ignore_cleanup_errors=True))
        context = Context(assignment, channel, Path(scratch).resolve())
        stack.callback(context.commands.stop_all)
        try:
            model = Model(context)
            if assignment.resume:
                context.history.restore(Path(assignment.transcript).parent, assignment.resume)
            mcp_tools, notes = mcp.start_servers(context, stack)
            return {"text": Loop(context, model, [*tools.offered(context), *mcp_tools], notes).run()}
        except RunError as error:
            return error.report


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut the tidying up short.
    raise Stopped
