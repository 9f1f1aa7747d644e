"""An agent built on the official ACP SDK. It plays the JSON script in its first argument.

The script's keys:
    log       a file that gets a line for each call and signal, in order
    hello     added to the reply to `initialize`
    locked    a call that is refused until `authenticate` is given the method `accepts`
    options   the session's `configOptions`
    turns     for each prompt, a list of moves: `update`, `ask`, `spawn`, `hold`, `error`,
              or an `end` to return
"""

import asyncio
import json
import os
import signal
import subprocess
import sys

import acp
from acp import schema

SESSION = "s1"


class Scripted:
    def __init__(self, script):
        self.script = script
        self.locked = script.get("locked")
        self.cancelled = asyncio.Event()

    def on_connect(self, client):
        self.client = client

    def note(self, *event):
        with open(self.script["log"], "a") as log:
            log.write(json.dumps(event) + "\n")

    def arrive(self, call, *details):
        self.note(call, *details)
        if call == self.locked:
            raise acp.RequestError.auth_required()

    async def initialize(self, protocol_version, **_):
        hello = {"protocolVersion": protocol_version, **self.script.get("hello", {})}
        hello["authMethods"] = [schema.AuthMethodAgent(**it) for it in hello.get("authMethods", [])]
        return schema.InitializeResponse.model_validate(hello)

    async def authenticate(self, method_id, **_):
        self.arrive("authenticate", method_id)
        if method_id != self.script.get("accepts"):
            raise acp.RequestError.internal_error({"message": "its variable is not set"})
        self.locked = None

    async def new_session(self, **_):
        self.arrive("new")
        opened = {"sessionId": SESSION, "configOptions": self.script.get("options")}
        return schema.NewSessionResponse.model_validate(opened)

    async def set_config_option(self, config_id, value, **_):
        self.arrive("set", config_id, value)
        return schema.SetSessionConfigOptionResponse.model_validate({"configOptions": self.script["options"]})

    async def cancel(self, session_id, **_):
        self.arrive("cancel", session_id)
        self.cancelled.set()

    async def prompt(self, prompt, **_):
        self.arrive("prompt", prompt[0].text)
        for move in self.script["turns"].pop(0):
            match move:
                case {"update": update}:
                    parsed = schema.SessionNotification.model_validate(
                        {"sessionId": SESSION, "update": update}
                    )
                    await self.client.session_update(session_id=SESSION, update=parsed.update)
                case {"ask": call}:
                    await self.ask(call)
                case {"spawn": command}:
                    self.note("spawned", subprocess.Popen(command, stdin=subprocess.DEVNULL).pid)
                case {"hold": "until cancelled"}:
                    await self.cancelled.wait()
                    await asyncio.sleep(0.2)  # A signal that came with the cancel would land here.
                    self.note("tidied")
                case {"hold": "until cancelled, then exit"}:
                    await self.cancelled.wait()
                    os._exit(0)
                case {"hold": "for ever"}:
                    await asyncio.Event().wait()
                case {"error": error}:
                    raise acp.RequestError(**error)
                case {"end": end}:
                    return schema.PromptResponse.model_validate({"stopReason": "end_turn", **end})
        return schema.PromptResponse(stop_reason="end_turn")

    async def ask(self, call):
        options = [
            schema.PermissionOption(option_id=it, name=it, kind=it) for it in ("allow_once", "reject_once")
        ]
        reply = await self.client.request_permission(
            session_id=SESSION, tool_call=schema.ToolCallUpdate.model_validate(call), options=options
        )
        self.note("outcome", getattr(reply.outcome, "option_id", reply.outcome.outcome))


async def main():
    agent = Scripted(json.loads(sys.argv[1]))

    def terminate():
        agent.note("TERM")
        os._exit(143)

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminate)
    await acp.run_agent(agent)


if __name__ == "__main__":
    asyncio.run(main())
