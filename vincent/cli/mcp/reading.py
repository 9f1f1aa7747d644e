"""Logs, diffs and waiting, as single answers of a bounded size."""

import json
import os
import socket
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from vincent.cli import patches
from vincent.cli.watching import exit_code
from vincent.client.api import Client, NoDaemonError, RefusedError, pieces
from vincent.client.views import diff as diffs
from vincent.client.views import transcript
from vincent.model.errors import InvalidError

_MOST = 50_000
_TAIL_BYTES = 8 * _MOST
_CUT = "[cut: there is more than fits in one result]"
_USUAL_WAIT, _LONGEST_WAIT = 50.0, 3600.0


def bounded(result: object) -> str:
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return text if len(text) <= _MOST else f"{text[: _MOST - len(_CUT) - 1]}\n{_CUT}"


def logs(client: Client, values: dict[str, Any]) -> str:
    task = client.get(f"/tasks/{values['id']}")
    runs = [
        it
        for it in sorted(task["steps"], key=lambda run: run["id"])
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


def _tail(client: Client, task_id: int, run_id: int) -> tuple[list[dict[str, Any]], bool]:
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


def diff(client: Client, values: dict[str, Any]) -> object:
    lines = patches.lines(client, values["id"], values["run"])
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


def wait(client: Client, values: dict[str, Any], over: Event) -> object:
    path = f"/tasks/{values['id']}"
    seconds = _USUAL_WAIT if values["timeout"] is None else min(values["timeout"], _LONGEST_WAIT)
    with client.open("GET", f"{path}/events") as stream:
        connection = socket.socket(fileno=os.dup(stream.fileno()))
        Thread(target=_hang_up, args=(connection, over, seconds), daemon=True).start()
        try:
            if exit_code(client.get(path)) is None:
                for frames in pieces(stream, b"\n\n"):
                    if b"\n\nid: " in b"\n\n" + frames and exit_code(client.get(path)) is not None:
                        break
        except NoDaemonError:
            if not over.is_set():
                raise
        finally:
            expired = over.is_set()
            over.set()
    task = client.get(path)
    if (unfinished := exit_code(task) is None) and not expired:
        return {"timed_out": False, "interrupted": True, **task}
    return {"timed_out": unfinished, **task}


def _hang_up(connection: socket.socket, over: Event, seconds: float) -> None:
    """Shutting the socket down is what wakes the thread that is reading it."""
    over.wait(seconds)
    over.set()
    with connection, suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
