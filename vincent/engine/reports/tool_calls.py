"""The journal's records for what happened within one agent attempt: tools, questions and steering."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import cast

from vincent.agents import records
from vincent.model.replies.tasks import StepRunReply
from vincent.model.replies.transcripts import (
    InputRequest,
    InputResponse,
    ToolCall,
    ToolResult,
    TranscriptRecord,
)

Fields = Mapping[str, object]  # What a journal record says. Each type of record has its own keys.
Entry = tuple[str, str, Fields]  # A journal record's time, type and fields.


class Numbering:
    """Numbers tool calls. The journal pairs a call with its result by a number, where agents use text."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._calls: dict[tuple[int, str], tuple[int, str]] = {}

    def open(self, run_id: int, call_id: str, name: str) -> int:
        self._calls[run_id, call_id] = (number := next(self._numbers), name)
        return number

    def close(self, run_id: int, call_id: str) -> tuple[int | None, str]:
        return self._calls.pop((run_id, call_id), (None, ""))


def entries(
    transcript: Iterable[bytes], run: StepRunReply, protocol: str | None, calls: Numbering
) -> Iterator[Entry]:
    """The journal's entries for one transcript.

    Most of an agent's own lines carry no time, so each takes that of the last record before it that does.
    """
    ts, numbers = run["started_at"], itertools.count(1)
    asked: list[InputRequest] = []
    for it in _records(transcript, protocol):
        if isinstance(it, tuple):
            ts = it[0]
            yield it
            continue
        ts = str(it.get("ts", ts))
        if it["type"] == "agent.tool_use":
            yield from ((ts, "tool.call", _call(tool, run["id"], calls)) for tool in it["tools"])
        elif it["type"] == "agent.tool_result":
            yield from ((ts, "tool.result", _result(result, run["id"], calls)) for result in it["results"])
        elif it["type"] == "vincent.steer":
            yield ts, "steer.injected", {"chars": len(it["text"]), "text": it["text"]}
        elif it["type"] == "vincent.input_request":
            asked.append(request := it | {"id": f"{run['id']}.{next(numbers)}"})
            yield ts, *_prompt(request)
        elif it["type"] == "vincent.input_response" and asked:
            yield ts, *_answer(asked.pop(0), it)


def _records(transcript: Iterable[bytes], protocol: str | None) -> Iterator[TranscriptRecord | Entry]:
    for line in transcript:
        if not line.endswith(b"\n"):  # Torn by a crash.
            return
        if entry := records.journal_entry(line, protocol):
            yield entry
            continue
        found = [json.loads(line)] if line.startswith(records.OURS) else records.activities(line, protocol)
        yield from cast(list[TranscriptRecord], found)


def _call(tool: ToolCall, run_id: int, calls: Numbering) -> Fields:
    number = calls.open(run_id, tool.get("call_id", ""), tool["name"])
    return {"name": tool["name"], "args_preview": {"summary": tool.get("summary", "")}, "call_id": number}


def _result(result: ToolResult, run_id: int, calls: Numbering) -> Fields:
    number, name = calls.close(run_id, result.get("call_id", ""))
    return {
        "name": result.get("name", name),
        "ok": not result.get("is_error"),
        "summary": result.get("summary", ""),
        "call_id": number,
    }


def _prompt(request: InputRequest) -> tuple[str, Fields]:
    if request["kind"] == "permission":
        return "approval.prompt", {"id": request["id"], "prompt": request["summary"], "standing": False}
    questions = [{"question": it["text"], "options": it.get("options", [])} for it in request["questions"]]
    return "question.prompt", {
        "id": request["id"],
        "questions": questions,
        "wait": request["policy"] != "deny",
    }


def _answer(request: InputRequest, response: InputResponse) -> tuple[str, Fields]:
    about = {"id": request["id"], "source": response["source"]}
    if request["kind"] == "permission":
        return "approval.answer", {**about, "approved": response["allow"]}
    given = (response.get("answers", {}).get(it["text"], "") for it in request["questions"])
    answers = [answer if isinstance(answer, str) else ", ".join(answer) for answer in given]
    return "question.answer", {**about, "answers": answers, "unseen": response["source"] != "user"}
