"""What the real model APIs refuse with a 400. Each function yields its objections to a request."""

import hashlib
import json
import re

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def seal(*facts):
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def signature(body, earlier, thinking):
    """Claude ties a thinking block to the model, the system prompt, the tools and all earlier messages."""
    return seal(body.get("model"), body.get("system"), body.get("tools"), earlier, thinking)


def anthropic(body, headers):
    if not headers["anthropic-version"]:
        yield "anthropic-version: header is required"
    if not isinstance(body.get("max_tokens"), int):
        yield "max_tokens: Field required"
    yield from _tool_names([it["name"] for it in body.get("tools", [])])
    messages, waiting, seen = body["messages"], [], set()
    if not messages or messages[0]["role"] != "user":
        yield "messages: the first message must be the user's"
    for index, message in enumerate(messages):
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks and message["role"] != "system":
            yield f"messages.{index}: content must not be empty"
        answered = [it["tool_use_id"] for it in blocks if it["type"] == "tool_result"]
        if sorted(answered) != sorted(waiting):
            yield f"messages.{index}: the calls {waiting} need results at once, and there are {answered}"
        if any(it["type"] != "tool_result" for it in blocks[: len(answered)]):
            yield f"messages.{index}: tool_result blocks must come first"
        waiting = [it["id"] for it in blocks if it["type"] == "tool_use"]
        if seen.intersection(waiting) or not all(map(_NAME.fullmatch, waiting)):
            yield f"messages.{index}: tool_use ids must be unique, and match {_NAME.pattern}"
        seen.update(waiting)
        for block in blocks:
            yield from (f"messages.{index}: {it}" for it in _block(block, body, index))
    if waiting:
        yield f"the calls {waiting} have no results"
    yield from _whole_characters(body)


def _block(block, body, index):
    if block["type"] == "text" and not block["text"].strip():
        yield "text content blocks must contain non-whitespace text"
    elif block["type"] == "tool_use" and not (isinstance(block["input"], dict) and block["name"]):
        yield "tool_use needs a name, and an object as its input"
    elif block["type"] == "tool_result" and isinstance(block.get("content"), list):
        for inner in block["content"]:
            yield from _block(inner, body, index)
    elif block["type"] == "thinking":
        expected = signature(body, body["messages"][:index], block["thinking"])
        if block.get("signature") != expected:
            yield "the thinking block has been changed, or is bound to a different conversation"


def responses(body):
    tools = [it for it in body.get("tools", []) if it["type"] == "function"]
    yield from _tool_names([it["name"] for it in tools])
    for tool in tools:
        schema = tool["parameters"]
        if tool.get("strict") and set(schema.get("required", ())) != set(schema.get("properties", ())):
            yield f"the strict tool {tool['name']} must require all its properties"
    items = body["input"] if isinstance(body["input"], list) else []
    waiting = set()
    for item, following in zip(items, [*items[1:], {}], strict=False):
        kind = item.get("type", "message")
        if kind == "reasoning":
            if item.get("encrypted_content") != seal(
                {key: item.get(key) for key in ("type", "id", "summary")}
            ):
                yield f"the encrypted content of {item.get('id')} could not be verified"
            if not following.get("id"):
                yield f"{item['id']} of type reasoning was provided without its required following item"
        elif kind in ("function_call", "custom_tool_call"):
            waiting.add(item["call_id"])
            yield from _arguments(item.get("arguments", "{}"))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            if item["call_id"] not in waiting:
                yield f"No tool call found for the output with call_id {item['call_id']}"
            waiting.discard(item["call_id"])
    if waiting:
        yield f"No tool output found for function call {min(waiting)}"
    yield from _whole_characters(body)


def chat(body, reasoning):
    """`reasoning` is what came with each call, which DeepSeek wants back."""
    yield from _tool_names([it["function"]["name"] for it in body.get("tools", [])])
    waiting = set()
    for index, message in enumerate(body["messages"]):
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield f"messages.{index}: a tool message must answer a preceding call"
            if "image_url" in json.dumps(message["content"]) and not isinstance(message["content"], str):
                yield f"messages.{index}: only the user's messages may have images"
            waiting.discard(message["tool_call_id"])
            continue
        if waiting:
            yield f"messages.{index}: the calls {sorted(waiting)} have no responses"
        calls = message.get("tool_calls") or []
        waiting = {it["id"] for it in calls}
        if message.get("content") is None and not calls:
            yield f"messages.{index}: content must be a string"
        if len(waiting) < len(calls) or not all(it["id"] and it["function"]["name"] for it in calls):
            yield f"messages.{index}: each call needs a name, and an id of its own"
        for call in calls:
            yield from _arguments(call["function"]["arguments"])
            if call["id"] in reasoning and message.get("reasoning_content") != reasoning[call["id"]]:
                yield f"messages.{index}: reasoning_content must be passed back"
    if waiting:
        yield f"the calls {sorted(waiting)} have no responses"
    yield from _whole_characters(body)


def _tool_names(names):
    if len(set(names)) < len(names) or not all(map(_NAME.fullmatch, names)):
        yield f"tools: names must be unique, and match {_NAME.pattern}"


def _arguments(text):
    try:
        json.loads(text)
    except (TypeError, ValueError):
        yield f"invalid tool call arguments: {text!r}"


def _whole_characters(body):
    if re.search("[\ud800-\udfff]", json.dumps(body, ensure_ascii=False)):
        yield "the request body is not valid JSON: no low surrogate in string"
