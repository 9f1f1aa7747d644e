"""Cursor's CLI, in stream-json. Written from descriptions of its output, and never run against it."""

import re
from dataclasses import replace
from typing import ClassVar

from vincent.agents import activity, inquiry
from vincent.agents.activity import Activity
from vincent.agents.adapter import Adapter, Conversation, Ending, Exit, Facts, Inquire, Link, Request
from vincent.agents.endings import failed, lost, silent, succeeded
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.reasons import Reason
from vincent.model.records import Usage

_STREAMING = "-p --output-format stream-json --trust"
_MODES = {PermissionMode.FULL_AUTO: "--force", PermissionMode.RESTRICTED: "--sandbox enabled"}
_DEFAULT_MODEL = "auto"


class _Conversation(Conversation):
    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._result = Message(None)

    def arguments(self) -> list[str]:
        request = self.request
        resume = ("--resume", request.resume) if request.resume else ()
        model = request.model or _DEFAULT_MODEL
        return [*_STREAMING.split(), "--model", model, *_MODES[request.mode].split(), *resume]

    def hear(self, message: Message) -> None:
        match message["type"].text:
            case "system":
                self.id = message["session_id"].text or self.id
            case "result":
                self.answered, self._result, self.used = True, message, _usage(message["usage"])

    def ending(self, exit: Exit) -> Ending:
        if self.answered:
            said = self._result["result"].text
            return failed(said) if self._result["is_error"] else succeeded(said, exit)
        # Its errors come on stderr, with no result line.
        ending = replace(silent(exit), failure=failed(exit.stderr).failure)
        never_opened = self.request.resume and self.id is None and exit.code > 0
        return lost(ending.message) if never_opened and ending.failure is Reason.AGENT_ERROR else ending


def _usage(usage: Message) -> Usage:
    keys = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return Usage(*(usage[key].count for key in keys))


def _tool_call(message: Message) -> list[Activity] | None:
    calls, call_id = message["tool_call"], message["call_id"].text
    key = next((key for key in calls.keys if key.endswith("ToolCall")), None)
    if key is None:
        return None
    name, outcome = key.removesuffix("ToolCall"), calls[key]["result"]
    if message["subtype"].text == "started":
        return [activity.tool_use(name, activity.gist(calls[key]["args"]), call_id)]
    summary = next(filter(None, map(activity.gist, outcome.items)), "")
    return [activity.tool_result(summary, call_id, bool(outcome) and "success" not in outcome.keys, name)]


class Cursor(Adapter):
    protocol = "cursor"
    rank = 30
    presets: ClassVar = {"cursor": ("cursor-agent",)}
    conversation = _Conversation
    modes = frozenset(_MODES)
    can_resume = True
    default_model = _DEFAULT_MODEL

    def probe(self, inquire: Inquire) -> Facts:
        return Facts(
            version=inquiry.version(inquire),
            logged_in=inquiry.logged_in(inquire, "status"),
            models=tuple(re.findall(r"^(\S+) - ", inquiry.printed(inquire, "models"), re.MULTILINE)),
        )

    def normalize(self, message: Message) -> list[Activity] | None:
        match message["type"].text:
            case "assistant":
                texts = (block["text"].text for block in message["message"]["content"].items)
                return [activity.output(text) for text in texts if text] or None
            case "thinking" if message["text"].text:
                return [activity.thinking(message["text"].text)]
            case "tool_call":
                return _tool_call(message)
            case "result":
                said, is_error = message["result"].text, bool(message["is_error"])
                return activity.result(said, is_error, _usage(message["usage"]))
        return None


ADAPTER = Cursor()
