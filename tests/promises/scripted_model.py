"""A model for the built-in agent, which has agent.sh do what it is asked and reports how that went."""

import shlex

from tests.promises.agents import COMMAND
from tests.support.builtin import call, finish, settings, turn
from tests.support.mock_model import MockModel


class ScriptedModel(MockModel):
    """It keeps nothing between requests, so a conversation may be resumed or begun again at any point."""

    def install(self, daemon):
        daemon.configure(**settings(self.url, "chat", provider={"key_env": None}))

    def take_turn(self, body):
        last = body["messages"][-1]
        if last["role"] == "tool" and (ending := last["content"].partition("It ended as")[2].split()):
            return finish(ending[1]) if ending[0] == "0" else {"text": "It failed.", "stop": "refusal"}
        prompt = _latest_request(it["content"] for it in body["messages"] if it["role"] == "user")
        script = f"said=$(printf %s {shlex.quote(prompt)} | sh -c {shlex.quote(COMMAND)})"
        return turn(call("run", command=f"{script}; echo It ended as $? ${{said:-done}}"))


def _latest_request(messages):
    """From its script on, if it has one, since the agent puts a briefing first."""
    for message in reversed(list(messages)):
        if (at := message.find("{ [ ")) >= 0:
            return message[at:]
        if "Resolve the conflicts" in message or "do not weaken a test" in message:
            return message
    return ""
