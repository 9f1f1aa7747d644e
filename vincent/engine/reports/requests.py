"""Reads the built-in agent's records of its HTTP attempts out of a task's transcripts.

A request names its system prompt, its tools and its last message. Those are `object` lines, perhaps in an
earlier attempt's transcript, and each message names the one before it.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vincent.engine.services import Services
from vincent.model.errors import NotFoundError
from vincent.model.records import StepRun
from vincent.model.replies.requests import ReceivedResponse, RequestRecord, RequestSummary
from vincent.store import step_runs, tasks

_REQUEST, _RESPONSE, _OBJECT = b'{"type":"request"', b'{"type":"response"', b'{"type":"object","id":"'
_NO_RESPONSE: ReceivedResponse = {"status": 0, "headers": {}, "body": None}


@dataclass(frozen=True)
class _Place:
    path: Path
    offset: int

    def read(self) -> Any:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            return json.loads(file.readline())


@dataclass
class _Attempt:
    summary: RequestSummary
    request: _Place
    response: _Place | None = None


def listed(services: Services, task_id: int) -> list[RequestSummary]:
    return [it.summary for it in _index(services, task_id)[0]]


def whole(services: Services, task_id: int, seq: int) -> RequestRecord:
    """One attempt, with its body put together as it was sent."""
    attempts, objects = _index(services, task_id)
    if not 1 <= seq <= len(attempts):
        raise NotFoundError(
            f"task {task_id} has no request {seq}; `vincent task requests {task_id}` lists them"
        )
    attempt = attempts[seq - 1]
    try:
        request = attempt.request.read()["request"]
        request["body"] = {key: _resolved(value, objects) for key, value in request["body"].items()}
        response = attempt.response.read()["response"] if attempt.response else _NO_RESPONSE
    except (KeyError, FileNotFoundError) as error:
        raise NotFoundError(f"a transcript with part of request {seq} has been removed") from error
    return {**attempt.summary, "request": request, "response": response}


def _resolved(value: Any, objects: dict[str, _Place]) -> Any:
    match value:
        case {"$ref": name}:
            return objects[name].read()["value"]
        case {"$list": name}:
            messages = []
            while name:
                stored = objects[name].read()
                messages.append(stored["value"])
                name = stored["after"]
            return messages[::-1]
    return value


def _index(services: Services, task_id: int) -> tuple[list[_Attempt], dict[str, _Place]]:
    """The attempts in the order in which they began, and where each object is."""
    with services.store.read() as db:
        runs = step_runs.of_task(db, tasks.get(db, task_id).id)
    attempts: dict[str, _Attempt] = {}
    objects: dict[str, _Place] = {}
    for run in (it for it in runs if it.dialect == "builtin" and it.transcript):
        for line, place in _lines(services.paths.transcript(task_id, run.transcript or "")):
            if line.startswith(_OBJECT):
                objects[line[len(_OBJECT) : line.index(b'"', len(_OBJECT))].decode()] = place
            elif line.startswith(_REQUEST):
                sent = json.loads(line)
                attempts[sent["request_id"]] = _Attempt(_begun(sent, run), place)
            elif line.startswith(_RESPONSE) and (it := attempts.get((end := json.loads(line))["request_id"])):
                it.response = place
                it.summary |= {
                    "outcome": end["outcome"],
                    "status": end["response"]["status"],
                    "stop_reason": end["stop_reason"],
                    "usage": end["usage"],
                    "error": end["error"],
                }
    ordered = sorted(attempts.values(), key=lambda it: it.summary["ts"])
    for seq, attempt in enumerate(ordered, 1):
        attempt.summary["seq"] = seq
    return ordered, objects


def _begun(sent: dict[str, str], run: StepRun) -> RequestSummary:
    return {
        "seq": 0,
        "ts": sent["ts"],
        "run_id": run.id,
        "step_id": run.step_id,
        "seat": sent["role"],
        "provider": sent["provider"],
        "model": sent["model"],
        "model_call_id": sent["model_call_id"],
        "request_id": sent["request_id"],
        "outcome": "incomplete",
        "status": 0,
        "stop_reason": "",
        "usage": None,
        "error": "",
    }


def _lines(path: Path) -> Iterator[tuple[bytes, _Place]]:
    with suppress(FileNotFoundError), path.open("rb") as file:  # Retention removes them.
        offset = 0
        for line in file:
            if line.endswith(b"\n"):
                yield line, _Place(path, offset)
            offset += len(line)
