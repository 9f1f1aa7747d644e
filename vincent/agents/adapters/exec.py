"""Any program as an agent: the prompt goes to its stdin, its stdout is the result, and exit 0 is success."""

from collections.abc import Mapping

from vincent.agents.adapter import Adapter, Conversation, Ending, Exit
from vincent.agents.endings import succeeded
from vincent.model.message import Message


class _Conversation(Conversation):
    speaks_json = False

    def variables(self) -> Mapping[str, str]:
        return {"VINCENT_MODEL": self.request.model, "VINCENT_EFFORT": self.request.effort}

    def ending(self, exit: Exit) -> Ending:
        return succeeded(exit.stdout, exit)


class Exec(Adapter):
    protocol = "exec"
    rank = 90
    may_report_a_price = may_report_tokens = False
    conversation = _Conversation
    efforts = None

    def normalize(self, message: Message) -> None:
        """Its output is stored as plain text, so there is no line of its own to read."""


ADAPTER = Exec()
