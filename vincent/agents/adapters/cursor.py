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


class _Conversation(Conversation):
    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._result = Message(None)
        self._messages: list[str] = []

    def arguments(self) -> list[str]:
        request = self.request
        resume = ("--resume", request.resume) if request.resume else ()
        model = ("--model", request.model) if request.model else ()
        return [*_STREAMING.split(), *model, *_MODES[request.mode].split(), *resume]

    def hear(self, message: Message) -> None:
        match message["type"].text:
            case "system":
                self.id = message["session_id"].text or self.id
            case "assistant" if text := "".join(_texts(message)).strip():
                self._messages.append(text)
            case "result":
                self.answered, self._result, self.used = True, message, _usage(message["usage"])

    def ending(self, exit: Exit) -> Ending:
        if self.answered:
            return self._judge(self._result["result"].text, exit)
        # Its errors come on stderr, with no result line.
        ending = replace(silent(exit), failure=failed(exit.stderr).failure)
        never_opened = self.request.resume and self.id is None and exit.code > 0
        return lost(ending.message) if never_opened and ending.failure is Reason.AGENT_ERROR else ending

    def _judge(self, said: str, exit: Exit) -> Ending:
        """Ends the run with the last message as its answer.

        Cursor's `result` runs all of the messages together.
        """
        if not self._result["is_error"]:
            last = self._messages[-1] if self._messages else said
            return succeeded(last if not said or said.rstrip().endswith(last) else said, exit)
        for message in self._messages:
            said = said.lstrip().removeprefix(message)
        return failed(said.strip() or exit.stderr.strip())


def _texts(message: Message) -> list[str]:
    return [text for block in message["message"]["content"].items if (text := block["text"].text)]


def _usage(usage: Message) -> Usage:
    keys = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return Usage(*(usage[key].count for key in keys))


def _tool_call(message: Message) -> list[Activity] | None:
    calls, call_id = message["tool_call"], message["call_id"].text
    key = next((key for key in calls.keys if key.endswith("ToolCall") or key == "function"), None)
    if key is None:
        return None
    call, outcome = calls[key], calls[key]["result"]
    if key == "function":  # A tool with no shape of its own, whose arguments are JSON in a string.
        name, arguments = call["name"].text or key, Message.parse(call["arguments"].text) or call["arguments"]
    else:
        name, arguments = key.removesuffix("ToolCall"), call["args"]
    if message["subtype"].text == "started":
        return [activity.tool_use(name, activity.gist(arguments) or arguments.text, call_id)]
    summary = next(filter(None, map(activity.gist, outcome.items)), outcome.text)
    is_error = bool(outcome.keys) and "success" not in outcome.keys
    return [activity.tool_result(summary, call_id, is_error, name)]


class Cursor(Adapter):
    protocol = "cursor"
    rank = 30
    may_report_a_price = False
    presets: ClassVar = {"cursor": ("cursor-agent",)}
    conversation = _Conversation
    modes = frozenset(_MODES)
    can_resume = True

    def probe(self, inquire: Inquire) -> Facts:
        return Facts(
            version=inquiry.version(inquire),
            logged_in=inquiry.logged_in(inquire, "status"),
            models=tuple(re.findall(r"^(\S+) - ", inquiry.printed(inquire, "models"), re.MULTILINE)),
        )

    def interactive(self, request: Request) -> list[str]:
        return ["--resume", request.resume or "", *(("--model", request.model) if request.model else ())]

    def normalize(self, message: Message) -> list[Activity] | None:
        match message["type"].text:
            case "assistant":
                return [activity.output(text) for text in _texts(message)] or None
            case "thinking" if message["text"].text:
                return [activity.thinking(message["text"].text)]
            case "tool_call":
                return _tool_call(message)
            case "result":
                said, is_error = message["result"].text, bool(message["is_error"])
                return activity.result(said, is_error, _usage(message["usage"]))
        return None


ADAPTER = Cursor()
