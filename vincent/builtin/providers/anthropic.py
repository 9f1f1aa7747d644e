"""Anthropic's Messages API."""

import re
from collections import defaultdict
from collections.abc import Iterable

from vincent.builtin.documents import Json, encoded
from vincent.builtin.history import Call, Reply, Result
from vincent.builtin.providers import errors
from vincent.builtin.providers.provider import End, Incoming, Provider, count, piece
from vincent.model.message import Message
from vincent.model.records import Usage

_MAX_OUTPUT = 32_000
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_STREAMED = ("text", "thinking", "signature", "partial_json")
_ENDS: dict[str, End] = {
    "max_tokens": "cut",
    "schema_enforcement_failed": "cut",
    "model_context_window_exceeded": "overflow",
    "refusal": "refused",
}


class Anthropic(Provider):
    path = "/v1/messages"
    usual_context = 200_000
    ties_reasoning_to_prompt = True

    @property
    def url(self) -> str:
        return self.route.base_url.removesuffix("/v1") + self.path

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, system: str, tools: list[Json]) -> Json:
        cap = self.route.max_output or min(_MAX_OUTPUT, self.window // 5)
        body: Json = {"model": self.route.model, "max_tokens": cap, "stream": True, "system": system}
        if tools:  # A request for a summary has none, and is never sent again.
            body["cache_control"] = {"type": "ephemeral"}
            body["tools"] = [
                {"name": it["name"], "description": it["description"], "input_schema": it["parameters"]}
                for it in tools
            ]
        if self.effort:
            body |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": self.effort}}
        return body

    def from_user(self, results: list[Result], said: str) -> list[Json]:
        return [{"role": "user", "content": [*map(_result, results), *_words(said)]}]

    def from_model(self, reply: Reply) -> list[Json]:
        return [{"role": "assistant", "content": [*_words(reply.text), *map(_tool_use, reply.calls)]}]

    def read(self, events: Iterable[Message], incoming: Incoming) -> None:
        blocks: dict[int, Json] = {}
        pieces: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        counts: dict[str, int] = {}
        for event in events:
            match event["type"].text:
                case "error":
                    raise errors.reported(event)
                case "message_start" | "message_delta":
                    usage = event["usage"] or event["message"]["usage"]  # Each count is a running total.
                    counts |= {key: count(usage[key]) for key in _COUNTS if usage[key].value is not None}
                    fresh, output, read, written = (counts.get(key, 0) for key in _COUNTS)
                    incoming.usage = Usage(fresh, output, read, written) if counts else None
                    incoming.stop_reason = event["delta"]["stop_reason"].text or incoming.stop_reason
                case "content_block_start" if event["content_block"].keys:
                    blocks[event["index"].count] = event["content_block"].value
                case "content_block_delta":
                    for key in _STREAMED:
                        if text := piece(event["delta"][key]):
                            pieces[event["index"].count][key].append(text)
                    incoming.show("thinking", piece(event["delta"]["thinking"]))
                    incoming.show("text", piece(event["delta"]["text"]))
                case "message_stop" if incoming.stop_reason != "pause_turn":  # A paused turn is sent again.
                    incoming.end = _ENDS.get(incoming.stop_reason, "whole")
                    break
        content = [_whole(block, pieces[index], incoming) for index, block in blocks.items()]
        incoming.body = {"content": content, "stop_reason": incoming.stop_reason, "usage": counts}
        incoming.native = [{"role": "assistant", "content": list(filter(_can_go_back, content))}]


def _whole(block: Json, pieces: dict[str, list[str]], incoming: Incoming) -> Json:
    """Puts a block together, and adds its text or its call to the reply."""
    arguments, start = "".join(pieces.pop("partial_json", ())), Message(block)
    block = block | {key: piece(start[key]) + "".join(parts) for key, parts in pieces.items()}
    if start["type"].text == "text":
        incoming.text += Message(block)["text"].text
    elif start["type"].text == "tool_use":
        arguments = arguments or encoded(start["input"].value or {}).decode()
        call = incoming.add_call(Call(start["id"].text, start["name"].text, arguments))
        return block | _tool_use(call) if call else {}
    return block


def _can_go_back(block: Json) -> bool:
    """The API refuses blank text, though a server may send it. A call that was not taken is empty."""
    it = Message(block)
    return bool(it["text"].text.strip() if it["type"].text == "text" else it["type"].text)


def _words(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _tool_use(call: Call) -> Json:
    return {"type": "tool_use", "id": _id(call.id), "name": call.name, "input": call.input_to_replay()}


def _result(result: Result) -> Json:
    image = [{"type": "image", "source": {"type": "base64", **result.image}}] if result.image else []
    answer = {"content": _words(result.text) + image, "is_error": result.is_error}
    return {"type": "tool_result", "tool_use_id": _id(result.call_id), **answer}


def _id(call_id: str) -> str:
    """Another provider's ids may have characters that this one refuses."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)
