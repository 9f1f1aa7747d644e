"""`vincent cron`: the daily job, and its place in the crontab."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vincent.cli import backup, tidying
from vincent.cli.console import Console
from vincent.client.api import Client
from vincent.client.launching import ensure_daemon
from vincent.client.table import Values
from vincent.client.views import doctor
from vincent.client.views.lines import DIM, Span, paragraph
from vincent.model.errors import VincentError
from vincent.ops import crontab, last_backup
from vincent.ops.backup import make_directory
from vincent.settings.paths import own_command

_KEEP, _AT = 7, (3, 30)
_NO_JOB = "Your crontab has no job of vincent's."


def install(client: Client, console: Console, values: Values) -> int:
    lines, directory = _block(client, console, values), backup.absolute(values["backup_dir"])
    make_directory(client.paths, Path(directory), "--backup-dir")  # To fail now, and not in the night.
    changed = crontab.replace(lines)
    hour, minute = values["at"] or _AT
    archiving = "" if values["archive_after"] is None else ", archives old tasks"
    said = (
        f"Every day at {hour:02}:{minute:02}, cron backs up into {directory} "
        f"(keeping {values['keep'] or _KEEP}){archiving} and runs gc."
    )
    console.say({"installed": True, "changed": changed, "crontab": lines}, said)
    return 0


def uninstall(client: Client, console: Console, values: Values) -> int:
    changed = crontab.replace("")
    said = "Removed vincent's job from your crontab." if changed else _NO_JOB
    console.say({"installed": False, "changed": changed}, said)
    return 0


def status(client: Client, console: Console, values: Values) -> int:
    lines, last = crontab.installed(), last_backup.describe(client.paths)
    said = "Your crontab has:" if lines else f"{_NO_JOB} Add it with `vincent cron install --backup-dir DIR`."
    shown = [[Span(said)], *(paragraph(lines, DIM) if lines else ())]
    shown.append([Span("Last backup: "), *(doctor.backup(last) if last else [Span("none yet")])])
    console.answer({"installed": bool(lines), "crontab": lines, "backup": last}, shown)
    return 0 if lines else 1


def show(client: Client, console: Console, values: Values) -> int:
    lines = _block(client, console, values)
    console.answer({"crontab": lines}, paragraph(lines))
    return 0


def run(client: Client, console: Console, values: Values) -> int:
    """Does each daily job, even after one fails. Gc matters most when the disk is too full for a backup."""
    ensure_daemon(client)
    order = {"dir": values["backup_dir"], "keep": values["keep"] or _KEEP}
    chores: list[Callable[[], int]] = [partial(backup.back_up, client, console, order)]
    if values["archive_after"] is not None:
        chores.append(partial(tidying.archive_old, client, console, values["archive_after"]))
    chores.append(partial(tidying.gc, client, console, {}))
    worst = 0
    for chore in chores:
        try:
            worst = max(worst, chore())
        except VincentError as error:
            console.complain(error)
            worst = 1
    return worst


def _block(client: Client, console: Console, values: Values) -> str:
    argv = [
        *own_command(),
        *("cron", "run", "--quiet"),
        *("--config-dir", str(client.paths.config_dir), "--data-dir", str(client.paths.data_dir)),
        *("--backup-dir", backup.absolute(values["backup_dir"]), "--keep", str(values["keep"] or _KEEP)),
    ]
    if (age := values["archive_after"]) is not None:
        argv += ["--archive-after", f"{age // 86400:.0f}d" if age % 86400 == 0 else str(age)]
    hour, minute = values["at"] or _AT
    lines, dropped = crontab.block(hour, minute, argv)
    if dropped:
        console.warn(
            [f"your PATH is too long for a crontab, so the job goes without {os.pathsep.join(dropped)}"]
        )
    return lines
