"""Builds the body of each request, and its record. Each message is encoded and recorded only once.

A message is recorded as an object that names the one before it, and a request names only its last. So the
records grow with the conversation, and not with its square.
"""

import json
from dataclasses import replace
from hashlib import blake2b, sha256
from io import BytesIO

from vincent.builtin.context import Context
from vincent.builtin.documents import Json, encoded, for_the_wire
from vincent.builtin.history import Reply, Result, Said, Turn, tokens_in


class Requests:
    """The requests that have one system prompt and one set of tools."""

    def __init__(self, context: Context, system: str, tools: list[Json]) -> None:
        self._context = context
        self._provider = provider = context.provider
        self._system = system = context.channel.fit_to_send(system)
        body, route = provider.body(system, tools), provider.route
        self._head = b'%b,"%b":[' % (for_the_wire(body)[:-1], provider.messages_key.encode())
        apart = body.keys() & {"system", "instructions", "tools"}
        self._record = body | {it: {"$ref": self._store(for_the_wire(body[it]), "")} for it in sorted(apart)}
        self.fixed_tokens = tokens_in(system + encoded(body.get("tools")).decode())
        # A reply goes back as it came only in a request with the binding under which it was written.
        tied = [system, body.get("tools")] if provider.ties_reasoning_to_prompt else []
        self.binding = sha256(encoded([route.name, route.api, route.base_url, *tied])).hexdigest()[:16]
        self._turns: list[Turn] | None = None
        self._settled = BytesIO()  # The messages for the first `_count` turns, which end with a reply.
        self._count, self._last = 0, ""

    def body(self, turns: list[Turn]) -> tuple[list[bytes], Json]:
        """The body in pieces, so that a conversation of megabytes is not copied, and the body's record."""
        if turns is not self._turns:
            self._turns, self._settled, self._count = turns, BytesIO(), 0
            self._last = self._append(self._settled, self._provider.opening(self._system), "")
        for index in range(self._count, len(turns)):
            if isinstance(reply := turns[index], Reply):
                own = reply.native if reply.binding == self.binding else self._provider.from_model(reply)
                messages = self._from_user(turns[self._count : index]) + own
                self._last, self._count = self._append(self._settled, messages, self._last), index + 1
        last = self._append(rest := BytesIO(), self._from_user(turns[self._count :]), self._last)
        record = self._record | {self._provider.messages_key: {"$list": last}}
        return [self._head, self._settled.getvalue(), rest.getvalue() + b"]}"], record

    def _from_user(self, turns: list[Turn]) -> list[Json]:
        results = [it for it in turns if isinstance(it, Result)]
        if not self._provider.route.images:  # Another model may have read one.
            results = [replace(it, image=None) for it in results]
        return self._provider.from_user(results, "\n\n".join(it.text for it in turns if isinstance(it, Said)))

    def _append(self, text: BytesIO, messages: list[Json], last: str) -> str:
        """Adds messages that follow the one with the id `last`. Gives the id of the new last one."""
        for message in map(for_the_wire, messages):
            text.write(b"," + message if last else message)
            last = self._store(message, last)
        return last

    def _store(self, value: bytes, after: str) -> str:
        name = blake2b(after.encode() + value, digest_size=12).hexdigest()
        if name not in self._context.history.stored_objects:
            self._context.history.stored_objects.add(name)
            self._context.channel.send("object", id=name, after=after, value=json.loads(value))
        return name
