"""The journal's records for what happened within one agent attempt: tools, questions and steering."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

from vincent.agents import records
from vincent.store.documents import Document


class Numbering:
    """The journal pairs a call with its result by a number, where agents use text."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._calls: dict[tuple[int, str], tuple[int, str]] = {}

    def open(self, run_id: int, call_id: str, name: str) -> int:
        self._calls[run_id, call_id] = (number := next(self._numbers), name)
        return number

    def close(self, run_id: int, call_id: str) -> tuple[int | None, str]:
        return self._calls.pop((run_id, call_id), (None, ""))


def entries(
    transcript: Iterable[bytes], run: Document, protocol: str | None, calls: Numbering
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """An agent's own lines carry no time, so each takes that of our last record before it."""
    ts, asked, numbers = run["started_at"], [], itertools.count(1)
    for line in transcript:
        if not line.endswith(b"\n"):  # Torn by a crash.
            return
        found: list[Any] = (
            [json.loads(line)] if line.startswith(records.OURS) else records.activities(line, protocol)
        )
        for it in found:
            ts = it.get("ts", ts)
            for tool in it.get("tools", ()):
                number = calls.open(run["id"], tool.get("call_id", ""), tool["name"])
                yield (
                    ts,
                    "tool.call",
                    {
                        "name": tool["name"],
                        "args_preview": {"summary": tool.get("summary", "")},
                        "call_id": number,
                    },
                )
            for result in it.get("results", ()):
                paired, name = calls.close(run["id"], result.get("call_id", ""))
                outcome = {
                    "ok": not result.get("is_error"),
                    "summary": result.get("summary", ""),
                    "call_id": paired,
                }
                yield ts, "tool.result", {"name": result.get("name", name), **outcome}
            if it["type"] == "vincent.steer":
                yield ts, "steer.injected", {"chars": len(it["text"]), "text": it["text"]}
            elif it["type"] == "vincent.input_request":
                asked.append(request := it | {"id": f"{run['id']}.{next(numbers)}"})
                yield ts, *_prompt(request)
            elif it["type"] == "vincent.input_response" and asked:
                yield ts, *_answer(asked.pop(0), it)


def _prompt(request: Document) -> tuple[str, dict[str, Any]]:
    if request["kind"] == "permission":
        return "approval.prompt", {"id": request["id"], "prompt": request["summary"], "standing": False}
    questions = [{"question": it["text"], "options": it.get("options", [])} for it in request["questions"]]
    return "question.prompt", {
        "id": request["id"],
        "questions": questions,
        "wait": request["policy"] != "deny",
    }


def _answer(request: Document, response: Document) -> tuple[str, dict[str, Any]]:
    about = {"id": request["id"], "source": response["source"]}
    if request["kind"] == "permission":
        return "approval.answer", about | {"approved": response["allow"]}
    given = (response.get("answers", {}).get(it["text"], "") for it in request["questions"])
    answers = [answer if isinstance(answer, str) else ", ".join(answer) for answer in given]
    return "question.answer", about | {"answers": answers, "unseen": response["source"] != "user"}
