"""Calls the model: builds the request, tries again after a passing failure, and records each attempt."""

import hashlib
import os
import random
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from vincent import __version__
from vincent.builtin.budget import Budget
from vincent.builtin.channel import Channel
from vincent.builtin.documents import Json, encoded, for_the_wire
from vincent.builtin.failures import RunError, Stopped
from vincent.builtin.history import Reply, Result, Said, Turn
from vincent.builtin.providers import BY_API, errors
from vincent.builtin.providers.errors import ProviderError
from vincent.builtin.providers.provider import Incoming, Provider, ToolSpec
from vincent.builtin.records import Recorder
from vincent.builtin.transport import Received, Transport
from vincent.model.assignment import Assignment, Route
from vincent.model.reasons import Reason
from vincent.model.records import Usage
from vincent.model.text import one_line
from vincent.model.units import MIB

_MOST_ATTEMPTS = 8
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_LONGEST_STATED_WAIT = 300.0  # For a longer one, the task gives up its slot.
_LARGEST_REPLY = 2 * MIB
_LONGEST_ERROR = 1000


class ContextFullError(Exception):
    """The request does not fit the model. `context` is its limit, if the server said."""

    def __init__(self, message: str, context: int = 0) -> None:
        super().__init__(message)
        self.context = context


@dataclass(frozen=True)
class Answer:
    reply: Reply
    usage: Usage
    is_cut_off: bool


class Prompt:
    """A system prompt and tools, with the messages that follow them. Each message is encoded only once."""

    def __init__(self, provider: Provider, system: str, tools: Sequence[ToolSpec]) -> None:
        self._provider = provider
        self._opening = list(map(for_the_wire, provider.opening(system)))
        self.body = provider.body(system, tools)
        tied = [system, self.body.get("tools")] if provider.ties_reasoning_to_prompt else []
        route = provider.route
        identity = encoded([route.name, route.api, route.base_url, *tied])
        self.binding = hashlib.sha256(identity).hexdigest()[:16]
        self._turns: Sequence[Turn] = ()
        self._settled: list[bytes] = []  # The messages for the first `_count` turns, which end with a reply.
        self._count = 0

    def messages(self, turns: Sequence[Turn]) -> list[bytes]:
        if turns is not self._turns:
            self._turns, self._settled, self._count = turns, list(self._opening), 0
        for index in range(self._count, len(turns)):
            if isinstance(reply := turns[index], Reply):
                own = reply.native if reply.binding == self.binding else self._provider.from_model(reply)
                self._settled += [*self._from_user(turns[self._count : index]), *map(for_the_wire, own)]
                self._count = index + 1
        return self._settled + self._from_user(turns[self._count :])

    def _from_user(self, turns: Sequence[Turn]) -> list[bytes]:
        results = [it for it in turns if isinstance(it, Result)]
        if not self._provider.route.images:  # Another model may have read one.
            results = [replace(it, image=None) for it in results]
        said = [it for it in turns if isinstance(it, Said)]
        return list(map(for_the_wire, self._provider.from_user(results, said)))


class Model:
    def __init__(self, assignment: Assignment, channel: Channel, budget: Budget, recorder: Recorder) -> None:
        self._assignment = assignment
        self._route = route = assignment.route
        self.provider = BY_API[route.api](route, assignment.effort)
        self._headers = {
            "Content-Type": "application/json",
            "User-Agent": f"vincent/{__version__}",
            **self.provider.headers(_key(route)),
        }
        self._transport = Transport(self.provider.url, route.timeout)
        self._channel = channel
        self._budget = budget
        self._recorder = recorder
        self._was_reached = False

    def call(self, prompt: Prompt, turns: Sequence[Turn], role: str) -> Answer:
        """Raises ContextFullError if the turns do not fit, and RunError for what no retry will mend."""
        route, messages = self._route, prompt.messages(turns)
        about = {"role": role, "provider": route.provider, "model": route.model}
        about["model_call_id"] = secrets.token_hex(6)
        self._budget.require_some_left()
        self._channel.event("model.call", **about)
        for number in count(1):
            received = Received()
            try:
                incoming = self._attempt(prompt, messages, about, number, received)
                break
            except ProviderError as error:
                self._wait_to_retry(error, number, received)
                self._budget.require_some_left()
        if incoming.end == "overflow":
            raise ContextFullError("the reply reached the end of the context")
        if incoming.end == "refused":
            raise RunError(f"{route.name} refused to answer ({incoming.stop_reason})")
        reply = Reply(incoming.text, incoming.calls, incoming.native, prompt.binding)
        usage = incoming.usage or Usage()
        # Not every server says that it has cut a reply off.
        is_at_cap = route.max_output is not None and usage.output_tokens >= route.max_output
        return Answer(reply, usage, incoming.end == "cut" or is_at_cap)

    def _attempt(
        self, prompt: Prompt, messages: list[bytes], about: Json, number: int, received: Received
    ) -> Incoming:
        key, url = self.provider.messages_key, self.provider.url
        about = about | {"request_id": f"{about['model_call_id']}-{number}"}
        self._recorder.request(about, url, self._headers, prompt.body, key, messages)
        self._channel.event("provider.request", **about, target=self._route.api)
        parts = [b'%b,"%b":[%b' % (for_the_wire(prompt.body)[:-1], key.encode(), messages[0]), *messages[1:]]
        parts[-1] += b"]}"
        body = b",".join(parts)  # The only copy of a conversation that may have megabytes.
        display = _Display(self._channel, shown=about["role"] == "worker")
        incoming, outcome, problem = Incoming(display.add), "failed", ""
        try:
            with self._transport.post(self._headers, body, received) as events:
                self.provider.read(events, incoming)
            self._require_whole(incoming, number)
            outcome = "completed"
            return incoming
        except ProviderError as error:
            problem = one_line(self._channel.keys.masked(str(error)), _LONGEST_ERROR)
            raise ProviderError(error.kind, problem, error.status, error.context) from error
        except Stopped:
            outcome = "interrupted"
            raise
        finally:
            display.flush()
            self._was_reached = self._was_reached or bool(received.status)
            usage = incoming.usage and vars(self._budget.charge(incoming.usage))
            end = {"stop_reason": incoming.stop_reason, "error": problem}
            self._recorder.response(
                {"request_id": about["request_id"], "outcome": outcome, "usage": usage, **end},
                received.status,
                received.headers.items(),
                received.error_body or incoming.body,
            )
            known = {key: it for key, it in {**(usage or {}), **end}.items() if it not in (None, "")}
            self._channel.event("model.attempt", **about, attempt=number, ok=outcome == "completed", **known)

    def _require_whole(self, incoming: Incoming, number: int) -> None:
        if len(encoded([incoming.body, [it.arguments for it in incoming.calls]])) > _LARGEST_REPLY:
            incoming.body = {}
            raise ProviderError("refused", "the reply is too large")
        if incoming.end is None:
            raise ProviderError("retry", "the stream ended before the reply did")
        if incoming.stop_reason in ("tool_use", "tool_calls") and not incoming.calls:
            self._channel.event(
                "provider.empty_tool_call_retry", attempt=number, stop_reason=incoming.stop_reason
            )
            raise ProviderError("retry", "the reply announced a tool call and had none")

    def _wait_to_retry(self, error: ProviderError, number: int, received: Received) -> None:
        """Waits as long as the server asks, or else longer each time. Raises if there is to be no retry."""
        if error.kind == "overflow":
            raise ContextFullError(str(error), error.context)
        # A server that has answered before may only be restarting.
        passing = error.kind == "retry" or (error.kind == "unreachable" and self._was_reached)
        if error.kind in ("retry", "refused") and received.status != 200:
            passing = {"true": True, "false": False}.get(received.headers.get("x-should-retry", ""), passing)
        if not passing or number >= _MOST_ATTEMPTS:
            self._channel.event("provider.fatal", status_code=error.status or None, error=str(error))
            raise _explained(error, self._assignment, self.provider.url, number)
        if (delay := errors.stated_delay(received.headers)) is None:
            delay = min(_FIRST_WAIT * 2 ** (number - 1), _LONGEST_WAIT) * random.uniform(0.75, 1)
        if delay > _LONGEST_STATED_WAIT:
            raise RunError(f"{self._route.provider}: {error}", Reason.USAGE_LIMIT, time.time() + delay)
        self._channel.event("provider.retry", attempt=number, error=str(error))
        self._channel.notice(f"{self._route.provider} failed ({error}); trying again in {delay:.1f}s")
        time.sleep(delay)


class _Display:
    """Passes on streamed text a paragraph at a time, so that a transcript has no line for each token."""

    def __init__(self, channel: Channel, shown: bool) -> None:
        self._channel = channel
        self._shown = shown
        self._kind = ""
        self._pieces: list[str] = []

    def add(self, kind: str, text: str) -> None:
        if not (text and self._shown):
            return
        if kind != self._kind:
            self.flush()
        self._kind, before = kind, self._pieces[-1][-1] if self._pieces else ""
        self._pieces.append(text)
        if "\n\n" in before + text:
            paragraphs, gap, rest = "".join(self._pieces).rpartition("\n\n")
            self._channel.send(kind, text=paragraphs + gap, partial=True)
            self._pieces = [rest] if rest else []

    def flush(self) -> None:
        if self._pieces:
            self._channel.send(self._kind, text="".join(self._pieces), partial=False)
        self._pieces = []


def _key(route: Route) -> str:
    key = os.environ.get(route.key_env, "").strip()
    if route.key_env and not (key and key.isascii() and key.isprintable()):
        state = "has characters that no key has" if key else "is not set"
        raise RunError(f"{route.key_env} {state}. {route.where_the_key_goes}", Reason.AGENT_UNAUTHENTICATED)
    return key


def _explained(error: ProviderError, assignment: Assignment, url: str, attempts: int) -> RunError:
    """The end of the run, with what to set."""
    route = assignment.route
    provider, address = route.provider, f"providers.{route.provider}.base_url in config.yaml"
    match error.kind:
        case "auth" if route.key_env:
            problem = f"{provider} refused the key in {route.key_env} ({error}). {route.where_the_key_goes}"
        case "auth":
            problem = f"{provider} wants a key ({error}). Name its variable in providers.{provider}.key_env"
        case "no_model":
            problem = (
                f"{url} does not serve the model {route.model!r} ({error}). Check --model or builtin.model"
            )
        case "no_tools":
            problem = f"{route.name} cannot call tools ({error}). Choose a model that can"
        case "no_api":
            problem = (
                f"{url} is not the {route.api} API ({error}). Correct {address}, which usually ends in /v1"
            )
            problem += f". If it has only Chat Completions, set providers.{provider}.api to chat" * (
                route.api != "chat"
            )
        case "unreachable" if "[SSL" in str(error):
            problem = f"no secure connection to {url} ({error}). Check its certificate, or correct {address}"
        case "unreachable":
            problem = f"cannot reach {url} ({error}). Start the server, or correct {address}"
            problem += ". A sandbox with `network: false` reaches no server" * assignment.sandboxed
        case "quota":
            problem = f"the account at {provider} has no credit left ({error}). Add some, or raise its limit"
        case _:
            return RunError(f"{provider} failed{f' {attempts} times' * (attempts > 1)}: {error}")
    return RunError(
        problem, Reason.AGENT_UNAUTHENTICATED if error.kind == "auth" else Reason.AGENT_UNAVAILABLE
    )
