"""Gemini CLI, over the Agent Client Protocol."""

from typing import ClassVar

from vincent.agents import inquiry
from vincent.agents.adapter import Facts, Inquire, Request, as_options
from vincent.agents.adapters.acp import Acp, AcpConversation
from vincent.model.permissions import PermissionMode


class _Conversation(AcpConversation):
    thoughts_apart = True

    def arguments(self) -> list[str]:
        # In this mode it asks before each edit and command, and the permission mode gives the answer.
        return [
            "--acp",
            "--approval-mode=default",
            *as_options({"include-directories": self.request.attachments}),
        ]


class Gemini(Acp):
    protocol = "gemini"
    rank = 50
    presets: ClassVar = {"gemini": ("gemini",)}
    conversation = _Conversation
    modes = frozenset(PermissionMode)
    efforts = ()

    def probe(self, inquire: Inquire) -> Facts:
        return Facts(version=inquiry.version(inquire))

    def interactive(self, request: Request) -> list[str]:
        return as_options(
            {"resume": request.resume, "model": request.model, "include-directories": request.attachments}
        )


ADAPTER = Gemini()
