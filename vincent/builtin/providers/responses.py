"""OpenAI's Responses API. Nothing is stored there, so each request has the whole conversation."""

import hashlib
from collections.abc import Iterable

from vincent.builtin.documents import Json, encoded
from vincent.builtin.history import Call, Reply, Result
from vincent.builtin.providers import errors
from vincent.builtin.providers.provider import Incoming, Provider, data_url, piece
from vincent.model.message import Message


class Responses(Provider):
    messages_key = "input"
    path = "/responses"

    def body(self, system: str, tools: list[Json]) -> Json:
        body: Json = {"model": self.route.model, "stream": True, "store": False, "instructions": system}
        body["prompt_cache_key"] = hashlib.sha256(encoded(system)).hexdigest()[:32]
        if tools:  # A strict schema could have no optional keys.
            body["tools"] = [{"type": "function", **it, "strict": False} for it in tools]
        if self.route.max_output:
            body["max_output_tokens"] = self.route.max_output
        if self.effort:
            body |= {"reasoning": {"effort": self.effort}, "include": ["reasoning.encrypted_content"]}
        return body

    def from_user(self, results: list[Result], said: str) -> list[Json]:
        words = [{"role": "user", "content": said}] if said else []
        return [*map(_output, results), *words]

    def from_model(self, reply: Reply) -> list[Json]:
        words = [{"role": "assistant", "content": reply.text}] if reply.text else []
        return [*words, *map(_function_call, reply.calls)]

    def read(self, events: Iterable[Message], incoming: Incoming) -> None:
        items: dict[bytes, Message] = {}  # By place and content, so that one that comes twice counts once.
        for event in events:
            match kind := event["type"].text:
                case "response.output_text.delta":
                    incoming.show("text", piece(event["delta"]))
                case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                    incoming.show("thinking", piece(event["delta"]))
                case "response.output_item.done":
                    items[encoded([event["output_index"].value, event["item"].value])] = event["item"]
                case "response.completed" | "response.incomplete" | "response.failed":
                    _conclude(kind.removeprefix("response."), event["response"], [*items.values()], incoming)
                    break
                case _ if kind == "error" or event["error"]:
                    raise errors.reported(event)


def _conclude(status: str, response: Message, items: list[Message], incoming: Incoming) -> None:
    if usage := response["usage"]:
        incoming.take_openai_usage(usage, "input_tokens", "output_tokens")
    if status == "failed":
        raise errors.reported(response)
    items = items or response["output"].items
    incoming.body = {"status": status, "output": [it.value for it in items], "usage": usage.value}
    incoming.stop_reason = response["incomplete_details"]["reason"].text or status
    refused = incoming.stop_reason == "content_filter"
    for item in items:
        match item["type"].text:
            case "function_call":
                given = Call(item["call_id"].text, item["name"].text, piece(item["arguments"]))
                if call := incoming.add_call(given):
                    incoming.native.append(item.value | _function_call(call))
            case "message":
                incoming.text += "".join(it["text"].text for it in item["content"].items)
                refused = refused or any(it["refusal"] for it in item["content"].items)
                incoming.native.append(item.value)
            # Without its content, the server would look for the item among those that it has stored.
            case "reasoning" if item["encrypted_content"] or item["content"]:
                incoming.native.append(item.value)
    while incoming.native and incoming.native[-1]["type"] == "reasoning":  # It needs the item that it led to.
        incoming.native.pop()
    incoming.end = "refused" if refused else "whole" if status == "completed" else "cut"


def _function_call(call: Call) -> Json:
    arguments = call.arguments_to_replay()
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _output(result: Result) -> Json:
    output: str | list[Json] = result.text
    if result.image:
        image = {"type": "input_image", "image_url": data_url(result.image), "detail": "auto"}
        output = [{"type": "input_text", "text": result.text}, image]
    return {"type": "function_call_output", "call_id": result.call_id, "output": output}
