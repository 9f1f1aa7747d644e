"""The `job` tool."""

from vincent.builtin.documents import Json, record, typed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import Context, Tool

_DESCRIPTION = "Get what a background job has printed since you last looked, and whether it still runs."
_SCHEMA = record(
    "id",
    id=typed("integer", "As `run` gave it."),
    stop=typed("boolean", "End the job first."),
    wait=typed("number", "First wait up to this many seconds for it to end.", minimum=0, maximum=3600),
)


def _job(context: Context, given: Json) -> Result:
    if (process := context.commands.jobs.get(given["id"])) is None:
        raise ToolError(f"There is no job {given['id']}. Jobs do not outlast an interruption.")
    process.wait(given.get("wait", 0))
    if given.get("stop"):
        process.stop("as you asked")
    fate = process.fate  # Read first, so that a job that is said to have ended has nothing more to print.
    return Result(f"{process.new_output(context.longest_result).rstrip()}\n[It {fate}.]".lstrip("\n"))


def running(context: Context) -> str:
    jobs = context.commands.jobs.items()
    return "\n".join(f"- job {number}: {it.label[:200]}" for number, it in jobs if it.is_running)


TOOL = Tool("job", _DESCRIPTION, _SCHEMA, _job)
