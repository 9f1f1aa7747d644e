"""The command line's own commands for looking after the daemon and its data."""

import re

from vincent.cli.performing import extended, shared
from vincent.cli.program import AGENT, DAEMON, DIRECTORIES, FOLLOW, QUIET, Program
from vincent.client.table import IDS, Argument, task_id, whole_number
from vincent.model.units import Duration


def _count(text: str) -> int:
    if (number := whole_number(text)) < 1:
        raise ValueError("must be at least 1")
    return number


def _time_of_day(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        raise ValueError(f"must be a time on the 24-hour clock, such as 03:30, not {text!r}")
    return int(match[1]), int(match[2])


_KEEP = Argument(
    "--keep", "with --dir, remove all but this many of your backups there", shown="N", convert=_count
)
_DAILY_JOB = (
    Argument("--backup-dir", "where the backups go", shown="DIR", required=True),
    Argument("--keep", "how many backups; 7 by default", shown="N", convert=_count),
    Argument(
        "--archive-after",
        "also archive clean tasks that finished this long ago, such as 14d",
        shown="DURATION",
        convert=Duration.parse,
    ),
    *DIRECTORIES,
    QUIET,
)
_AT = Argument("--at", "local time; 03:30 by default", shown="HH:MM", convert=_time_of_day)

PROGRAMS = (
    DAEMON,
    Program("daemon start", "start the daemon in the background", "daemon.start", (*DIRECTORIES, QUIET)),
    Program(
        "daemon stop",
        "stop the daemon; running tasks go on at its next start",
        "daemon.stop",
        (*DIRECTORIES, Argument("--force", "kill it if it does not answer", switch=True)),
    ),
    Program(
        "daemon status",
        "say whether the daemon is healthy (exit 0), not running (1) or stuck (2)",
        "daemon.status",
        DIRECTORIES,
    ),
    Program(
        "daemon logs",
        "print the end of the daemon's log",
        "daemon.logs",
        (
            *DIRECTORIES,
            FOLLOW,
            Argument("--lines", "how many; 100 by default", shown="N", convert=whole_number, short="-n"),
        ),
    ),
    Program(
        "task archive",
        shared("task archive").help,
        "tidying.archive",
        (
            Argument(IDS.name, IDS.help, key=IDS.key, convert=task_id, many=True),
            *shared("task archive").arguments[1:],
            Argument(
                "--older-than",
                "instead of ids: every clean task that finished this long ago, such as 14d",
                shown="DURATION",
                convert=Duration.parse,
            ),
            Argument("--merged", "instead of ids: every clean task whose work has all landed", switch=True),
            Argument("--project", "instead of ids: this project's finished tasks, by id or name"),
            Argument("--dry-run", "only say what would be archived", switch=True),
            QUIET,
        ),
    ),
    extended("doctor", "doctor.doctor", *DIRECTORIES),
    extended("gc", "tidying.gc", *DIRECTORIES, QUIET),
    Program(
        "daemon backup",
        "write the database, transcripts and config to one archive, while tasks run",
        "backup.back_up",
        (
            Argument("PATH", "the new .tar.gz; by default one named by the time, here"),
            Argument("--dir", "name it by the time, in this directory"),
            _KEEP,
            *DIRECTORIES,
            QUIET,
        ),
    ),
    Program(
        "daemon restore",
        "restore a backup; the daemon must be stopped",
        "backup.restore",
        (
            Argument("PATH", "the .tar.gz", required=True),
            Argument("--force", "move what is there aside, as *.bak-TIME", switch=True),
            *DIRECTORIES,
            QUIET,
        ),
    ),
    Program("cron install", "add the daily job to your crontab", "cron.install", (*_DAILY_JOB, _AT)),
    Program("cron uninstall", "remove the daily job from your crontab", "cron.uninstall", (QUIET,)),
    Program(
        "cron status",
        "show the job (exit 1 if there is none) and the last backup",
        "cron.status",
        DIRECTORIES,
    ),
    Program(
        "cron print", "print the lines that `vincent cron install` would add", "cron.show", (*_DAILY_JOB, _AT)
    ),
    Program("cron run", "do the job now: start the daemon, back up, archive and gc", "cron.run", _DAILY_JOB),
    Program(
        "service install", "start the daemon now, at login and after a crash", "service.install", DIRECTORIES
    ),
    Program("service uninstall", "stop the service and remove it", "service.uninstall"),
    Program(
        "service status",
        "say whether the service is running (exit 0) or not (1)",
        "service.status",
        DIRECTORIES,
    ),
    Program(
        "completion",
        "print the script for tab completion",
        "completion.complete",
        (Argument("SHELL", "bash, zsh or fish", required=True), Argument("--answer", "", switch=True)),
    ),
    Program(
        "web",
        "open the page in your browser, signed in",
        "web.open_page",
        (Argument("--no-open", "only print the link", switch=True),),
    ),
    extended("notify test", "web.test_notifications"),
    Program("mcp", "serve tasks to an agent as Model Context Protocol tools, on stdio", "mcp.serve"),
    AGENT,
    Program("version", "print the version", "daemon.version"),
)
