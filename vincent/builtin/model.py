"""Calls the model: tries again after a passing failure, and records and charges each HTTP attempt."""

import os
import random
import secrets
import time
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from itertools import count

from vincent import __version__
from vincent.builtin import transport
from vincent.builtin.context import Context
from vincent.builtin.documents import Json, encoded
from vincent.builtin.failures import RunError, Stopped
from vincent.builtin.history import Turn
from vincent.builtin.providers import errors
from vincent.builtin.providers.errors import ProviderError
from vincent.builtin.providers.provider import Incoming
from vincent.builtin.requests import Requests
from vincent.model.assignment import Route
from vincent.model.keys import MASK
from vincent.model.reasons import Reason
from vincent.model.text import one_line
from vincent.model.units import MIB

_MOST_ATTEMPTS = 8
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_LONGEST_STATED_WAIT = 300.0  # For a longer one, the task gives up its slot.
_LARGEST_REPLY = 2 * MIB
_LONGEST_ERROR = 1000
_SECRET_HEADERS = ("authorization", "key", "cookie", "secret")


class Model:
    def __init__(self, context: Context) -> None:
        self._context, self._channel, self._provider = context, context.channel, context.provider
        self._route = route = context.assignment.route
        self._headers = {"Content-Type": "application/json", "User-Agent": f"vincent/{__version__}"}
        self._headers |= self._provider.headers(_key(route))
        self._was_reached = False
        if route.provider == "ollama" and route.context is None:
            self._channel.notice(
                "Ollama drops what does not fit its context, without an error. Raise OLLAMA_CONTEXT_LENGTH, "
                f"and give that number as the context of {route.name} under `models` in config.yaml"
            )

    def call(self, requests: Requests, turns: list[Turn], role: str) -> Incoming:
        """Raises ProviderError if the turns do not fit, and RunError for all else that no retry mends."""
        route, call_id = self._route, secrets.token_hex(6)
        about = {"role": role, "provider": route.provider, "model": route.model, "model_call_id": call_id}
        self._context.budget.require_some_left()
        self._channel.event("model.call", **about)
        body, record = requests.body(turns)
        for number in count(1):
            reply = Incoming(self._channel.stream if role == "worker" else lambda *_: None)
            try:
                self._attempt(body, record, about | {"request_id": f"{call_id}-{number}"}, number, reply)
                break
            except ProviderError as error:
                if error.kind == "overflow":
                    raise
                self._wait_to_retry(error, number, reply)
                self._context.budget.require_some_left()
        if reply.end == "overflow":
            raise ProviderError("overflow", "the reply reached the end of the context")
        if reply.end == "refused":
            raise RunError(f"{route.name} refused to answer ({reply.stop_reason})")
        if route.max_output and reply.usage and reply.usage.output_tokens >= route.max_output:
            reply.end = "cut"  # Not every server says so.
        return reply

    def _attempt(self, body: list[bytes], record: Json, about: Json, number: int, reply: Incoming) -> None:
        channel, url = self._channel, self._provider.url
        sent = {"url": url, "headers": _masked(self._headers.items()), "body": record}
        channel.send("request", **about, ts=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}", request=sent)
        channel.event("provider.request", **about, target=self._route.api)
        outcome, problem = "failed", ""
        try:
            with closing(transport.post(url, self._headers, body, self._route.timeout, reply)) as events:
                self._provider.read(events, reply)
            self._require_whole(reply, number)
            outcome = "completed"
        except ProviderError as error:
            problem = one_line(channel.keys.masked(str(error)), _LONGEST_ERROR)
            raise ProviderError(error.kind, problem, error.status, error.context) from error
        except Stopped:
            outcome = "interrupted"
            raise
        finally:
            channel.end_stream()
            self._was_reached |= bool(reply.status)
            usage = reply.usage and vars(self._context.budget.charge(reply.usage))
            end = {"stop_reason": reply.stop_reason, "error": problem}
            got = {"status": reply.status, "headers": _masked(reply.headers.items()), "body": reply.body}
            result = {"request_id": about["request_id"], "outcome": outcome, "usage": usage}
            channel.send("response", **result, **end, response=got)
            known = {key: it for key, it in {**(usage or {}), **end}.items() if it not in (None, "")}
            channel.event("model.attempt", **about, attempt=number, ok=outcome == "completed", **known)

    def _require_whole(self, reply: Incoming, number: int) -> None:
        if len(encoded([reply.body, [it.arguments for it in reply.calls]])) > _LARGEST_REPLY:
            reply.body = {}
            raise ProviderError("refused", "the reply is too large")
        if reply.end is None:
            raise ProviderError("retry", "the stream ended before the reply did")
        if (stop := reply.stop_reason) in ("tool_use", "tool_calls") and not reply.calls:
            self._channel.event("provider.empty_tool_call_retry", attempt=number, stop_reason=stop)
            raise ProviderError("retry", "the reply announced a tool call and had none")

    def _wait_to_retry(self, error: ProviderError, number: int, reply: Incoming) -> None:
        """Waits as long as the server asks, or else longer each time. Raises if there is to be no retry."""
        name = self._route.provider
        # A server that has answered before may only be restarting.
        passing = error.kind == "retry" or (error.kind == "unreachable" and self._was_reached)
        if error.kind in ("retry", "refused") and reply.status != 200:
            passing = {"true": True, "false": False}.get(reply.headers.get("x-should-retry", ""), passing)
        if not passing or number >= _MOST_ATTEMPTS:
            self._channel.event("provider.fatal", status_code=error.status or None, error=str(error))
            raise errors.explained(error, self._context.assignment, self._provider.url, number)
        if (delay := errors.stated_delay(reply.headers)) is None:
            delay = min(_FIRST_WAIT * 2 ** (number - 1), _LONGEST_WAIT) * random.uniform(0.75, 1)
        if delay > _LONGEST_STATED_WAIT:
            raise RunError(f"{name}: {error}", Reason.USAGE_LIMIT, resets_at=time.time() + delay)
        self._channel.event("provider.retry", attempt=number, error=str(error))
        self._channel.notice(f"{name} failed ({error}); trying again in {delay:.1f}s")
        time.sleep(delay)


def _key(route: Route) -> str:
    key = os.environ.get(route.key_env, "").strip()
    if route.key_env and not (key and key.isascii() and key.isprintable()):
        state = "has characters that no key has" if key else "is not set"
        raise RunError(f"{route.key_env} {state}. {route.where_the_key_goes}", Reason.AGENT_UNAUTHENTICATED)
    return key


def _masked(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {
        name: MASK if any(it in name.lower() for it in _SECRET_HEADERS) else str(value)
        for name, value in headers
    }
