"""Drives a conversation with recorded or made-up lines, and no process."""

import json
from pathlib import Path

from vincent.agents.adapter import Exit, Request
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.message import Message
from vincent.process.capture import Captured

CAPTURES = Path(__file__).parents[2] / "testdata" / "captures"


def capture(name, replacing=None):
    text = (CAPTURES / f"{name}.jsonl").read_text(encoding="utf-8")
    for old, new in (replacing or {}).items():
        assert old in text
        text = text.replace(old, new)
    return [json.loads(line) for line in text.splitlines()]


def protocol_of(name):
    return "acp" if name.startswith("agent6-acp") else name.partition("-")[0]


class Replay:
    """Plays the engine's part. `sent`, `asked` and `inquiries` collect what the conversation does."""

    def __init__(self, protocol, folder, **request):
        self.folder = folder
        self.sent, self.asked, self.inquiries = [], [], []
        self.input_closed = False
        self.refuses = False
        self._replies = []
        request = Request(**{"prompt": "Do it", "worktree": folder, **request})
        self.conversation = BY_PROTOCOL[protocol].conversation(request, self)
        self.conversation.begin()

    def hear(self, *lines):
        for line in lines:
            self.conversation.hear(Message(line))
        return self

    def hear_until_asked(self, lines):
        while not self.asked:
            self.hear(lines.pop(0))
        return self.asked[0]

    def answer(self, answer):
        self._replies.pop(0)(answer)

    def end(self, code=0, stderr=""):
        return self.conversation.ending(Exit(code, stderr=stderr))

    def send(self, data):
        self.sent.append(Message.parse(data).value if data.startswith(b"{") else data.decode())

    def close_input(self):
        self.input_closed = True

    def ask(self, asked, reply):
        self.asked.append(asked)
        self._replies.append(reply)

    def inquire(self, *arguments):
        self.inquiries.append(arguments)
        return (
            Captured(2, b"", "refused", False) if self.refuses else Captured(0, bytes(self.folder), "", False)
        )
