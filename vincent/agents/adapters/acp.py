"""Any agent that speaks the Agent Client Protocol: JSON-RPC 2.0, a message a line."""

import os
import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from vincent.agents import acp_replies, activity
from vincent.agents.acp_replies import error_text, refusal
from vincent.agents.activity import Activity
from vincent.agents.adapter import Adapter, Conversation, Ending, Exit, Link, Request, denial
from vincent.agents.endings import failed, lost, misunderstood, silent, succeeded
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, PendingInput, Permission, Question
from vincent.model.reasons import Reason

_Call = tuple[str, dict[str, object]]
# Yields each call, is sent its reply, and returns the ending if that is a failure.
_Calls = Generator[_Call, Message, Ending | None]

_VERSION = 1
_HELLO: dict[str, object] = {
    "protocolVersion": _VERSION,
    "clientCapabilities": {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False},
}
_NO_SUCH_METHOD = -32601
_SIGN_IN_SECONDS = 30.0  # A method that takes longer is waiting for a person.
_CALL_KEYS = ("toolCallId", "kind", "title", "name", "locations", "rawInput")


class AcpConversation(Conversation):
    thoughts_apart: ClassVar[bool] = False

    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._calls = self._converse()
        self._call_id = 0
        self._failure: Ending | None = None
        self._untried_methods: list[str] = []
        self._sign_in_by: float | None = None
        self._prompted: str | None = None  # The session, while a turn is under way.
        self._cancelled = False
        self._tool_calls: dict[str, Message] = {}  # By id, until they finish.
        self._unanswered: list[object] = []  # The ids of its requests for permission.
        self._denials: list[str] = []  # What a person said in denying, until the agent is told.
        self._message_id = ""
        self._last_words: list[str] = []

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

    def poll(self) -> list[str]:
        if self._sign_in_by is not None and time.monotonic() >= self._sign_in_by:
            self.answered = True
        return []

    def cancel(self) -> bool:
        self._cancelled = True
        if self._prompted is None:
            return False
        self._send(method="session/cancel", params={"sessionId": self._prompted})
        for request_id in list(self._unanswered):
            self._grant(request_id, None)
        return True

    def ending(self, exit: Exit) -> Ending:
        if self._failure:
            return self._failure
        return succeeded("".join(self._last_words).strip(), exit) if self.answered else silent(exit)

    def _converse(self) -> _Calls:
        request = self.request
        hello = yield "initialize", _HELLO
        if hello["error"]:
            return refusal(hello["error"])
        if (version := hello["result"]["protocolVersion"].value) not in (None, _VERSION, str(_VERSION)):
            problem = f"the agent speaks version {version!r:.20} of ACP, and vincent only version {_VERSION}"
            return Ending(failure=Reason.AGENT_UNAVAILABLE, message=f"{problem}; use a release that has it")
        self._untried_methods = acp_replies.sign_in_methods(hello["result"])
        reopen = _reopening(hello["result"]["agentCapabilities"])
        place: dict[str, object] = {"cwd": str(request.worktree), "mcpServers": []}
        if not request.resume:
            opened = yield from self._signed_in("session/new", place)
        elif reopen:
            opened = yield from self._signed_in(reopen, {**place, "sessionId": request.resume})
        else:
            return lost("the agent cannot reopen a session")
        if opened["error"]:
            refused = refusal(opened["error"])
            forgotten = request.resume and refused.failure is Reason.AGENT_ERROR
            return lost(refused.message) if forgotten else refused
        session = request.resume or opened["result"]["sessionId"].text
        if failure := (yield from self._choose(session, opened["result"]["configOptions"].items)):
            return failure
        self.id = session if reopen and session else None
        return (yield from self._prompt(session))

    def _signed_in(self, method: str, params: dict[str, object]) -> Generator[_Call, Message, Message]:
        """Makes a call, and repeats it after `authenticate` if the agent asks for that.

        Never sooner, since an agent that is signed in may take `authenticate` for a change of account.
        """
        reply = yield method, params
        while self._untried_methods and not self._cancelled and _asks_to_sign_in(reply["error"]):
            chosen, refused = self._untried_methods.pop(0), refusal(reply["error"])
            unfinished = (
                f"{refused.message}; its method {chosen!r} did not finish, so sign in with its own CLI"
            )
            self._failure = replace(refused, message=unfinished)
            self._sign_in_by, self.poll_seconds = time.monotonic() + _SIGN_IN_SECONDS, 1.0
            outcome = yield "authenticate", {"methodId": chosen}
            self._failure = self._sign_in_by = self.poll_seconds = None
            if outcome["error"]:
                why = f"{refused.message}; {chosen}: {error_text(outcome['error'])}"
                reply = Message({"error": {"code": acp_replies.AUTH_REQUIRED, "message": why}})
            elif not self._cancelled:
                reply = yield method, params
        return reply

    def _prompt(self, session: str) -> _Calls:
        """Sends a prompt.

        A denial has no place for words in the protocol, so those are the prompt of one more turn.
        """
        texts = [self.request.prompt]
        while texts and not self._cancelled:
            self._last_words.clear()  # Of an earlier turn, or of the history that loading a session replays.
            self._prompted, self._denials = session, []
            prompt = [{"type": "text", "text": "\n\n".join(texts)}]
            end = yield from self._signed_in("session/prompt", {"sessionId": session, "prompt": prompt})
            self._prompted, texts = None, self._denials
            if end["error"]:
                return refusal(end["error"])
            self.used += acp_replies.usage(end["result"]["usage"], self.thoughts_apart)
            why = end["result"]["stopReason"].text or "no reason given"
            # Some agents take a denial for the end of the turn.
            if why != "end_turn" and not (texts and why in ("cancelled", "refusal")):
                return Ending(failure=Reason.AGENT_ERROR, message=f"the agent stopped early ({why})")
        return None

    def _choose(self, session: str, options: list[Message]) -> _Calls:
        """Sets the model and then the effort, since the efforts on offer depend on the model."""
        for category, value in (("model", self.request.model), ("thought_level", self.request.effort)):
            if value and (option := acp_replies.config_option(options, category, value)):
                choice = {"configId": option, "value": value}
                reply = yield "session/set_config_option", {"sessionId": session, **choice}
            elif value and category == "model":
                reply = yield "session/set_model", {"sessionId": session, "modelId": value}
            else:
                continue
            if reply["error"]:
                return failed(f"the agent does not take {value!r}: {error_text(reply['error'])}")
            options = reply["result"]["configOptions"].items or options
        return None

    def _update(self, update: Message) -> None:
        match update["sessionUpdate"].text:
            case "agent_message_chunk" if text := update["content"]["text"].text:
                if (message_id := update["messageId"].text or self._message_id) != self._message_id:
                    self._message_id, self._last_words = message_id, []
                self._last_words.append(text)
            case "tool_call":
                self._last_words.clear()
                self._tool_calls.pop(update["toolCallId"].text, None)
                self._track(update)
            case "tool_call_update":
                self._track(update)
            case "usage_update" if update["cost"]["currency"].text == "USD":
                # An agent that has no price for its model reports zero.
                self.report_total(replace(self.used, cost_usd=update["cost"]["amount"].number or None))

    def _track(self, change: Message) -> Message:
        """The whole of a tool call. Each message about one need carry only its id and what has changed."""
        call_id = change["toolCallId"].text
        known = self._tool_calls.pop(call_id, Message(None))
        call = Message(
            {key: (known if change[key].value is None else change)[key].value for key in _CALL_KEYS}
        )
        if call_id and change["status"].text not in ("completed", "failed"):
            self._tool_calls[call_id] = call
        return call

    def _permission(self, request_id: Message, asked: Message) -> None:
        call, options = self._track(asked["toolCall"]), asked["options"].items
        if request_id.value is None or not options or not all(it["optionId"].text for it in options):
            raise misunderstood("permission")
        self._unanswered.append(request_id.value)

        def select(key: str, wanted: Sequence[str]) -> None:
            self._grant(request_id.value, _first_with(options, key, wanted))

        def decide(allow: bool | None) -> None:
            select("kind", _option_kinds(allow, self.request.mode))

        if self._cancelled:
            self._grant(request_id.value, None)
        elif len(options) > 1 and all(it["kind"].text == "allow_once" for it in options):
            # The protocol has no questions, so agents put them as a choice between equal options.
            names = tuple(option["name"].text for option in options)
            question = Question(call["title"].text or "Which one?", options=names)
            pending = PendingInput("question", (question,))
            self.link.ask(pending, lambda answer: select("name", (answer or Answer()).chosen(question)))
        elif (allow := _policy(self.request, call)) is not None:
            decide(allow)
        else:
            permission = Permission(call["kind"].text or "other", _summary(call) or call["toolCallId"].text)
            pending = PendingInput("permission", permission=permission)

            def reply(answer: Answer | None) -> None:
                if answer and answer.message.strip():
                    self._denials.append(denial(answer, pending))
                decide(answer.allow if answer else None)

            self.link.ask(pending, reply)

    def _grant(self, request_id: object, option: Message | None) -> None:
        """Answers a request for permission, once. With no option it is cancelled."""
        if request_id in self._unanswered:
            self._unanswered.remove(request_id)
            chosen = {"outcome": "selected", "optionId": option["optionId"].text} if option else None
            self._send(id=request_id, result={"outcome": chosen or {"outcome": "cancelled"}})

    def _call(self, method: str, params: dict[str, object]) -> None:
        self._call_id += 1
        self._send(id=self._call_id, method=method, params=params)

    def _send(self, **message: object) -> None:
        self.send_json({"jsonrpc": "2.0", **message})


def _reopening(capabilities: Message) -> str | None:
    """The method that reopens a session.

    `session/resume` comes first, since `session/load` replays the history into the transcript.
    """
    if capabilities["sessionCapabilities"]["resume"].value is not None:
        return "session/resume"
    return "session/load" if capabilities["loadSession"] else None


def _first_with(entries: list[Message], key: str, wanted: Sequence[str]) -> Message | None:
    """The first option of a kind in `wanted`, which is in order of preference."""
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


def _asks_to_sign_in(error: Message) -> bool:
    wanted = error["code"].value == acp_replies.AUTH_REQUIRED
    return wanted and refusal(error).failure is Reason.AGENT_UNAUTHENTICATED


def _summary(call: Message) -> str:
    place = next((location["path"].text for location in call["locations"].items), "")
    return call["rawInput"]["command"].text or call["title"].text or place or call["name"].text


def _activities(update: Message) -> list[Activity] | None:
    call_id, status = update["toolCallId"].text, update["status"].text
    edits = [
        edit
        for it in update["content"].items
        for edit in activity.edit(it["path"], it["oldText"], it["newText"])
    ]
    match update["sessionUpdate"].text:
        case "agent_message_chunk":
            return [activity.fragment(activity.output(update["content"]["text"].text))]
        case "agent_thought_chunk":
            return [activity.fragment(activity.thinking(update["content"]["text"].text))]
        case "tool_call":
            return [activity.tool_use(update["kind"].text or "other", _summary(update), call_id, edits)]
        case "tool_call_update" if status in ("completed", "failed"):
            said = " ".join(it["content"]["text"].text for it in update["content"].items).strip()
            return [
                activity.tool_result(said or update["title"].text, call_id, status == "failed", edits=edits)
            ]
    return None


class Acp(Adapter):
    """The adapter of any ACP agent.

    It chooses what it asks permission for, so only full-auto can be promised.

    A subclass that can make its CLI ask declares the other modes.
    """

    protocol = "acp"
    rank = 80
    conversation: ClassVar[type[AcpConversation]] = AcpConversation
    can_ask = can_resume = True
    efforts: ClassVar[tuple[str, ...] | None] = None

    def normalize(self, message: Message) -> list[Activity] | None:
        if message["method"].text == "session/update":
            return _activities(message["params"]["update"])
        if message["error"]:
            return [activity.error(error_text(message["error"]))]
        if why := message["result"]["stopReason"].text:
            used = acp_replies.usage(message["result"]["usage"], self.conversation.thoughts_apart)
            return activity.result("", why != "end_turn", used)
        return None


ADAPTER = Acp()
