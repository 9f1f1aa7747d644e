"""Chat Completions, as OpenAI and the many servers that copy it speak it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from vincent.builtin.documents import Json, encoded
from vincent.builtin.history import Call, Reply, Result
from vincent.builtin.providers import errors
from vincent.builtin.providers.provider import End, Incoming, Provider, data_url, piece
from vincent.model.message import Message

_REASONING = ("reasoning_content", "reasoning")  # Each goes back under the name that it came with.
_ENDS: dict[str, End] = {"length": "cut", "content_filter": "refused"}


@dataclass
class _PartialCall:
    index: object
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)  # Gemini's signature of its reasoning.


class Chat(Provider):
    path = "/chat/completions"

    def body(self, system: str, tools: list[Json]) -> Json:
        route, host = self.route, urlsplit(self.route.base_url).hostname
        body: Json = {"model": route.model, "stream": True, "stream_options": {"include_usage": True}}
        if tools:
            body["tools"] = [{"type": "function", "function": it} for it in tools]
        if route.max_output:
            body["max_completion_tokens" if host == "api.openai.com" else "max_tokens"] = route.max_output
        if self.effort and host == "openrouter.ai":
            body["reasoning"] = {"effort": self.effort}
        elif self.effort:
            body["reasoning_effort"] = self.effort
        if tools and host == "openrouter.ai" and route.model.startswith("anthropic/"):
            body["cache_control"] = {"type": "ephemeral"}
        return body

    def opening(self, system: str) -> list[Json]:
        return [{"role": "system", "content": system}]

    def from_user(self, results: list[Result], said: str) -> list[Json]:
        messages: list[Json] = [
            {"role": "tool", "tool_call_id": it.call_id, "content": it.text} for it in results
        ]
        urls = [data_url(it.image) for it in results if it.image]  # A tool's message can hold no image.
        if urls:
            images = [{"type": "image_url", "image_url": {"url": it}} for it in urls]
            words = {"type": "text", "text": said or "These are the images that you read."}
            messages.append({"role": "user", "content": [*images, words]})
        elif said:
            messages.append({"role": "user", "content": said})
        return messages

    def from_model(self, reply: Reply) -> list[Json]:
        calls = {"tool_calls": list(map(_tool_call, reply.calls))} if reply.calls else {}
        return [{"role": "assistant", "content": reply.text, **calls}]

    def read(self, events: Iterable[Message], incoming: Incoming) -> None:
        texts: dict[str, list[str]] = defaultdict(list)
        calls: list[_PartialCall] = []
        details: list[object] = []
        usage, done = Message(None), False
        for event in events:
            if done := event.value == "[DONE]":
                break
            if event["usage"]:  # It follows the reason for finishing, in a chunk with no choices.
                usage = event["usage"]
                incoming.take_openai_usage(usage, "prompt_tokens", "completion_tokens")
            if event["error"]:
                raise errors.reported(event)
            for choice in event["choices"].items[:1]:
                delta = choice["delta"] or choice["message"]
                incoming.stop_reason = choice["finish_reason"].text or incoming.stop_reason
                for key in ("content", "refusal", *_REASONING):
                    if text := piece(delta[key]):
                        texts[key].append(text)
                incoming.show("thinking", piece(delta["reasoning_content"] or delta["reasoning"]))
                incoming.show("text", piece(delta["content"]))
                details += [it.value for it in delta["reasoning_details"].items]
                for part in delta["tool_calls"].items:
                    _add_to_calls(calls, part)
        incoming.text = Message("".join(texts["content"])).text
        message: Json = {"role": "assistant", "content": incoming.text}
        message |= {key: "".join(texts[key]) for key in _REASONING if texts[key]}
        message |= {"reasoning_details": details} if details else {}
        for it in calls:
            if call := incoming.add_call(Call(it.id, it.name, "".join(it.arguments))):
                message.setdefault("tool_calls", []).append(_tool_call(call) | it.extra)
        incoming.native = [message]
        incoming.body = {"message": message, "finish_reason": incoming.stop_reason, "usage": usage.value}
        if (done or incoming.stop_reason) and incoming.stop_reason != "error":
            incoming.end = "refused" if texts["refusal"] else _ENDS.get(incoming.stop_reason, "whole")


def _add_to_calls(calls: list[_PartialCall], part: Message) -> None:
    """Adds a piece to its call. Not every server numbers its calls, so a new id and name open one too."""
    index, call_id, function = part["index"].value, part["id"].text, part["function"]
    name = function["name"].text
    call = next((it for it in reversed(calls) if index is None or it.index == index), None)
    is_another = call and (call_id != call.id if call_id and call.id else index is None)
    if call is None or (name and call.name and is_another):
        calls.append(call := _PartialCall(index))
    call.id, call.name = call.id or call_id, call.name or name
    arguments = function["arguments"]
    call.arguments.append(encoded(arguments.value).decode() if arguments.keys else piece(arguments))
    if part["extra_content"]:
        call.extra = {"extra_content": part["extra_content"].value}


def _tool_call(call: Call) -> Json:
    function = {"name": call.name, "arguments": call.arguments_to_replay()}
    return {"id": call.id, "type": "function", "function": function}
