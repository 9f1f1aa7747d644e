"""A file for each tool, and the one way in which any is called."""

from vincent.builtin.context import Context
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Call, Result
from vincent.builtin.tools import ask, edit, finish, job, plan, read, run, search, write
from vincent.builtin.tools.tool import Tool


def offered(context: Context) -> list[Tool]:
    reading = read.with_images if context.assignment.route.images else read.read
    acting = [] if context.only_reads else [edit.edit, write.write, run.run, job.job, plan.plan, ask.ask]
    schema = context.assignment.schema
    return [reading, search.search, *acting, finish.finish if schema is None else finish.with_output(schema)]


def perform(tools: dict[str, Tool], context: Context, call: Call) -> Result:
    """Carries out a call. Raises ToolError if it cannot be."""
    if call.name not in tools:
        raise ToolError(f"There is no tool {call.name[:80]!r}. The tools are {', '.join(tools)}.")
    try:
        given = call.input()
    except ValueError as error:
        problem = f"The arguments must be one JSON object, and these are not ({error})"
        raise ToolError(f"{problem}. They began: {call.arguments[:200]}") from error
    try:
        return tools[call.name].perform(context, given)
    except OSError as error:
        raise ToolError(f"{error.strerror or error}: {error.filename or call.name}") from error
    except ValueError as error:  # Such as a NUL in a path, or half a surrogate pair in a file's text.
        raise ToolError(f"The arguments cannot be used: {error}") from error
