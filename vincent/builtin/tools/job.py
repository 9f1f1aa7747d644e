"""The `job` tool."""

from vincent.builtin.context import Context
from vincent.builtin.documents import typed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import tool


@tool(
    "Get what a background job has printed since you last looked, and whether it still runs.",
    id=typed("integer", "As `run` gave it."),
    stop=typed("boolean", "End the job first."),
    wait=typed("number", "First wait up to this many seconds for it to end.", minimum=0, maximum=3600),
)
def job(context: Context, id: int, stop: bool = False, wait: float = 0) -> Result:
    if (process := context.commands.jobs.get(id)) is None:
        raise ToolError(f"There is no job {id}. Jobs do not outlast an interruption.")
    process.wait(wait)
    if stop:
        process.stop("as you asked")
    fate = process.fate  # Read first, so that a job that is said to have ended has nothing more to print.
    return Result(f"{process.new_output(context.room)}\n[It {fate}.]")
