"""The `run` tool."""

import shutil
import time

from vincent.builtin.context import Context
from vincent.builtin.documents import typed
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import tool

_USUAL_TIMEOUT = 300
_UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "NO_COLOR": "1", "TERM": "dumb"}
# Or a job, or a command that is stopped, would seem to have printed nothing.
_UNBUFFERED = {"PYTHONUNBUFFERED": "1"}


@tool(
    "Run a shell command, and get its output and exit status. Each call starts a new shell at the top of "
    "the worktree, so `cd` and variables do not carry over. There is no terminal and no input, so use "
    "options that never prompt. Long output is cut in the middle, and saved whole in a file. Use `read`, "
    "`search` and `edit` for files, and not cat, grep or sed.",
    command=typed("string", minLength=1),
    timeout=typed(
        "number", f"Seconds until it is stopped. {_USUAL_TIMEOUT} by default.", minimum=0, maximum=10**7
    ),
    background=typed("boolean", "Return at once with a job's id, as for a server. It runs until you finish."),
)
def run(context: Context, command: str, timeout: float = 0, background: bool = False) -> Result:
    if denial := context.permissions.denial_of_command(command):
        return denial
    commands, began = context.commands, time.monotonic()
    process = commands.start([shutil.which("bash") or "/bin/sh", "-c", command], _UNATTENDED | _UNBUFFERED)
    if background:
        commands.jobs[number := len(commands.jobs) + 1] = process
        about = {"background_id": str(number), "handle": str(process.log)}
        context.channel.event("command.backgrounded", **about, elapsed_s=round(time.monotonic() - began, 3))
        return Result(f"It runs as job {number}. Use `job` to read its output or stop it.")
    in_time = process.finish(timeout or _USUAL_TIMEOUT)
    advice = "" if in_time else " Give a longer `timeout`, or use `background`."
    return Result(f"{process.new_output(context.room)}\n[It {process.fate}.{advice}]", process.exit_code != 0)
