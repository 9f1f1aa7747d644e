"""vincent's own agent, which runs as `vincent agent`. The daemon never loads its code."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import ClassVar

from vincent import __version__
from vincent.agents import activity
from vincent.agents.activity import Activity
from vincent.agents.adapter import (
    NOBODY_IS_THERE,
    Adapter,
    Conversation,
    Ending,
    Exit,
    Facts,
    JournalEntry,
    Link,
    Request,
    denial,
)
from vincent.agents.endings import lost, silent, succeeded
from vincent.model.assignment import Assignment, Program
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, PendingInput, Permission, Question
from vincent.model.reasons import Reason
from vincent.model.records import Usage
from vincent.settings import providers
from vincent.settings.config import Config, ModelSettings
from vincent.settings.paths import own_command

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_FAILURES = {reason.value: reason for reason in Reason}
_SHOWN_ELSEWHERE = ("session", "sync", "heard", "event", "object", "request", "question", "permission")


class _Conversation(Conversation):
    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._assignment = _assignment(request)
        self._result: Message | None = None

    def arguments(self) -> list[str]:
        return ["agent"]

    def begin(self) -> None:
        self.send_json(asdict(self._assignment))

    def steer(self, text: str) -> None:
        self.send_json({"type": "steer", "text": text})
        self.unheard_steers.append(text)

    def hear(self, message: Message) -> None:
        match message["type"].text:
            case "session":
                self.id = message["id"].text or self.id
            case "sync":  # Every line before this one is in the transcript.
                self.send_json({"type": "synced"})
            case "heard":
                del self.unheard_steers[:1]
            case "response" if message["usage"]:
                self.used += _usage(message["usage"])
            case "question":
                self._question(message["questions"].items)
            case "permission":
                self._permission(Permission(message["tool"].text, message["summary"].text))
            case "result":
                self.answered, self._result = True, message

    def ending(self, exit: Exit) -> Ending:
        if (result := self._result) is None:
            return silent(exit)
        if not result["failure"]:
            return succeeded(result["text"].text, exit)
        if result["lost"]:
            return lost(result["message"].text)
        reason = _FAILURES.get(result["failure"].text, Reason.AGENT_ERROR)
        return Ending(failure=reason, message=result["message"].text, resets_at=result["resets_at"].moment)

    def _question(self, asked: list[Message]) -> None:
        questions = tuple(
            Question(
                it["question"].text,
                options=tuple(option.text for option in it["options"].items),
                multi_select=bool(it["multi_select"]),
            )
            for it in asked
        )

        def reply(answer: Answer | None) -> None:
            answers = [", ".join(answer.chosen(it)) for it in questions] if answer else None
            self.send_json({"type": "answer", "answers": answers})

        self.link.ask(PendingInput("question", questions), reply)

    def _permission(self, permission: Permission) -> None:
        asked = PendingInput("permission", permission=permission)

        def reply(answer: Answer | None) -> None:
            self.send_json(
                {
                    "type": "answer",
                    "allow": bool(answer and answer.allow),
                    "denial": denial(answer, asked)
                    if answer
                    else f"This needs permission. {NOBODY_IS_THERE}",
                    "has_words": bool(answer and answer.message.strip()),
                }
            )

        self.link.ask(asked, reply)


def _assignment(request: Request) -> Assignment:
    step = request.step
    config, check = step.config, None if request.mode is PermissionMode.READ_ONLY else step.check
    timeout = float((check and check.timeout) or config.defaults.command_timeout)
    return Assignment(
        prompt=request.prompt,
        route=providers.route(config, request.model or config.builtin.model, step.env),
        transcript=str(step.transcript),
        resume=request.resume,
        effort=request.effort,
        mode=request.mode,
        allowed_tools=list(request.allowed_tools),
        attachments=str(step.attachments) if step.attachments else None,
        check=Program(argv=list(check.argv), env=dict(check.values), timeout=timeout) if check else None,
        sandboxed=request.sandboxed,
        schema=json.loads(request.schema.read_bytes()) if request.schema else None,
        max_turns=config.builtin.max_turns,
        max_dollars=request.budget_usd,
        max_tokens=step.tokens_left,
        mcp_servers={
            name: Program(argv=list(it.command), env=dict(it.env), timeout=float(it.timeout))
            for name, it in config.builtin.mcp_servers.items()
        },
        key_variables=providers.key_variables(config),
    )


def _usage(usage: Message) -> Usage:
    fresh, output, read, written = (usage[key].count for key in _COUNTS)
    return Usage(fresh, output, read, written, usage["cost_usd"].number)


def _entry(entry: Message) -> list[Activity]:
    """What a part of the conversation shows. The model's text has been shown as it came."""
    match entry["kind"].text:
        case "reply":
            return list(map(_tool_use, entry["calls"].items))
        case "result":
            return [activity.tool_result(entry["text"].text, entry["call_id"].text, bool(entry["is_error"]))]
        case "plan":
            return [activity.plan((it["title"].text, it["status"].text) for it in entry["items"].items)]
    return []


def _tool_use(call: Message) -> Activity:
    name, given = call["name"].text, Message.parse(call["arguments"].text) or Message(None)
    edits = activity.edit(given["path"], given["old"], given["new"] or given["content"])
    summary = "" if name == "finish" else given["pattern"].text or activity.gist(given)
    return activity.tool_use(name, summary, call["id"].text, edits)


class Builtin(Adapter):
    protocol = "builtin"
    rank = 70
    presets: ClassVar = {"builtin": ("vincent",)}
    conversation = _Conversation
    modes = frozenset(PermissionMode)
    can_ask = can_steer = can_resume = resumes_after_a_kill = is_last_resort = True
    efforts = None

    def command(self, name: str) -> tuple[str, ...]:
        python, *rest = own_command()
        # A step's PYTHONPATH is for its project, and could replace the agent's own modules.
        return (python, "-E", *rest)

    def configured_model(self, config: Config) -> str:
        return config.builtin.model

    def unpriced_warning(self, config: Config, model: str) -> str | None:
        if not model or config.models.get(model, ModelSettings()).price:
            return None
        return (
            f"{model} has no price, so its use counts against --max-cost only if its server reports a cost; "
            "give it one under `models` in config.yaml, or see --max-tokens"
        )

    def facts_from(self, config: Config, env: Mapping[str, str]) -> Facts:
        key_names = {name: it.key_env for name, it in providers.known(config).items()}
        if not (
            config.builtin.model or config.providers or any(env.get(it or "") for it in key_names.values())
        ):
            return Facts(
                not_set_up="it has no model yet; set builtin.model in config.yaml, as PROVIDER/MODEL"
            )
        needed = key_names.get(config.builtin.model.partition("/")[0])
        models = tuple(dict.fromkeys(filter(None, (config.builtin.model, *config.models))))
        return Facts(version=__version__, logged_in=bool(env.get(needed)) if needed else None, models=models)

    def journal_entry(self, line: bytes) -> JournalEntry | None:
        if line.startswith(b'{"type":"event"') and (event := Message.parse(line)) and event["fields"].keys:
            return event["ts"].text, event["name"].text, event["fields"].value
        return None

    def normalize(self, message: Message) -> list[Activity] | None:
        match kind := message["type"].text:
            case "text" | "thinking":
                shown = (activity.output if kind == "text" else activity.thinking)(message["text"].text)
                return [activity.fragment(shown) if message["partial"] else shown]
            case "entry":
                return _entry(message)
            case "notice":
                return [activity.notice(message["text"].text)]
            case "response":
                return [activity.usage(_usage(message["usage"]))] if message["usage"] else []
            case "result":
                return activity.result(
                    message["text"].text or message["message"].text, bool(message["failure"])
                )
        return [] if kind in _SHOWN_ELSEWHERE else None


ADAPTER = Builtin()
