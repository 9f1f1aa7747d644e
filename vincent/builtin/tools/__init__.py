"""A file for each tool, and the one way in which any is called."""

from collections.abc import Mapping
from itertools import islice

from vincent.builtin import documents
from vincent.builtin.documents import Json
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Call, Result
from vincent.builtin.tools import ask, edit, finish, job, plan, read, run, search, write
from vincent.builtin.tools.tool import Context, Tool
from vincent.model.assignment import Assignment
from vincent.model.permissions import PermissionMode


def offered(assignment: Assignment) -> list[Tool]:
    acting = [edit.TOOL, write.TOOL, run.TOOL, job.TOOL, plan.TOOL, ask.TOOL]
    only_reads = assignment.mode is PermissionMode.READ_ONLY
    return [read.tool(assignment), search.TOOL, *([] if only_reads else acting), finish.tool(assignment)]


def perform(tools: Mapping[str, Tool], context: Context, call: Call) -> Result:
    """Carries out a call. Raises ToolError if it cannot be."""
    if (tool := tools.get(call.name)) is None:
        raise ToolError(f"There is no tool {call.name[:80]!r}. The tools are {', '.join(tools)}.")
    try:
        given = call.input()
    except ValueError as error:
        problem = f"The arguments must be one JSON object, and these are not ({error})"
        raise ToolError(f"{problem}. They began: {call.arguments[:200]}") from error
    try:
        return tool.perform(context, given if tool.checks_its_own_input else _checked(given, tool))
    except OSError as error:
        raise ToolError(f"{error.strerror or error}: {error.filename or call.name}") from error
    except ValueError as error:  # Such as a NUL in a path, or half a surrogate pair in a file's text.
        raise ToolError(f"The arguments cannot be used: {error}") from error


def _checked(given: Json, tool: Tool) -> Json:
    given = {key: value for key, value in given.items() if value is not None}  # Models send null for "none".
    if problems := list(islice(documents.misfits(given, tool.schema, tool.name), 10)):
        raise ToolError(f"The call was not run: {'; '.join(problems)}.")
    return given
