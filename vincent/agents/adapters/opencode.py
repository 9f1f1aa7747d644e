"""opencode, over the Agent Client Protocol."""

import json
from collections.abc import Mapping
from typing import ClassVar

from vincent.agents import inquiry
from vincent.agents.adapter import Facts, Inquire, Request, as_options
from vincent.agents.adapters.acp import Acp, AcpConversation
from vincent.model.permissions import PermissionMode

# By itself it asks for none of these. `*_*` matches MCP servers' tools, and paths outside the worktree.
_BEYOND_EDITS = ("bash", "webfetch", "websearch", "*_*")
_RULES = {
    PermissionMode.RESTRICTED: dict.fromkeys(_BEYOND_EDITS, "ask"),
    PermissionMode.READ_ONLY: dict.fromkeys((*_BEYOND_EDITS, "edit"), "deny"),
}


class _Conversation(AcpConversation):
    def arguments(self) -> list[str]:
        return ["acp"]

    def variables(self) -> Mapping[str, str]:
        rules: dict[str, object] = {**_RULES.get(self.request.mode, {})}
        if attachments := self.request.attachments:  # Of the rules that match, the last one counts.
            rules["external_directory"] = {f"{attachments}/*": "allow"}
        return {"OPENCODE_PERMISSION": json.dumps(rules)} if rules else {}


class Opencode(Acp):
    protocol = "opencode"
    rank = 60
    presets: ClassVar = {"opencode": ("opencode",)}
    conversation = _Conversation
    modes = frozenset(PermissionMode)

    def probe(self, inquire: Inquire) -> Facts:
        models = (line for line in inquiry.printed(inquire, "models").split() if "/" in line)
        return Facts(version=inquiry.version(inquire), models=tuple(models))

    def interactive(self, request: Request) -> list[str]:
        return as_options({"session": request.resume, "model": request.model})


ADAPTER = Opencode()
