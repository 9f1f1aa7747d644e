"""Codex, through `codex exec --json`."""

import json
import os
import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import ClassVar

from vincent.agents import activity, inquiry
from vincent.agents.activity import Activity
from vincent.agents.adapter import Adapter, Conversation, Ending, Exit, Facts, Inquire, Request, as_options
from vincent.agents.endings import failed, lost, silent, succeeded
from vincent.git import layout
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.reasons import Reason
from vincent.model.records import Usage

# `exec` has nobody to ask, so the sandbox alone decides.
_MODES = {
    PermissionMode.FULL_AUTO: "--dangerously-bypass-approvals-and-sandbox",
    PermissionMode.RESTRICTED: '--sandbox workspace-write -c approval_policy="never"',
    PermissionMode.READ_ONLY: '--sandbox read-only -c approval_policy="never"',
}
_WRITTEN_BY_A_COMMIT = ("objects", "refs", "reftable", "logs", "lfs")
_NO_KEY = "Missing environment variable"
_RESET = re.compile(r"again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+):(\d\d) ([AP])M")


def _also_writable(request: Request) -> Iterable[Path]:
    """What its own sandbox must let it write, besides the worktree."""
    if not request.sandboxed:
        return _written_by_a_commit(request.worktree)
    if os.geteuid() == 0:  # Each edit and command would fail, and it would still report success.
        message = "as root, codex cannot start its own sandbox within a runner's; run vincent as another user"
        raise ReasonedError(Reason.RESTRICTED_UNSUPPORTED, message)
    return ()  # It starts no command at all if such a folder is read-only, as the repository then is.


def _written_by_a_commit(worktree: Path) -> list[Path]:
    """The folders that a commit writes.

    The hooks and config are left out, since through them a sandboxed agent could run anything.
    """
    own = layout.own_directory(worktree)
    shared = own.parent.parent if own.parent.name == "worktrees" else own
    return [folder for folder in (own, *(shared / name for name in _WRITTEN_BY_A_COMMIT)) if folder.is_dir()]


class _Conversation(Conversation):
    _last_words = ""
    _error: str | None = None

    def arguments(self) -> list[str]:
        request = self.request
        arguments = ["exec", "--json", *_MODES[request.mode].split()]
        if request.mode is PermissionMode.RESTRICTED:
            arguments += [f"--add-dir={it}" for it in _also_writable(request)]
        arguments += as_options({"model": request.model, "output-schema": request.schema})
        if request.effort:
            arguments += ["-c", f"model_reasoning_effort={json.dumps(request.effort)}"]
        if request.resume:
            arguments += ["resume", request.resume]
        return [*arguments, "-"]

    def hear(self, message: Message) -> None:
        match message["type"].text:
            case "thread.started":
                self.id = message["thread_id"].text or self.id
            case "item.completed" if message["item"]["type"].text == "agent_message":
                self._last_words = message["item"]["text"].text
            case "turn.completed":
                self.answered, self._error = True, None
                self.report_total(_usage(message["usage"]))
            case "turn.failed":
                self.answered, self._error = True, message["error"]["message"].text

    def ending(self, exit: Exit) -> Ending:
        if not self.answered:
            gone = self.request.resume and "no rollout found" in exit.stderr
            return lost(exit.stderr.strip()) if gone else silent(exit)
        if self._error is None:
            return succeeded(self._last_words, exit)
        if self._error.startswith(_NO_KEY):
            return Ending(failure=Reason.AGENT_UNAUTHENTICATED, message=self._error)
        return failed(self._error, _resets_at(self._error))


def _usage(usage: Message) -> Usage:
    read, written = usage["cached_input_tokens"].count, usage["cache_write_input_tokens"].count
    fresh = max(usage["input_tokens"].count - read - written, 0)
    return Usage(fresh, usage["output_tokens"].count, read, written)


def _resets_at(error: str) -> float | None:
    """When a usage limit ends.

    Codex gives local time without seconds, and the date only when it is not today's.
    """
    if not (found := _RESET.search(error)):
        return None
    day, year, hour, minute, half = found.groups()
    try:
        when = datetime.strptime(day + year, "%b %d, %Y").date() if day else date.today()
        clock = time(int(hour) % 12 + (12 if half == "P" else 0), int(minute))
        return (datetime.combine(when, clock) + timedelta(minutes=1)).timestamp()
    except (ValueError, OverflowError):
        return None


def _item(item: Message, finished: bool) -> list[Activity] | None:
    kind, call_id = item["type"].text, item["id"].text
    match kind:
        case "agent_message" if finished:
            return [activity.output(item["text"].text)]
        case "reasoning" if finished:
            return [activity.thinking(item["text"].text)]
        case "error":
            return [activity.error(item["message"].text)]
        case "command_execution":
            name, asked, outcome = "shell", item["command"].text, item["aggregated_output"].text
        case "file_change":
            changes = item["changes"].items
            name, asked = "edit", ", ".join(change["path"].text for change in changes)
            outcome = ", ".join(f"{change['kind'].text} {change['path'].text}" for change in changes)
        case _:
            return None
    if finished:
        return [activity.tool_result(outcome, call_id, item["status"].text != "completed", name)]
    return [activity.tool_use(name, asked, call_id)]


def _bundled_models(inquire: Inquire) -> list[Message]:
    bundled = Message.parse(inquiry.printed(inquire, "debug", "models", "--bundled")) or Message(None)
    return [model for model in bundled["models"].items if model["visibility"].text != "hide"]


class Codex(Adapter):
    protocol = "codex"
    rank = 20
    may_report_a_price = False
    presets: ClassVar = {"codex": ("codex",)}
    conversation = _Conversation
    modes = frozenset(_MODES)
    can_resume = True
    models = ("gpt-6.2-sol", "gpt-5.5")
    efforts = ("low", "medium", "high", "xhigh")

    def probe(self, inquire: Inquire) -> Facts:
        help_text = inquiry.printed(inquire, "--help")
        has_login, has_debug = inquiry.lists(help_text, "login"), inquiry.lists(help_text, "debug")
        models = _bundled_models(inquire) if has_debug else []
        efforts = (level["effort"].text for it in models for level in it["supported_reasoning_levels"].items)
        return Facts(
            version=inquiry.version(inquire),
            logged_in=inquiry.logged_in(inquire, "login", "status") if has_login else None,
            models=tuple(model["slug"].text for model in models),
            efforts=tuple(dict.fromkeys(efforts)),
        )

    def interactive(self, request: Request) -> list[str]:
        alone = ("-c", "features.daemon_auto_start=false")  # Or it leaves a server running when it ends.
        return [*alone, *as_options({"model": request.model}), "resume", request.resume or ""]

    def normalize(self, message: Message) -> list[Activity] | None:
        match message["type"].text:
            case "item.started" | "item.completed" as kind:
                return _item(message["item"], finished=kind == "item.completed")
            case "error":
                return [activity.error(message["message"].text)]
            case "turn.completed":
                return activity.result("", False, _usage(message["usage"]))
            case "turn.failed":
                return activity.result(message["error"]["message"].text, True)
        return None


ADAPTER = Codex()
