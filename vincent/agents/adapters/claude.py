"""Claude Code, in stream-json both ways."""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from vincent.agents import activity, inquiry
from vincent.agents.activity import Activity
from vincent.agents.adapter import (
    NOBODY_IS_THERE,
    Adapter,
    Conversation,
    Ending,
    Exit,
    Facts,
    Inquire,
    Link,
    Request,
    as_options,
    denial,
)
from vincent.agents.endings import lost, misunderstood, silent, succeeded
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, PendingInput, Permission, Question
from vincent.model.reasons import Reason
from vincent.model.records import Usage

_STREAMING = (
    "-p --output-format stream-json --verbose --input-format stream-json --permission-prompt-tool stdio"
)
_MODES = {
    PermissionMode.FULL_AUTO: "--dangerously-skip-permissions",
    PermissionMode.RESTRICTED: "--permission-mode acceptEdits",
    # --tools covers only the built-in tools, and an MCP server's could write.
    PermissionMode.READ_ONLY: "--permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config",
}
_REFUSES_ROOT = "cannot be used with root/sudo privileges"
_WAYS_ROUND_ROOT = (
    "Start a new task with --restricted or permission_mode: restricted, or run vincent as an ordinary user"
)
_OLD_USAGE_LIMIT = re.compile(r"usage limit reached(?:\|([0-9]{9,11}))?", re.IGNORECASE)
# How the CLI's own notice begins, for a release that gives it no error kind.
_SIGNED_OUT = re.compile(r"^(Invalid API key|Not logged in|API Error: 401)\b")


class _Conversation(Conversation):
    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._result: Message | None = None
        self._error_kind = ""
        self._resets_at: float | None = None
        self._steers: dict[str, str] = {}  # By message id, until the CLI says that it has taken one up.
        self._finished_turns = Usage()
        self._this_turn: dict[str, Usage] = {}  # By message id.

    def arguments(self) -> list[str]:
        request = self.request
        options = {
            "model": request.model,
            "effort": request.effort,
            "resume": request.resume,
            "json-schema": request.schema and request.schema.read_text("utf-8"),
            "add-dir": request.attachments,
            "max-budget-usd": request.dollars_left,
            "allowedTools": request.mode is PermissionMode.RESTRICTED and ",".join(request.allowed_tools),
        }
        return [*_STREAMING.split(), *_MODES[request.mode].split(), *as_options(options)]

    def begin(self) -> None:
        self._say(self.request.prompt)

    def steer(self, text: str) -> None:
        self._steers[self._say(text)] = text
        self.unheard_steers.append(text)
        self.answered = False

    @property
    def concluded(self) -> bool:
        return self.answered and not self.unheard_steers

    def hear(self, message: Message) -> None:
        match message["type"].text:
            case "system" if message["subtype"].text == "init":
                self.id = message["session_id"].text or self.id
                self.answered, self._result, self._error_kind = False, None, ""
            case "assistant":
                self._error_kind = message["error"].text
                self._count(message["message"]["id"].text, _api_usage(message["message"]["usage"]))
            case "rate_limit_event":
                limit = message["rate_limit_info"]
                self._resets_at = limit["resetsAt"].moment if limit["status"].text == "rejected" else None
            case "command_lifecycle" if message["state"].text != "queued":
                self._steers.pop(message["command_uuid"].text, None)
                self.unheard_steers = list(self._steers.values())
                # A late steer starts before its turn's `init`, and that turn needs the input open.
                if message["state"].text == "started":
                    self.answered = False
            case "control_request":
                self._control(message["request_id"], message["request"])
            case "result":
                self.answered, self._result = True, message
                self.used = self._finished_turns = self._finished_turns + _turn_usage(message)
                self.running_total = _session_usage(message)
                self._this_turn.clear()

    def ending(self, exit: Exit) -> Ending:
        result = self._result
        if result is None and _REFUSES_ROOT in exit.stderr:
            message = f"claude refuses full-auto: {exit.stderr.strip()}. {_WAYS_ROUND_ROOT}"
            return Ending(failure=Reason.AGENT_UNAVAILABLE, message=message)
        said = _result_text(result) if result else exit.stderr
        failed = result is None or _is_error(result)
        if failed and self.request.resume and "No conversation found" in said:
            return lost(said)
        if result is None:
            notice = next(filter(_SIGNED_OUT.match, f"{exit.stdout}\n{exit.stderr}".splitlines()), None)
            return Ending(failure=Reason.AGENT_UNAUTHENTICATED, message=notice) if notice else silent(exit)
        if not failed:
            structured = self.request.schema and result["structured_output"].value
            return succeeded(json.dumps(structured) if structured else said, exit)
        return self._failure(result, said or f"claude reported an error ({result['subtype'].text})")

    def _count(self, message_id: str, usage: Usage) -> None:
        """Counts a message's usage.

        Each of its blocks repeats that, so the latest replaces the one before.
        """
        self.used = self.used.beyond(self._this_turn.get(message_id, Usage())) + usage
        self._this_turn[message_id] = usage

    def _failure(self, result: Message, said: str) -> Ending:
        old_limit = _OLD_USAGE_LIMIT.search(said)
        rejected = self._error_kind == "rate_limit" and self._resets_at
        if result["api_error"].text == "usage_limit_reached" or rejected or old_limit:
            resets_at = self._resets_at or (float(old_limit[1]) if old_limit and old_limit[1] else None)
            return Ending(failure=Reason.USAGE_LIMIT, message=said, resets_at=resets_at)
        if self._error_kind == "authentication_failed" or result["api_error_status"].count == 401:
            return Ending(failure=Reason.AGENT_UNAUTHENTICATED, message=said)
        if result["subtype"].text == "error_max_budget_usd":
            return Ending(failure=Reason.COST_LIMIT, message=said)
        # After its last turn, `result` holds the model's words.
        signed_out = result["subtype"].text != "error_max_turns" and _SIGNED_OUT.match(said)
        return Ending(
            failure=Reason.AGENT_UNAUTHENTICATED if signed_out else Reason.AGENT_ERROR, message=said
        )

    def _say(self, text: str) -> str:
        message_id = str(uuid.uuid4())
        self.send_json({"type": "user", "message": {"role": "user", "content": text}, "uuid": message_id})
        return message_id

    def _control(self, request_id: Message, request: Message) -> None:
        asked = _pending_input(request) if request_id and request["subtype"].text == "can_use_tool" else None
        if asked is None:
            raise misunderstood(request["subtype"].text)

        def reply(answer: Answer | None) -> None:
            decision = _decision(request["input"], asked, answer)
            response = {"subtype": "success", "request_id": request_id.value, "response": decision}
            self.send_json({"type": "control_response", "response": response})

        self.link.ask(asked, reply)


def _pending_input(request: Message) -> PendingInput | None:
    tool, arguments = request["tool_name"].text, request["input"]
    if not tool or not isinstance(arguments.value, dict):
        return None
    if tool != "AskUserQuestion":
        return PendingInput("permission", permission=Permission(tool, activity.gist(arguments)))
    questions = tuple(
        Question(
            it["question"].text,
            it["header"].text,
            tuple(option["label"].text for option in it["options"].items),
            bool(it["multiSelect"]),
        )
        for it in arguments["questions"].items
    )
    return PendingInput("question", questions) if questions and all(it.text for it in questions) else None


def _decision(arguments: Message, asked: PendingInput, answer: Answer | None) -> dict[str, object]:
    if answer is None or answer.allow is False:
        return {"behavior": "deny", "message": denial(answer, asked) if answer else NOBODY_IS_THERE}
    answers = {question.text: ", ".join(answer.chosen(question)) for question in asked.questions}
    return {"behavior": "allow", "updatedInput": arguments.value | ({"answers": answers} if answers else {})}


def _is_error(result: Message) -> bool:
    return bool(result["is_error"]) or result["subtype"].text.startswith("error")


def _result_text(result: Message) -> str:
    """The text of a result.

    Beside `errors`, a failed run's `result` is the agent's own words and not the cause.
    """
    errors = "; ".join(error.text for error in result["errors"].items) if _is_error(result) else ""
    return errors or result["result"].text


def _api_usage(usage: Message) -> Usage:
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return Usage(*(usage[key].count for key in keys))


def _models_usage(by_model: Message) -> Usage:
    keys = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
    fresh, output, read, written = (sum(model[key].count for model in by_model.items) for key in keys)
    return Usage(fresh, output, read, written, sum(model["costUSD"].number or 0 for model in by_model.items))


def _turn_usage(result: Message) -> Usage:
    turn = result["model_usage_since_last_result"]
    return _api_usage(result["usage"]) if turn.value is None else _models_usage(turn)


def _session_usage(result: Message) -> Usage:
    counts = _models_usage(result["modelUsage"]) if result["modelUsage"] else _api_usage(result["usage"])
    return replace(counts, cost_usd=result["total_cost_usd"].number)


def _blocks(message: Message) -> Iterator[Activity]:
    for block in message["message"]["content"].items:
        match block["type"].text:
            case "text" if message["type"].text == "assistant":
                text = block["text"].text
                yield activity.error(text) if message["error"] else activity.output(text)
            case "thinking" if block["thinking"]:
                yield activity.thinking(block["thinking"].text)
            case "tool_use":
                given = block["input"]
                edits = activity.edit(
                    given["file_path"], given["old_string"], given["new_string"] or given["content"]
                )
                yield activity.tool_use(block["name"].text, activity.gist(given), block["id"].text, edits)
            case "tool_result":
                said = block["content"].text or " ".join(it["text"].text for it in block["content"].items)
                yield activity.tool_result(said, block["tool_use_id"].text, bool(block["is_error"]))


def _option_help(help_text: str, option: str) -> str:
    """An option's description, which wraps over several lines."""
    found = re.search(rf"^ +{option} .*?(?=^ {{1,4}}-|\Z)", help_text, re.MULTILINE | re.DOTALL)
    return " ".join(found[0].split()) if found else ""


class Claude(Adapter):
    protocol = "claude"
    rank = 10
    presets: ClassVar = {"claude": ("claude",)}
    conversation = _Conversation
    modes = frozenset(_MODES)
    can_ask = can_steer = can_resume = True
    models = ("opus", "sonnet", "haiku")
    efforts = ("low", "medium", "high", "xhigh", "max")

    def probe(self, inquire: Inquire) -> Facts:
        help_text = inquiry.printed(inquire, "--help")
        # An older CLI would take `auth status` for a prompt.
        status = inquire("auth", "status") if inquiry.lists(help_text, "auth") else None
        login = Message.parse(status.stdout) if status else None
        efforts = re.search(r"\(([a-z, ]+)\)", _option_help(help_text, "--effort"))
        return Facts(
            version=inquiry.version(inquire),
            logged_in=bool(login["loggedIn"]) if login and login["loggedIn"].value is not None else None,
            models=tuple(re.findall(r"'([a-z][a-z0-9-]*)'", _option_help(help_text, "--model"))),
            efforts=tuple(efforts[1].replace(",", " ").split()) if efforts else (),
        )

    def interactive(self, request: Request) -> list[str]:
        options = {"resume": request.resume, "model": request.model, "effort": request.effort}
        return as_options(options | {"add-dir": request.attachments})

    def normalize(self, message: Message) -> list[Activity] | None:
        match message["type"].text, message["subtype"].text:
            case ("assistant" | "user", _):
                return list(_blocks(message)) or None
            case ("result", _):
                return activity.result(_result_text(message), _is_error(message), _turn_usage(message))
            case ("system", "api_retry"):
                attempt = f"{message['attempt'].count} of {message['max_retries'].count}"
                return [activity.error(f"the API failed ({message['error'].text}); retry {attempt}")]
        return None


ADAPTER = Claude()
