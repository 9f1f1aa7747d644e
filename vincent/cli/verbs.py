"""Everything that can be typed after `vincent`: the shared commands, and those only a command line has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

from vincent.cli.converters import count, time_of_day, tries
from vincent.cli.quiet import QuietConsole
from vincent.client.commands import COMMANDS
from vincent.client.commands.tasks import TASK_FLAGS, WORKFLOW
from vincent.client.table import ID, IDS, PROJECT, Argument, Verb, task_id, whole_number
from vincent.model.units import Duration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.cli.console import Console
    from vincent.client.api import Client
    from vincent.client.table import Values


class Program(Verb):
    """A command that streams, asks, or works without a daemon. Its module is imported only when it runs."""

    def __init__(self, path: str, help: str, handler: str, arguments: Sequence[Argument] = ()) -> None:
        super().__init__(path, help, arguments)
        self._handler = handler

    def load(self) -> Callable[[Client, Console, Values], int]:
        module, _, name = self._handler.partition(".")
        handler: Callable[[Client, Console, Values], int] = getattr(
            import_module(f"vincent.cli.{module}"), name
        )
        return lambda client, console, values: handler(
            client, QuietConsole() if values.get("quiet") else console, values
        )


_SHARED = {command.path: command for command in COMMANDS}
_DIRECTORIES = (
    Argument("--config-dir", "instead of VINCENT_CONFIG_DIR or the usual one", shown="DIR"),
    Argument("--data-dir", "instead of VINCENT_DATA_DIR or the usual one", shown="DIR"),
)
_FOLLOW = Argument("--follow", "keep printing as more comes", switch=True, short="-f")
_QUIET = Argument("--quiet", "print nothing unless something is wrong", switch=True, short="-q")
_DETACH = Argument("--detach", "queue it and return", switch=True, short="-d")
_VERBOSE = Argument("--verbose", "show prompts, thinking and tools' results too", switch=True, short="-v")


def _extended(path: str, handler: str, *arguments: Argument) -> Program:
    """A shared command that may first need something from the terminal."""
    return Program(path, _SHARED[path].help, handler, (*_SHARED[path].arguments, *arguments))


_RUN = Program(
    "run",
    "do one piece of work on this repository, watch it, and commit it on a branch",
    "run.run",
    (
        Argument("TEXT", "what the agent should do; - reads it from stdin"),
        Argument("--check", "must exit 0, or the step is retried twice with its output", shown="CMD"),
        Argument("--command", "run this instead of an agent", shown="CMD"),
        WORKFLOW,
        Argument("--file", "run the workflow in this file", shown="PATH"),
        Argument(
            "--allow",
            "with --restricted, a tool that needs no asking; repeat for more",
            shown="TOOL",
            many=True,
        ),
        Argument(
            "--best-of",
            "try several times and keep the best: a number, or agents with commas between",
            shown="N",
            convert=tries,
        ),
        Argument(
            "--review",
            "have this agent review it, and mend what blocks; repeat for more",
            shown="AGENT",
            many=True,
        ),
        Argument("--merge", "then land it on the branch that it started from", switch=True),
        _DETACH,
        _VERBOSE,
        PROJECT,
        *TASK_FLAGS,
    ),
)
_PROGRAMS = (
    _extended("task answer", "asking.answer"),
    _extended(
        "task retry", "editing.retry", Argument("--edit", "rewrite the step in $EDITOR first", switch=True)
    ),
    Program(
        "task logs",
        "print what a task's steps said",
        "watching.logs",
        (
            ID,
            _FOLLOW,
            _VERBOSE,
            Argument("--step", "only this step's", shown="ID"),
            Argument("--run", "only this attempt's", shown="N", convert=whole_number),
        ),
    ),
    Program(
        "task diff",
        "print what a task changed, as a patch",
        "patches.diff",
        (
            ID,
            Argument("--stat", "only the counts for each file", switch=True),
            Argument("--run", "only what this attempt changed", shown="N", convert=whole_number),
        ),
    ),
    _extended("task merge", "evidence.merge", _DETACH),
    Program("task journal", "print a task's whole story as JSON lines", "evidence.journal", (ID,)),
    Program(
        "task wait",
        "wait until a task finishes (exit 0 if done, 1 if aborted) or needs you (exit 3)",
        "watching.wait",
        (
            ID,
            Argument(
                "--timeout",
                "give up with exit 124 after this, such as 30m",
                shown="DURATION",
                convert=Duration.parse,
            ),
        ),
    ),
    Program(
        "workflow validate",
        "check workflow files; needs no daemon",
        "authoring.validate",
        (Argument("FILE", "one or more", key="files", many=True, required=True),),
    ),
    Program(
        "workflow init",
        "write a starter workflow into this repository",
        "authoring.init",
        (
            Argument("STARTER", "which one; leave it out to list them"),
            Argument("--name", "instead of the starter's own"),
            Argument("--global", "for every project, in the config directory", switch=True),
        ),
    ),
    Program("workflow schema", "print the JSON Schema of workflow files, for an editor", "authoring.schema"),
    Program(
        "events",
        "print events as they happen",
        "watching.events",
        (
            Argument("--task", "only this task's", shown="ID", convert=task_id),
            Argument("--project", "only this project's, by id or name"),
            Argument("--types", "only these, with commas between"),
            Argument(
                "--since",
                "first replay those after this event; 0 replays all",
                shown="ID",
                convert=whole_number,
            ),
        ),
    ),
    Program(
        "daemon",
        "run the daemon in the foreground",
        "daemon.foreground",
        (*_DIRECTORIES, Argument("--background", "", switch=True)),
    ),
    Program("daemon start", "start the daemon in the background", "daemon.start", (*_DIRECTORIES, _QUIET)),
    Program(
        "daemon stop",
        "stop the daemon; running tasks go on at its next start",
        "daemon.stop",
        (*_DIRECTORIES, Argument("--force", "kill it if it does not answer", switch=True)),
    ),
    Program(
        "daemon status",
        "say whether it is healthy (exit 0), not running (1) or stuck (2)",
        "daemon.status",
        _DIRECTORIES,
    ),
    Program(
        "daemon logs",
        "print the end of the daemon's log",
        "daemon.logs",
        (
            *_DIRECTORIES,
            _FOLLOW,
            Argument("--lines", "how many; 100 by default", shown="N", convert=whole_number, short="-n"),
        ),
    ),
)

_KEEP = Argument(
    "--keep", "with --dir, remove all but this many of your backups there", shown="N", convert=count
)
_DAILY_JOB = (
    Argument("--backup-dir", "where the backups go", shown="DIR", required=True),
    Argument("--keep", "how many backups; 7 by default", shown="N", convert=count),
    Argument(
        "--archive-after",
        "also archive clean tasks that finished this long ago, such as 14d",
        shown="DURATION",
        convert=Duration.parse,
    ),
    *_DIRECTORIES,
    _QUIET,
)
_AT = Argument("--at", "local time; 03:30 by default", shown="HH:MM", convert=time_of_day)
_UPKEEP = (
    Program(
        "task archive",
        _SHARED["task archive"].help,
        "tidying.archive",
        (
            Argument(IDS.name, IDS.help, key=IDS.key, convert=task_id, many=True),
            *_SHARED["task archive"].arguments[1:],
            Argument(
                "--older-than",
                "instead of ids: every clean task that finished this long ago, such as 14d",
                shown="DURATION",
                convert=Duration.parse,
            ),
            _QUIET,
        ),
    ),
    _extended("doctor", "doctor.doctor", *_DIRECTORIES),
    _extended("gc", "tidying.gc", *_DIRECTORIES, _QUIET),
    Program(
        "daemon backup",
        "write the database, transcripts and config to one archive, while tasks run",
        "backup.back_up",
        (
            Argument("PATH", "the new .tar.gz; by default one named by the time, here"),
            Argument("--dir", "name it by the time, in this directory"),
            _KEEP,
            *_DIRECTORIES,
            _QUIET,
        ),
    ),
    Program(
        "daemon restore",
        "restore a backup; the daemon must be stopped",
        "backup.restore",
        (
            Argument("PATH", "the .tar.gz", required=True),
            Argument("--force", "move what is there aside, as *.bak-TIME", switch=True),
            *_DIRECTORIES,
            _QUIET,
        ),
    ),
    Program("cron install", "add the daily job to your crontab", "cron.install", (*_DAILY_JOB, _AT)),
    Program("cron uninstall", "take it out again", "cron.uninstall", (_QUIET,)),
    Program(
        "cron status",
        "show the job (exit 1 if there is none) and the last backup",
        "cron.status",
        _DIRECTORIES,
    ),
    Program("cron print", "print the lines that install would add", "cron.show", (*_DAILY_JOB, _AT)),
    Program("cron run", "do the job now: start the daemon, back up, archive and gc", "cron.run", _DAILY_JOB),
    Program(
        "service install", "start the daemon now, at login and after a crash", "service.install", _DIRECTORIES
    ),
    Program("service uninstall", "stop the service and remove it", "service.uninstall"),
    Program(
        "service status",
        "say whether the service is running (exit 0) or not (1)",
        "service.status",
        _DIRECTORIES,
    ),
    Program(
        "completion",
        "print the script for tab completion",
        "completion.complete",
        (Argument("SHELL", "bash, zsh or fish", required=True), Argument("--answer", "", switch=True)),
    ),
    Program("mcp", "serve tasks to an agent as Model Context Protocol tools, on stdio", "mcp.serve"),
    Program("version", "print the version", "daemon.version"),
)

VERBS: dict[str, Verb] = {verb.path: verb for verb in (_RUN, *COMMANDS, *_PROGRAMS, *_UPKEEP)}
GROUPS = {
    "task": "create, watch and act on tasks",
    "project": "the repositories that tasks run on",
    "workflow": "list, check, draw and start workflows (also: wf)",
    "finding": "add, resolve and send review findings to the agent",
    "github": "a project's issues",
    "daemon": "start, stop, inspect, back up and restore the daemon",
    "cron": "a daily backup and clean-up, from your crontab",
    "service": "keep the daemon running under systemd or launchd",
}
ALIASES = {"wf": "workflow", "follow_up": "follow-up", "list": "ls", "--version": "version"}
