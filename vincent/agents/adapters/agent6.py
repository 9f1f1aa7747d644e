"""agent6, through `agent6 run`. Its stdout is prose, so the adapter follows the session's journal."""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path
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
from vincent.agents.endings import failed, misunderstood, silent, succeeded
from vincent.git import layout
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, PendingInput, Permission, Question
from vincent.model.reasons import Reason
from vincent.model.records import Usage

# The task has a branch already, and what earlier steps left uncommitted is part of the work. agent6 will
# not start without an identity to commit as, even when it makes no commits.
_GIT_SETTINGS = """[git]
branch_per_run = false
commit_per_turn = false
dirty_tree = "include"
commit = {name = "vincent", email = "vincent@localhost"}
"""
_ASK_BEFORE_COMMANDS = '[sandbox]\nrun_commands = "ask"\n'
_OLDER_NAMES = {"session.end": "session.stop", "role.result": "model.result"}
_FINISHED = frozenset(
    "finish_session silent_finish settled verify_settled metric_plateau gate_stale gate_red_at_base".split()
)
_REFUSED_TO_START = 2
_APPROVAL = re.compile(r"Allow (\S+): (.*)", re.DOTALL)


class _Conversation(Conversation):
    speaks_json = False
    poll_seconds = 0.2

    def __init__(self, request: Request, link: Link) -> None:
        super().__init__(request, link)
        self._session = f"vincent-{secrets.token_hex(6)}"
        self._folder = Path()
        self._read_to = 0
        self._stop = Message(None)
        self._last_error = ""
        self._resets_at: float | None = None
        self._takes_a_steer = False

    def arguments(self) -> list[str]:
        request = self.request
        full_auto = request.mode is PermissionMode.FULL_AUTO
        settings = layout.own_directory(request.worktree) / f"vincent-agent6-{request.mode}.toml"
        _publish(settings, _GIT_SETTINGS + ("" if full_auto else _ASK_BEFORE_COMMANDS))
        options = {
            "session-id": self._session,
            "config": settings,
            "model": request.model,
            "max-usd": request.dollars_left,
        }
        approval = ["--auto-approve"] if full_auto else []
        return ["run", *as_options(options), *approval, "--", request.prompt]

    def variables(self) -> Mapping[str, str]:
        return {"AGENT6_DETACHED_AWAY": "wait"}

    def begin(self) -> None:
        self.link.close_input()
        state = self._command(Reason.AGENT_UNAVAILABLE, "sessions", "dir")
        self._folder = Path(state.strip(), "sessions", "runs", self._session)

    def poll(self) -> list[str]:
        try:
            with (self._folder / "logs.jsonl").open("rb") as journal:
                journal.seek(self._read_to)
                *lines, _unfinished = journal.read().split(b"\n")
        except FileNotFoundError:
            return []
        self._read_to += sum(len(line) + 1 for line in lines)
        return [line.decode(errors="replace") for line in lines]

    def steer(self, text: str) -> None:
        self.unheard_steers.append(text)
        self._offer_steer()

    def hear(self, message: Message) -> None:
        match _event(message):
            case "session.start":
                self._takes_a_steer = True
                self._offer_steer()
            case "steer.injected":
                if self.unheard_steers and not self._takes_a_steer:  # Otherwise it is someone else's.
                    del self.unheard_steers[0]
                self._takes_a_steer = True
                self._offer_steer()
            case "budget.update":
                self.used = _usage(message)
                self._resets_at = message["account"]["resets_at"].moment or message["plan_resets_at"].moment
            case "model.result":
                self._last_error = message["error"].text
            case "question.prompt":
                self._question(message)
            case "approval.prompt":
                self._approval(message)
            case "session.stop":
                self.answered, self._stop = True, message

    def ending(self, exit: Exit) -> Ending:
        if not self.answered and exit.code == _REFUSED_TO_START:
            return Ending(failure=Reason.AGENT_UNAVAILABLE, message=silent(exit).message)
        if not self.answered:
            return silent(exit)
        reason, summary = self._stop["reason"].text, self._stop["summary"].text
        if _went_well(self._stop):
            return succeeded(summary, exit)
        if reason == "provider_error":
            return failed(f"{summary} {self._last_error}".strip(), self._resets_at)
        if reason == "budget_exhausted":
            return Ending(failure=Reason.COST_LIMIT, message=summary or "agent6 spent its budget")
        why = "its verify command did not pass" if reason in _FINISHED else reason
        return Ending(result=summary, failure=Reason.AGENT_ERROR, message=f"agent6 stopped: {why}")

    def _offer_steer(self) -> None:
        """Passes on the next steer, one at a time, since a second would replace the first."""
        if self._takes_a_steer and self.unheard_steers:
            sent = self.link.inquire("steer", "--", self._session, self.unheard_steers[0])
            self._takes_a_steer = sent is None or sent.exit_code != 0

    def _question(self, prompt: Message) -> None:
        questions = tuple(
            Question(it["question"].text, options=tuple(option.text for option in it["options"].items))
            for it in prompt["questions"].items
        )
        if not questions or not all(question.text for question in questions):
            raise misunderstood("question")
        pending = PendingInput("question", questions)
        self.link.ask(pending, lambda answer: self._answer(prompt, questions, answer))

    def _answer(self, prompt: Message, questions: tuple[Question, ...], answer: Answer | None) -> None:
        texts = (", ".join(answer.chosen(it)) if answer else NOBODY_IS_THERE for it in questions)
        which = f"--question={prompt['id'].text}"
        self._command(Reason.INPUT_PROTOCOL_ERROR, "answer", which, "--", self._session, *texts)

    def _approval(self, prompt: Message) -> None:
        name, words = prompt["id"].text, prompt["prompt"].text
        if not re.fullmatch(r"[\w-]{1,100}", name, re.ASCII) or not words:
            raise misunderstood("approval")
        named = _APPROVAL.fullmatch(words)
        permission = Permission(named[1], named[2]) if named else Permission("agent6", words)
        pending = PendingInput("permission", permission=permission)

        def reply(answer: Answer | None) -> None:
            # A verdict is one word. The steer goes first, so that the next call of the model has both.
            if answer and answer.message.strip():
                self.steer(denial(answer, pending))
            verdict = "yes" if answer and answer.allow else "no"
            _publish(self._folder / "approvals" / f"{name}.answer", verdict)

        if permission.tool in self.request.allowed_tools:
            reply(Answer(allow=True))
        else:
            self.link.ask(pending, reply)

    def _command(self, failure: Reason, *arguments: str) -> str:
        done = self.link.inquire(*arguments)
        if done is None or done.exit_code:
            said = done.stderr if done else "no answer"
            raise ReasonedError(failure, f"`agent6 {arguments[0]}` failed: {said}")
        return done.text


def _publish(path: Path, text: str) -> None:
    """Writes a file by rename, so that agent6 never reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}")
    draft.write_text(text)
    draft.replace(path)


def _event(message: Message) -> str:
    """An event's name in agent6's reference. Version 0.0.40 names the same events differently."""
    name = message["type"].text
    # The older journal has a `loop.tool.call` beside each `tool.call`.
    return name if name == "loop.tool.call" else _OLDER_NAMES.get(name, name.removeprefix("loop."))


def _went_well(stop: Message) -> bool:
    verification = stop["verification"].text or stop["verified"].text
    return stop["reason"].text in _FINISHED and verification not in ("failed", "unverified")


def _usage(budget: Message) -> Usage:
    fresh, output, read = (budget[f"{kind}_total"].count for kind in ("input", "output", "cache_read"))
    written = budget["cache_write_total"].count or budget["cache_creation_total"].count
    cost = budget["usd_total"].number
    return Usage(fresh, output, read, written, None if budget["usd_partial"] and not cost else cost)


class Agent6(Adapter):
    protocol = "agent6"
    rank = 40
    presets: ClassVar = {"agent6": ("agent6",)}
    conversation = _Conversation
    modes = frozenset({PermissionMode.FULL_AUTO, PermissionMode.RESTRICTED})
    can_ask = can_steer = True

    def probe(self, inquire: Inquire) -> Facts:
        return Facts(version=inquiry.version(inquire))

    def normalize(self, message: Message) -> list[Activity] | None:
        name, call_id = message["name"].text, str(message["call_id"].count or "")
        match _event(message):
            case "model.result" if message["error"]:
                return [activity.error(message["error"].text)]
            case "model.result" if message["text"].text:
                return [activity.output(message["text"].text)]
            case "tool.call":
                arguments = message["args_preview"] or message["args"]
                return [activity.tool_use(name, activity.gist(arguments), call_id)]
            case "tool.result":
                return [activity.tool_result(message["summary"].text, call_id, not message["ok"], name)]
            case "budget.update":
                return [activity.usage(_usage(message))]
            case "session.stop":
                return activity.result(message["summary"].text, not _went_well(message))
        return None


ADAPTER = Agent6()
