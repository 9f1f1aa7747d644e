"""Doctor's report, and what `--fix` did."""

from __future__ import annotations

from collections.abc import Iterator

from vincent.client.views import agents
from vincent.client.views.figures import counted, local_time, size, span_of_time
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.agents import ProbedAgent
    from vincent.model.replies.doctor import (
        DaemonGroup,
        DatabaseGroup,
        DoctorReport,
        FixReply,
        GitGroup,
        LastBackup,
        LogGroup,
        PathsGroup,
        RemedyReply,
        RunnerReply,
        StorageGroup,
        TasksGroup,
    )

_LOUD_LINES = 3
_MOST_ORPHANS = 10
_STATUSES = {"done": GOOD, "skipped": WARN, "failed": BAD}


def answer(reply: DoctorReport | FixReply, cells: int) -> list[Line]:
    """The reply of `doctor`, with or without `--fix`."""
    if "report" in reply:
        return [*map(_remedy, reply["actions"]), [], *report(reply["report"], cells)]
    return report(reply, cells)


def report(found: DoctorReport, cells: int) -> list[Line]:
    groups = {
        "Daemon": _daemon(found["daemon"]),
        "Config": _config(found["paths"]),
        "Git": [_git(found["git"])] if "git" in found else [],  # An older daemon leaves it out.
        "Data": _storage(found["paths"]["data_dir"], found["storage"]),
        "Database": _database(found["database"]),
        "Tasks": _tasks(found["tasks"]),
        "Backup": [backup(found["backup"])],
        "Agents": _agents(found["agents"]),
        "Runners": map(_runner, found["runners"]),
        "Log": _log(found["log"]),
    }
    lines = [
        [Span(f"{'' if index else name:10}", BOLD), *line]
        for name, group in groups.items()
        for index, line in enumerate(group)
    ]
    problems = [[Span("Problem: ", BAD), Span(it["message"])] for it in found["problems"]]
    extent = "" if found["tasks"]["known"] else " in what can be checked without the daemon"
    but, style = ("", GOOD) if has_ready_agent(found) else (", except that no agent is ready", WARN)
    return [*lines, [], *(problems or [[Span(f"No problems found{extent}{but}.", style)]])]


def has_ready_agent(found: DoctorReport) -> bool:
    return any(it["available"] and it["logged_in"] is not False for it in found["agents"])


def backup(last: LastBackup | None) -> Line:
    if last is None:
        return [Span("none yet", WARN), Span("; `vincent cron install --backup-dir DIR` makes one daily")]
    about = f"{span_of_time(last['age_seconds'])} ago, {size(last['bytes'])}: {last['path']}"
    return [Span(about), Span("" if last["exists"] else " (no longer there)", WARN)]


def _daemon(daemon: DaemonGroup) -> Iterator[Line]:
    if daemon["status"] == "running":
        about = f"version {daemon['version']}, pid {daemon['pid']}, port {daemon['port']}"
        yield [Span("running", GOOD), Span(f", {about}, up {span_of_time(daemon['uptime_seconds'])}")]
    elif daemon["status"] == "unresponsive":
        yield [Span("does not answer", BAD), Span(f", pid {daemon['pid']}")]
    else:
        yield [Span("not running", WARN), Span("; `vincent daemon start` lets doctor see tasks and orphans")]


def _config(paths: PathsGroup) -> Iterator[Line]:
    note = Span("" if paths["config_file_exists"] else " (not written yet; the defaults apply)", DIM)
    yield [Span(paths["config_file"]), note if paths["config_parses"] else Span(" (has errors)", BAD)]
    for loose in paths["config_permissions"]:
        yield [Span(f"others have access (mode {loose['mode']}); run: {loose['remediation']}", WARN)]


def _git(git: GitGroup) -> Line:
    if "error" not in git:
        return [Span(git["version"])]
    return [Span(git["version"] or "unusable", BAD), Span(f"; {git['oldest_supported']} or newer is needed")]


def _storage(data_dir: str, storage: StorageGroup) -> Iterator[Line]:
    yield [Span(data_dir)]
    worktrees = f"{counted(storage['worktree_count'], 'worktree')} ({size(storage['worktree_bytes'])})"
    free = f"{size(storage['disk_free_bytes'])} of {size(storage['disk_total_bytes'])} free"
    yield [Span(f"{worktrees}, {size(storage['transcript_bytes'])} of transcripts, {free}")]
    if storage["disk_free_bytes"] < (least := storage["min_free_disk_bytes"]):
        yield [Span(f"no task starts until {size(least)} is free (min_free_disk)", WARN)]
    for it in storage["orphans"][:_MOST_ORPHANS]:
        why = f": {it['detail']}" if "detail" in it else ""
        yield [Span("orphan ", WARN), Span(f"{it['path']} ({size(it['size_bytes'])})"), Span(why, DIM)]
    if (more := len(storage["orphans"]) - _MOST_ORPHANS) > 0:
        yield [Span(f"and {more} more; `vincent gc --dry-run` lists them all", DIM)]


def _database(database: DatabaseGroup) -> Iterator[Line]:
    if "error" in database or database.get("integrity_check", "ok") != "ok":
        yield [Span("unusable" if "error" in database else "damaged", BAD), Span(f", {database['path']}")]
    elif "schema_version" not in database:
        yield [Span("not created yet", DIM)]
    else:
        about = f", {size(database['total_bytes'])}, schema version {database['schema_version']}"
        yield [Span("intact", GOOD), Span(about)]
    if rows := database.get("table_rows"):
        largest = sorted((name for name in rows if rows[name]), key=lambda name: -rows[name])
        counts = ", ".join(f"{name} {rows[name]:,}" for name in largest)
        yield [Span(f"rows: {counts or 'none'}", DIM)]
    if oldest := database.get("oldest_event_at"):
        snapshots = size(database["workflow_snapshot_bytes"])
        yield [Span(f"events since {local_time(oldest)}, {snapshots} of workflow snapshots", DIM)]


def _tasks(tasks: TasksGroup) -> Iterator[Line]:
    counts = ", ".join(f"{count} {state}" for state, count in tasks["counts"].items() if count)
    yield [Span(counts) if counts else Span("none" if tasks["known"] else "unknown", DIM)]


def _agents(found: list[ProbedAgent]) -> Iterator[Line]:
    for agent in (it for it in found if it["available"]):
        name = " ".join(filter(None, (agent["name"], agent.get("version"))))
        where = Span(f"  {agent.get('error') or agent['path']}", DIM)
        yield [Span(f"{name}: "), agents.condition(agent, quota=None), where]
    style = DIM if any(it["available"] for it in found) else WARN
    missing = [it["name"] for it in found if not it["available"]]
    if absent := [it for it in missing if it != "builtin"]:
        yield [Span(f"not installed: {', '.join(absent)}", style)]
    if "builtin" in missing:
        yield [Span("builtin: needs a model; set builtin.model in config.yaml, as PROVIDER/MODEL", style)]


def _runner(runner: RunnerReply) -> Line:
    about = f"{runner['name']} ({runner['type']}{', the default' * runner['default']}): "
    return [Span(about), Span("ready", GOOD) if runner["available"] else Span("unavailable", BAD)]


def _log(log: LogGroup) -> Iterator[Line]:
    yield [Span(log["path"]), Span(f" ({size(log['size_bytes']) if log['exists'] else 'none yet'})", DIM)]
    loud = [line for line in log["tail"] if line.split()[1:2] in (["WARNING"], ["ERROR"])]
    yield from ([Span(line, DIM)] for line in loud[-_LOUD_LINES:])


def _remedy(remedy: RemedyReply) -> Line:
    freed = f", freeing {size(remedy['freed_bytes'])}" if remedy.get("freed_bytes") else ""
    return [
        Span(f"{remedy['status']:10}", _STATUSES[remedy["status"]]),
        Span(f"{remedy['action'].replace('_', ' ')} {remedy['target']}{freed}"),
        Span(f": {remedy['detail']}" if "detail" in remedy else "", DIM),
    ]
