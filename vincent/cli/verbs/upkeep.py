"""The command line's own commands for looking after the daemon and its data."""

import re

from vincent.cli.performing import extended
from vincent.cli.program import AGENT, DAEMON, DIRECTORIES, FOLLOW, QUIET, Program
from vincent.client.commands import BY_PATH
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


_DAILY_JOB = (
    Argument("--backup-dir DIR", "where the backups go", required=True),
    Argument("--keep N", "how many backups; 7 by default", convert=_count),
    Argument(
        "--archive-after DURATION",
        "also archive clean tasks that finished this long ago, such as 14d",
        convert=Duration.parse,
    ),
    *DIRECTORIES,
    QUIET,
)
_AT = Argument("--at HH:MM", "local time; 03:30 by default", convert=_time_of_day)

PROGRAMS = (
    DAEMON,
    Program("daemon start", "start the daemon in the background", "daemon.start", *DIRECTORIES, QUIET),
    Program(
        "daemon stop",
        "stop the daemon; running tasks go on at its next start",
        "daemon.stop",
        *DIRECTORIES,
        Argument("--force", "kill it if it does not answer"),
    ),
    Program(
        "daemon status",
        "say whether the daemon is healthy (exit 0), not running (1) or stuck (2)",
        "daemon.status",
        *DIRECTORIES,
    ),
    Program(
        "daemon logs",
        "print the end of the daemon's log",
        "daemon.logs",
        *DIRECTORIES,
        FOLLOW,
        Argument("-n, --lines N", "how many; 100 by default", convert=whole_number),
    ),
    Program(
        "task archive",
        BY_PATH["task archive"].help,
        "tidying.archive",
        Argument("[ID...]", IDS.help, key=IDS.key, convert=task_id),
        *BY_PATH["task archive"].arguments[1:],
        Argument(
            "--older-than DURATION",
            "instead of ids: every clean task that finished this long ago, such as 14d",
            convert=Duration.parse,
        ),
        Argument("--merged", "instead of ids: every clean task whose work has all landed"),
        Argument("--project PROJECT", "instead of ids: this project's finished tasks, by id or name"),
        Argument("--dry-run", "only say what would be archived"),
        QUIET,
    ),
    extended("doctor", "doctor.doctor", *DIRECTORIES),
    extended("gc", "tidying.gc", *DIRECTORIES, QUIET),
    Program(
        "daemon backup",
        "write the database, transcripts and config to one archive, while tasks run",
        "backup.back_up",
        Argument("[PATH]", "the new .tar.gz; by default one named by the time, here"),
        Argument("--dir DIR", "name it by the time, in this directory"),
        Argument("--keep N", "with --dir, remove all but this many of your backups there", convert=_count),
        *DIRECTORIES,
        QUIET,
    ),
    Program(
        "daemon restore",
        "restore a backup; the daemon must be stopped",
        "backup.restore",
        Argument("PATH", "the .tar.gz"),
        Argument("--force", "move what is there aside, as *.bak-TIME"),
        *DIRECTORIES,
        QUIET,
    ),
    Program("cron install", "add the daily job to your crontab", "cron.install", *_DAILY_JOB, _AT),
    Program("cron uninstall", "remove the daily job from your crontab", "cron.uninstall", QUIET),
    Program(
        "cron status",
        "show the job (exit 1 if there is none) and the last backup",
        "cron.status",
        *DIRECTORIES,
    ),
    Program(
        "cron print", "print the lines that `vincent cron install` would add", "cron.show", *_DAILY_JOB, _AT
    ),
    Program("cron run", "do the job now: start the daemon, back up, archive and gc", "cron.run", *_DAILY_JOB),
    Program(
        "service install", "start the daemon now, at login and after a crash", "service.install", *DIRECTORIES
    ),
    Program("service uninstall", "stop the service and remove it", "service.uninstall"),
    Program(
        "service status",
        "say whether the service is running (exit 0) or not (1)",
        "service.status",
        *DIRECTORIES,
    ),
    Program(
        "completion",
        "print the script for tab completion",
        "completion.complete",
        Argument("SHELL", "bash, zsh or fish"),
        Argument("--answer", ""),
    ),
    Program(
        "web",
        "open the page in your browser, signed in",
        "web.open_page",
        Argument("--no-open", "only print the link"),
    ),
    extended("notify test", "web.test_notifications"),
    Program("mcp", "serve tasks to an agent as Model Context Protocol tools, on stdio", "mcp.protocol.serve"),
    AGENT,
    Program("version", "print the version", "daemon.version"),
)
