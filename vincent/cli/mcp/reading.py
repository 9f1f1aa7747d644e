"""Logs, diffs and waiting, as single answers of a bounded size."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from threading import Event, Thread

from vincent.cli import patches
from vincent.cli.mcp.bounds import CUT, MOST, bounded
from vincent.cli.watching import exit_code
from vincent.client.api import Client, NoDaemonError, text_lines
from vincent.client.event_stream import EventStream, subscribe
from vincent.client.following import Transcripts
from vincent.client.runs import chosen_runs
from vincent.client.table import Values
from vincent.client.views import diff as diffs
from vincent.client.views import step_runs, transcript
from vincent.model.errors import InvalidError

__all__ = ["bounded", "diff", "logs", "wait"]  # `bounded` was released under this module's name.

_TAIL_BYTES = 8 * MOST
_USUAL_WAIT, _LONGEST_WAIT = 50.0, 3600.0
_PROGRESS_EVERY = 2.0


def logs(client: Client, values: Values) -> str:
    task = client.task(values["id"])
    runs = chosen_runs(task, values["step"], values["run"])
    if not runs and (values["step"] or values["run"]):
        raise InvalidError(f"task {task['id']} has no such attempt; task_show lists them")
    text, transcripts = "", Transcripts(client)
    for run in reversed(runs):
        lines, reviewer = [transcript.opening(run)], step_runs.is_reviewer(run)
        for record in chain.from_iterable(transcripts.read(task, run, _TAIL_BYTES)):
            lines += transcript.record(record, bool(values["verbose"]), reviewer=reviewer)
        if run["state"] != "running":
            lines.append(transcript.closing(run))
        text = "".join("".join(span.text for span in line) + "\n" for line in lines) + text
        if transcripts.offset(run) > _TAIL_BYTES or len(text) > MOST:
            return f"{CUT}\n{text[len(CUT) + 1 - MOST :]}"
    return text or f"Task {task['id']} is {task['state']}, and no step has run."


def diff(client: Client, values: Values) -> object:
    with patches.open_patch(client, values) as reply:
        if values["stat"]:
            return [it.as_json() for it in diffs.files(text_lines(reply))]
        text = ""
        for line in text_lines(reply):
            if len(text := f"{text}{line}\n") > MOST:
                break
    return text


def wait(client: Client, values: Values, over: Event, progress: Callable[[str], None]) -> object:
    seconds = _USUAL_WAIT if values["timeout"] is None else min(values["timeout"], _LONGEST_WAIT)

    def report() -> None:
        progress(f"Task {task['id']} is {task['state']}.")

    with subscribe(client, values["id"]) as stream:
        task = client.task(values["id"])
        Thread(target=_keep_time, args=(stream, over, seconds, report), daemon=True).start()
        try:
            if exit_code(task) is None:
                report()
                with suppress(NoDaemonError):  # The request below finds out whether it has gone.
                    for events in stream:
                        if events and exit_code(task := client.task(values["id"])) is not None:
                            break
        finally:
            expired = over.is_set()
            over.set()
    task = client.task(values["id"])
    if (unfinished := exit_code(task) is None) and not expired:
        return {"timed_out": False, "interrupted": True, **task}
    return {"timed_out": unfinished, **task}


def _keep_time(stream: EventStream, over: Event, seconds: float, report: Callable[[], None]) -> None:
    """Reports at intervals, and at the end hangs up, to wake the thread that reads the stream."""
    deadline = time.monotonic() + seconds
    while not over.wait(min(deadline - time.monotonic(), _PROGRESS_EVERY)) and time.monotonic() < deadline:
        report()
    over.set()
    stream.hang_up()
