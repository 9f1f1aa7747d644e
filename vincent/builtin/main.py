"""The agent's process: reads its assignment, puts the parts together, and reports how the run ended."""

import json
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from vincent.builtin import mcp, tools
from vincent.builtin.budget import Budget
from vincent.builtin.channel import Channel
from vincent.builtin.commands import Commands
from vincent.builtin.failures import RunError, Stopped, ToolError
from vincent.builtin.history import History, LostError
from vincent.builtin.keys import Keys
from vincent.builtin.loop import Loop
from vincent.builtin.model import Model
from vincent.builtin.permissions import Permissions, is_rule
from vincent.builtin.records import Recorder
from vincent.builtin.tools.tool import Context, Tool
from vincent.model.assignment import Assignment
from vincent.model.errors import InvalidError
from vincent.model.permissions import PermissionMode

_STOPPED = 128 + signal.SIGTERM
_FOR_VINCENT = (
    "`vincent agent` is the built-in agent's process, which the daemon starts. "
    "Use `vincent run TEXT --agent builtin`, or `vincent agents` to list the agents"
)


def main() -> int:
    channel = Channel()
    try:
        assignment = Assignment.of(json.loads(b"" if os.isatty(0) else channel.first_line()))
    except (ValueError, TypeError, LookupError) as error:
        raise InvalidError(_FOR_VINCENT) from error
    signal.signal(signal.SIGTERM, _stop)
    try:
        channel.listen()
        ending = _ending(assignment, channel)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Its input is closed once it has given its result.
        channel.send("result", **ending)
    except Stopped:
        return _STOPPED
    return 0


def _ending(assignment: Assignment, channel: Channel) -> dict[str, object]:
    try:
        return {"text": _work(assignment, channel)}
    except LostError as error:
        return {"failure": "agent_error", "message": str(error), "lost": True}
    except RunError as error:
        return {"failure": error.reason, "message": str(error), "resets_at": error.resets_at}


def _work(assignment: Assignment, channel: Channel) -> str:
    channel.keys = Keys(os.environ.get(it, "").strip() for it in assignment.key_variables)
    env = {name: value for name, value in os.environ.items() if name not in assignment.key_variables}
    history, budget, route = History(channel), Budget(assignment), assignment.route
    model = Model(assignment, channel, budget, Recorder(channel, history.stored_objects))
    if assignment.resume:
        history.restore(Path(assignment.transcript).parent, assignment.resume)
    for warning in _warnings(assignment):
        channel.notice(warning)
    with ExitStack() as stack:
        temporary = tempfile.TemporaryDirectory(prefix="vincent-agent-", ignore_cleanup_errors=True)
        worktree, scratch = Path.cwd().resolve(), Path(stack.enter_context(temporary)).resolve()
        permissions = Permissions(assignment, channel, worktree, scratch)
        commands = Commands(worktree, scratch, env, channel.keys)
        window = route.context or model.provider.usual_context
        context = Context(assignment, channel, history, budget, permissions, commands, window)
        stack.callback(commands.stop_all)
        mcp_tools, notes = _start_mcp_servers(context, stack)
        return Loop(context, model, [*tools.offered(assignment), *mcp_tools], notes).run()


def _warnings(assignment: Assignment) -> Iterator[str]:
    if (route := assignment.route).provider == "ollama" and route.context is None:
        yield (
            "Ollama drops what does not fit its context, without an error. Raise OLLAMA_CONTEXT_LENGTH, and "
            f"give that number as the context of {route.name} under `models` in config.yaml"
        )
    idle = [repr(it) for it in assignment.allowed_tools if not is_rule(it)]
    if idle and assignment.mode is PermissionMode.RESTRICTED:
        yield f"ignoring the allowed tools {', '.join(idle)}; write a command's rule as 'run(pytest *)'"


def _start_mcp_servers(context: Context, stack: ExitStack) -> tuple[list[Tool], list[str]]:
    """Gives their tools, and what the model is told of them. A reader gets none, since tools could write."""
    offered: list[Tool] = []
    notes: list[str] = []
    if context.assignment.mode is not PermissionMode.READ_ONLY:
        for name, program in context.assignment.mcp_servers.items():
            try:
                found, note = stack.enter_context(closing(mcp.Server(name, program, context))).open()
            except (OSError, ToolError) as error:
                context.channel.notice(f"{error}\nThe agent goes on without it.")
                found, note = [], "It did not start, so you do not have its tools."
            offered += found
            notes += [f"# The MCP server {name}\n{note}"] if note else []
    return offered, notes


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut the tidying up short.
    raise Stopped
