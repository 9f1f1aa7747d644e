"""The command line's own commands for looking after the daemon and its data."""

from vincent.cli.converters import count, time_of_day
from vincent.cli.performing import shared
from vincent.cli.verbs.program import FOLLOW, QUIET, Program, extended
from vincent.client.table import IDS, Argument, task_id, whole_number
from vincent.model.units import Duration

_DIRECTORIES = (
    Argument("--config-dir", "instead of VINCENT_CONFIG_DIR or the usual one", shown="DIR"),
    Argument("--data-dir", "instead of VINCENT_DATA_DIR or the usual one", shown="DIR"),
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
    QUIET,
)
_AT = Argument("--at", "local time; 03:30 by default", shown="HH:MM", convert=time_of_day)

PROGRAMS = (
    Program(
        "daemon",
        "run the daemon in the foreground",
        "daemon.foreground",
        (*_DIRECTORIES, Argument("--background", "", switch=True)),
    ),
    Program("daemon start", "start the daemon in the background", "daemon.start", (*_DIRECTORIES, QUIET)),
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
    extended("doctor", "doctor.doctor", *_DIRECTORIES),
    extended("gc", "tidying.gc", *_DIRECTORIES, QUIET),
    Program(
        "daemon backup",
        "write the database, transcripts and config to one archive, while tasks run",
        "backup.back_up",
        (
            Argument("PATH", "the new .tar.gz; by default one named by the time, here"),
            Argument("--dir", "name it by the time, in this directory"),
            _KEEP,
            *_DIRECTORIES,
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
            *_DIRECTORIES,
            QUIET,
        ),
    ),
    Program("cron install", "add the daily job to your crontab", "cron.install", (*_DAILY_JOB, _AT)),
    Program("cron uninstall", "take it out again", "cron.uninstall", (QUIET,)),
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
    Program(
        "web",
        "open the page in your browser, signed in; with --no-open, only print the link",
        "web.open_page",
        (Argument("--no-open", "only print the link", switch=True),),
    ),
    extended("notify test", "web.test_notifications"),
    Program("mcp", "serve tasks to an agent as Model Context Protocol tools, on stdio", "mcp.serve"),
    Program("agent", "be the built-in agent; the daemon runs this for `--agent builtin`", "agent.serve"),
    Program("version", "print the version", "daemon.version"),
)
