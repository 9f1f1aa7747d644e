"""Any agent that speaks the Agent Client Protocol: JSON-RPC 2.0, a message a line."""

import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from vincent.agents import activity
from vincent.agents.activity import Activity
from vincent.agents.adapter import Adapter, Conversation, Ending, Exit, Link, Request
from vincent.agents.endings import failed, lost, misunderstood, silent, succeeded
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, PendingInput, Permission, Question
from vincent.model.reasons import Reason
from vincent.model.records import Usage

# Yields each call, is sent its reply, and returns the ending if that is a failure.
_Calls = Generator[tuple[str, dict[str, object]], Message, Ending | None]

_HELLO: dict[str, object] = {
    "protocolVersion": 1,
    "clientCapabilities": {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False},
}
_SIGNED_OUT = (-32000, 401)
_NO_SUCH_METHOD = -32601


class AcpConversation(Conversation):
    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._calls = self._converse()
        self._call_id = 0
        self._failure: Ending | None = None
        self._last_words: list[str] = []

    def arguments(self) -> list[str]:
        return []

    def begin(self) -> None:
        self._call(*next(self._calls))

    def hear(self, message: Message) -> None:
        # The two sides number their requests separately, so only `method` tells a request from a reply.
        method, has_id = message["method"].text, message["id"].value is not None
        if method == "session/update":
            self._update(message["params"]["update"])
        elif method == "session/request_permission":
            self._permission(message["id"], message["params"])
        elif method and has_id:
            self._send(id=message["id"].value, error={"code": _NO_SUCH_METHOD, "message": "Method not found"})
        elif not method and message["id"].number == self._call_id and not self.answered:
            try:
                self._call(*self._calls.send(message))
            except StopIteration as end:
                self.answered, self._failure = True, end.value

    def ending(self, exit: Exit) -> Ending:
        if not self.answered:
            return silent(exit)
        return self._failure or succeeded("".join(self._last_words).strip(), exit)

    def _converse(self) -> _Calls:
        request = self.request
        hello = yield "initialize", _HELLO
        if hello["error"]:
            return _refusal(hello["error"])
        reopen = _reopening(hello["result"]["agentCapabilities"])
        place: dict[str, object] = {"cwd": str(request.worktree), "mcpServers": []}
        if not request.resume:
            opened = yield "session/new", place
        elif reopen:
            opened = yield reopen, {**place, "sessionId": request.resume}
        else:
            return lost("the agent cannot reopen a session")
        if opened["error"]:
            refusal = _refusal(opened["error"])
            forgotten = request.resume and refusal.failure is Reason.AGENT_ERROR
            return lost(refusal.message) if forgotten else refusal
        session = request.resume or opened["result"]["sessionId"].text
        if failure := (yield from self._choose(session, opened["result"])):
            return failure
        self.id = session if reopen and session else None
        self._last_words.clear()  # Loading a session replays it.
        return (yield from self._prompt(session))

    def _prompt(self, session: str) -> _Calls:
        prompt = [{"type": "text", "text": self.request.prompt}]
        end = yield "session/prompt", {"sessionId": session, "prompt": prompt}
        if end["error"]:
            return _refusal(end["error"])
        self.used = replace(_usage(end["result"]["usage"]), cost_usd=self.used.cost_usd)
        why = end["result"]["stopReason"].text or "no reason given"
        if why == "end_turn":
            return None
        return Ending(failure=Reason.AGENT_ERROR, message=f"the agent stopped early ({why})")

    def _choose(self, session: str, offer: Message) -> _Calls:
        """Sets the model and then the effort, since the efforts on offer depend on the model."""
        for category, value in (("model", self.request.model), ("thought_level", self.request.effort)):
            option = _first_with(offer["configOptions"].items, "category", [category])
            if value and option:
                choice = {"configId": option["id"].text, "value": value}
                reply = yield "session/set_config_option", {"sessionId": session, **choice}
            elif value and category == "model":
                reply = yield "session/set_model", {"sessionId": session, "modelId": value}
            else:
                continue
            if reply["error"]:
                return failed(f"the agent does not take {value!r}: {_error_text(reply['error'])}")
            offer = reply["result"]
        return None

    def _update(self, update: Message) -> None:
        match update["sessionUpdate"].text:
            case "agent_message_chunk":
                self._last_words.append(update["content"]["text"].text)
            case "tool_call":
                self._last_words.clear()
            case "usage_update" if update["cost"]["currency"].text == "USD":
                # An agent that has no price for its model reports zero.
                self.report_total(Usage(cost_usd=update["cost"]["amount"].number or None))

    def _permission(self, request_id: Message, asked: Message) -> None:
        call, options = asked["toolCall"], asked["options"].items
        if request_id.value is None or not options or not all(it["optionId"].text for it in options):
            raise misunderstood("permission")

        def select(key: str, wanted: Sequence[str]) -> None:
            outcome = {"outcome": "cancelled"}
            if chosen := _first_with(options, key, wanted):
                outcome = {"outcome": "selected", "optionId": chosen["optionId"].text}
            self._send(id=request_id.value, result={"outcome": outcome})

        def decide(allow: bool | None) -> None:
            select("kind", _option_kinds(allow, self.request.mode))

        if len(options) > 1 and all(it["kind"].text == "allow_once" for it in options):
            # The protocol has no questions, so agents put them as a choice between equal options.
            names = tuple(option["name"].text for option in options)
            question = Question(call["title"].text or "Which one?", options=names)
            pending = PendingInput("question", (question,))
            self.link.ask(pending, lambda answer: select("name", (answer or Answer()).chosen(question)))
        elif (allow := _policy(self.request, call)) is not None:
            decide(allow)
        else:
            permission = Permission(call["kind"].text or "other", _summary(call))
            pending = PendingInput("permission", permission=permission)
            self.link.ask(pending, lambda answer: decide((answer or Answer()).allow))

    def _call(self, method: str, params: dict[str, object]) -> None:
        self._call_id += 1
        self._send(id=self._call_id, method=method, params=params)

    def _send(self, **message: object) -> None:
        self.send_json({"jsonrpc": "2.0", **message})


def _reopening(capabilities: Message) -> str | None:
    """`session/resume` comes first, because `session/load` replays the history into the transcript."""
    if capabilities["sessionCapabilities"]["resume"].value is not None:
        return "session/resume"
    return "session/load" if capabilities["loadSession"] else None


def _first_with(entries: list[Message], key: str, wanted: Sequence[str]) -> Message | None:
    """`wanted` is in order of preference."""
    return next((entry for value in wanted for entry in entries if entry[key].text == value), None)


def _option_kinds(allow: bool | None, mode: PermissionMode) -> tuple[str, ...]:
    if not allow:
        return "reject_once", "reject_always"
    # A standing grant would let later calls pass unseen, which only full-auto may.
    return ("allow_once", "allow_always") if mode is PermissionMode.FULL_AUTO else ("allow_once",)


def _policy(request: Request, call: Message) -> bool | None:
    """What the permission mode says of a tool call. None leaves it to a person."""
    if request.mode is PermissionMode.FULL_AUTO:
        return True
    kind, paths = call["kind"].text, [location["path"].text for location in call["locations"].items]
    inside = bool(paths) and all(_is_work(path, request.worktree) for path in paths)
    if request.mode is PermissionMode.READ_ONLY:
        return inside and kind in ("read", "search")
    if (inside and kind in ("read", "search", "edit")) or kind in request.allowed_tools:
        return True
    return None


def _is_work(path: str, worktree: Path) -> bool:
    target, root = Path(os.path.realpath(worktree / path)), worktree.resolve()
    return bool(path) and target.is_relative_to(root) and ".git" not in target.relative_to(root).parts


def _error_text(error: Message) -> str:
    return ": ".join(filter(None, (error["message"].text, error["data"]["details"].text)))


def _refusal(error: Message) -> Ending:
    ending = failed(_error_text(error))
    if error["code"].value in _SIGNED_OUT:
        return replace(ending, failure=Reason.AGENT_UNAUTHENTICATED)
    return ending


def _summary(call: Message) -> str:
    place = next((location["path"].text for location in call["locations"].items), "")
    return call["rawInput"]["command"].text or call["title"].text or place


def _usage(usage: Message) -> Usage:
    given, output = usage["inputTokens"].count, usage["outputTokens"].count + usage["thoughtTokens"].count
    read, written = usage["cachedReadTokens"].count, usage["cachedWriteTokens"].count
    # Some agents count the cache in `inputTokens` and some beside it. The total shows which.
    counts_cache = 0 < usage["totalTokens"].count < given + usage["outputTokens"].count + read + written
    return Usage(max(given - read - written, 0) if counts_cache else given, output, read, written)


def _activities(update: Message) -> list[Activity] | None:
    call_id, status = update["toolCallId"].text, update["status"].text
    match update["sessionUpdate"].text:
        case "agent_message_chunk":
            return [activity.output(update["content"]["text"].text)]
        case "agent_thought_chunk":
            return [activity.thinking(update["content"]["text"].text)]
        case "tool_call":
            return [activity.tool_use(update["kind"].text or "other", _summary(update), call_id)]
        case "tool_call_update" if status in ("completed", "failed"):
            said = " ".join(it["content"]["text"].text for it in update["content"].items).strip()
            return [activity.tool_result(said or update["title"].text, call_id, status == "failed")]
    return None


class Acp(Adapter):
    """An agent chooses for itself what it asks permission for, so only full-auto can be promised.

    A subclass that can make its CLI ask declares the other modes.
    """

    protocol = "acp"
    rank = 80
    conversation = AcpConversation
    can_ask = can_resume = True
    efforts: ClassVar[tuple[str, ...] | None] = None

    def normalize(self, message: Message) -> list[Activity] | None:
        if message["method"].text == "session/update":
            return _activities(message["params"]["update"])
        if message["error"]:
            return [activity.error(_error_text(message["error"]))]
        if why := message["result"]["stopReason"].text:
            return activity.result("", why != "end_turn", _usage(message["result"]["usage"]))
        return None


ADAPTER = Acp()
