"""Runs the built-in agent's process through its adapter, with no daemon, against the scripted model."""

import itertools
import json
import multiprocessing
import os
import select
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.forking import CONTEXT
from tests.support.waiting import PATIENCE
from vincent.agents import records
from vincent.agents.adapter import Ending, Exit, Request, Step
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model import shapes
from vincent.model.evidence import Invocation
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.settings.config import Config

APIS = ("anthropic", "responses", "chat")
KEY = "sk-test-0123456789abcdef"
AT_ONCE = {"retry-after-ms": "1"}


def call(name, /, **arguments):
    return {"name": name, "input": arguments}


def turn(*calls, **keys):
    return {"tools": list(calls), **keys}


def finish(summary="Done.", **more):
    return turn(call("finish", summary=summary, **more))


def settings(url, api, model=None, provider=None, **builtin):
    """The keys of config.yaml that make the scripted model the agent's, as `mock/m`."""
    return {
        "providers": {
            "mock": {"api": api, "base_url": f"{url}/v1", "key_env": "MOCK_KEY", **(provider or {})}
        },
        "models": {"mock/m": model or {}},
        "builtin": {"model": "mock/m", **builtin},
    }


def install(site, server, api="chat", **more):
    """Makes the built-in agent a daemon's default, with the key for it alone."""
    server.key = KEY
    site.configure(**settings(server.url, api, **more), agents={"builtin": {"env": {"MOCK_KEY": KEY}}})


@dataclass
class Run:
    ending: Ending
    conversation: object
    transcript: Path
    asked: list

    def lines(self, kind):
        return [it for it in map(json.loads, self.transcript.read_text().splitlines()) if it["type"] == kind]

    @property
    def results(self):
        """What each tool call gave, with `!` before an error."""
        found = (it for it in self.lines("entry") if it["kind"] == "result")
        return ["!" * it["is_error"] + it["text"] for it in found]

    def events(self, prefix):
        return [(it["name"], it["fields"]) for it in self.lines("event") if it["name"].startswith(prefix)]

    def names(self, prefix):
        return [name for name, _ in self.events(prefix)]

    def shown(self, kind):
        lines = self.transcript.read_bytes().splitlines()
        return [it for line in lines for it in records.activities(line, "builtin") if it["type"] == kind]


class Agent:
    def __init__(self, directory, repository, model, env):
        self.repository, self.model = repository, model
        self.env = env | {"MOCK_KEY": KEY, "TMPDIR": str(directory)}
        self._transcripts = (directory / f"{number}.jsonl" for number in itertools.count())
        model.key = KEY

    def run(
        self, *script, api="chat", config=None, check=None, answers=(), on_line=None, step=None, **request
    ):
        """`on_line` is given each line with the link, and `answers` go to its questions in turn."""
        self.model.script, transcript = list(script) or self.model.script, next(self._transcripts)
        surroundings = Step(
            config=shapes.require(Config, settings(self.model.url, api, **config or {})),
            transcript=transcript,
            check=check and Invocation("sh", ("/bin/sh", "-c", check)),
            **step or {},
        )
        request = {
            "prompt": "Do the task",
            **request,
            "mode": PermissionMode(request.get("mode", "full-auto")),
        }
        link = _Link(self.repository.path, self.env, list(answers))
        link.conversation = conversation = BY_PROTOCOL["builtin"].conversation(
            Request(worktree=self.repository.path, step=surroundings, **request), link
        )
        try:
            conversation.begin()
            with transcript.open("wb", buffering=0) as stored:
                for line in link.lines():
                    stored.write(line)
                    if on_line:
                        on_line(json.loads(line), link)
                    conversation.hear(Message.parse(line))
        finally:
            code = link.end()
        return Run(conversation.ending(Exit(code)), conversation, transcript, link.asked)

    def results(self, *calls, **keys):
        """The results of one turn's calls."""
        run = self.run(turn(*calls), finish(), **keys)
        assert run.ending == Ending(result="Done.")
        return run.results[:-1]

    def sent(self, number=-1):
        return json.loads(self.model.turns[number])


class _Link:
    """The daemon's part. The process is forked from one that has imported it, to save each run the import."""

    def __init__(self, worktree, env, answers):
        self.asked, self._answers = [], answers
        (theirs, self._input), (self._output, printed) = (
            multiprocessing.Pipe(duplex=False) for _ in range(2)
        )
        self.process = CONTEXT.Process(target=_serve, args=(worktree, env, theirs, printed))
        self.process.start()
        theirs.close()
        printed.close()

    def lines(self):
        unfinished = b""
        while select.select([self._output], [], [], PATIENCE)[0]:
            if not (data := os.read(self._output.fileno(), 1 << 20)):
                return
            *whole, unfinished = (unfinished + data).split(b"\n")
            yield from (line + b"\n" for line in whole)
        raise AssertionError("the agent has gone quiet")

    def send(self, data):
        try:
            while data and not self._input.closed:
                data = data[os.write(self._input.fileno(), data) :]
        except BrokenPipeError:
            pass  # The test has killed it.

    def close_input(self):
        self._input.close()

    def kill(self):
        os.kill(self.process.pid, signal.SIGKILL)

    def ask(self, asked, reply):
        self.asked.append(asked)
        reply(self._answers.pop(0) if self._answers else None)

    def end(self):
        self._input.close()
        self._output.close()
        self.process.join(PATIENCE)
        return self.process.exitcode


def _serve(worktree, env, given, printed):
    from vincent.builtin.main import main

    os.chdir(worktree)
    os.environ.clear()
    os.environ.update(env)
    for pipe, descriptor in ((given, 0), (printed, 1)):
        os.dup2(pipe.fileno(), descriptor)
        pipe.close()
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.exit(main())
