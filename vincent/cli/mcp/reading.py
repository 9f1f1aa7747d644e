"""Logs, diffs and waiting, as single answers of a bounded size."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

from vincent.cli import patches
from vincent.cli.watching import exit_code
from vincent.client.api import Client, NoDaemonError, RefusedError, pieces
from vincent.client.event_stream import EventStream, subscribe
from vincent.client.runs import every_run
from vincent.client.views import diff as diffs
from vincent.client.views import transcript
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values
    from vincent.model.replies.transcripts import TranscriptRecord

_MOST = 50_000
_ITEM = 50  # The characters of a text that are worth as much as one item of a list.
_TAIL_BYTES = 8 * _MOST
_CUT = "[cut: there is more than fits in one result]"
_USUAL_WAIT, _LONGEST_WAIT = 50.0, 3600.0
_PROGRESS_EVERY = 2.0


def bounded(result: object) -> str:
    """The answer, cut to fit in a result.

    Text loses its end; JSON keeps its keys, and loses the middles of its longest texts and lists.
    """
    if isinstance(result, str):
        return result if len(result) <= _MOST else f"{result[: _MOST - len(_CUT) - 1]}\n{_CUT}"
    text, keep = json.dumps(result, ensure_ascii=False), _MOST // _ITEM // 2
    while len(text) > _MOST:
        if not keep:
            raise InvalidError("the answer is too large for a result; the `vincent` command can print it")
        text, keep = json.dumps(_abridged(result, keep), ensure_ascii=False), keep * 3 // 4
    return text


def _abridged(data: object, keep: int) -> object:
    """The value with `keep` items at each end of a list, and their worth at each end of a text."""
    match data:
        case dict():
            return {key: _abridged(value, keep) for key, value in data.items()}
        case list() if (lost := len(data) - 2 * keep) > 1:
            return _abridged([*data[:keep], f"[cut: {lost} items]", *data[-keep:]], keep)
        case list():
            return [_abridged(item, keep) for item in data]
        case str() if (lost := len(data) - 2 * keep * _ITEM) > _ITEM:
            return f"{data[: keep * _ITEM]}[cut: {lost} characters]{data[-keep * _ITEM :]}"
    return data


def logs(client: Client, values: Values) -> str:
    task = client.task(values["id"])
    runs = [
        it
        for it in sorted(every_run(task), key=lambda run: run["id"])
        if values["step"] in (None, it["step_id"]) and values["run"] in (None, it["id"])
    ]
    if not runs and (values["step"] or values["run"]):
        raise InvalidError(f"task {task['id']} has no such attempt; task_show lists them")
    text = ""
    for run in reversed(runs):
        lines = [transcript.opening(run)]
        records, cut = _tail(client, task["id"], run["id"])
        lines += (line for it in records for line in transcript.record(it, bool(values["verbose"])))
        if run["state"] != "running":
            lines.append(transcript.closing(run))
        text = "".join("".join(span.text for span in line) + "\n" for line in lines) + text
        if cut or len(text) > _MOST:
            return f"{_CUT}\n{text[len(_CUT) + 1 - _MOST :]}"
    return text or f"Task {task['id']} is {task['state']}, and no step has run."


def _tail(client: Client, task_id: int, run_id: int) -> tuple[list[TranscriptRecord], bool]:
    """An attempt's last records, and whether there are earlier ones."""
    query = {"format": "normalized", "tail": _TAIL_BYTES}
    try:
        with client.open("GET", f"/tasks/{task_id}/steps/{run_id}/transcript", query=query) as reply:
            records = [json.loads(line) for piece in pieces(reply) for line in piece.splitlines()]
            return records, int(reply.headers["X-Next-Offset"]) > _TAIL_BYTES
    except RefusedError as error:
        if error.status != 404:  # It ran no process, or its transcript has been removed.
            raise
        return [], False


def diff(client: Client, values: Values) -> object:
    lines = patches.lines(client, values["id"], patches.chosen_part(values))
    if values["stat"]:
        return [
            {"path": it.path, "added": it.added, "removed": it.removed, "binary": it.binary}
            for it in diffs.files(lines)
        ]
    text = ""
    for line in lines:
        if len(text := f"{text}{line}\n") > _MOST:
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
