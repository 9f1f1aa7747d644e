"""Offers the tools of Model Context Protocol servers that run on stdio."""

import base64
import hashlib
import queue
import re
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import count

from vincent import __version__
from vincent.builtin.context import Context
from vincent.builtin.documents import Json, encoded, parsed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools import read
from vincent.builtin.tools.tool import Tool
from vincent.model.assignment import Program
from vincent.model.message import Message
from vincent.model.text import last_bytes
from vincent.model.units import MIB, Duration

_CLIENT = {"name": "vincent", "version": __version__}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": _CLIENT}
_LONGEST_LINE = 16 * MIB
_LONGEST_NAME = 64
_LONGEST_TEXT = 2000  # Of its instructions, or of an error.
_MOST_PAGES = 50
_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}


def start_servers(context: Context, stack: ExitStack) -> tuple[list[Tool], list[str]]:
    """Gives their tools, and what the model is told of them. A reader gets none, since tools could write."""
    offered, notes = list[Tool](), list[str]()
    for name, program in () if context.only_reads else context.assignment.mcp_servers.items():
        try:
            found, note = stack.enter_context(closing(_Server(name, program, context))).open()
        except (OSError, ToolError) as error:
            context.channel.notice(f"{error}\nThe agent goes on without it.")
            found, note = [], "It did not start, so you do not have its tools."
        offered += found
        notes += [f"# The MCP server {name}\n{note}"] if note else []
    return offered, notes


class _Server:
    """One running server. Raises ToolError if it cannot start."""

    def __init__(self, name: str, program: Program, context: Context) -> None:
        self._name = name
        self._timeout = program.timeout
        self._keys = context.keys
        self._ids = count(1)
        self._heard: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._unsent: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._log = context.commands.new_file()
        env, pipe = {**context.commands.env, **program.env}, subprocess.PIPE
        try:
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(program.argv, env=env, stdin=pipe, stdout=pipe, stderr=log)
        except OSError as error:
            raise ToolError(f"The MCP server {name} cannot start: {error}") from error
        for pump in (self._read, self._write):  # A server that does neither cannot then outlast the timeout.
            threading.Thread(target=pump, daemon=True).start()

    def open(self) -> tuple[list[Tool], str]:
        """Gives its tools and its instructions. Raises ToolError if the server does not take part."""
        instructions = self._keys.masked(self._request("initialize", _HELLO)["instructions"].text.strip())
        self._send(method="notifications/initialized")
        pages = [self._request("tools/list", {})]
        while (cursor := pages[-1]["nextCursor"]) and len(pages) < _MOST_PAGES:
            pages.append(self._request("tools/list", {"cursor": cursor.value}))
        tools = [self._tool(it) for page in pages for it in page["tools"].items if it["name"].text]
        return tools, instructions[:_LONGEST_TEXT]

    def close(self) -> None:
        """Ends its input, which tells it to exit. The daemon ends what outlives the agent."""
        self._unsent.put(b"")
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.terminate()

    def _tool(self, listed: Message) -> Tool:
        full = f"mcp__{self._name}__{listed['name'].text}"
        name = re.sub(r"[^A-Za-z0-9_-]", "_", full)
        if name != full or len(name) > _LONGEST_NAME:  # The APIs take no other, and no name twice.
            name = f"{name[: _LONGEST_NAME - 7]}_{hashlib.sha256(full.encode()).hexdigest()[:6]}"
        given = listed["inputSchema"].value if listed["inputSchema"].keys else {}
        schema = {"properties": {}, **given, "type": "object"}
        return Tool(name, listed["description"].text, schema, partial(self._call, name, listed["name"].text))

    def _call(self, name: str, own_name: str, context: Context, given: Json) -> Result:
        if denial := context.permissions.denial_of_tool(name, f"mcp__{self._name}", encoded(given).decode()):
            return denial
        result = self._request("tools/call", {"name": own_name, "arguments": given})
        texts, image = [], None
        for part in result["content"].items:
            text = part["text"].text or part["resource"]["text"].text or part["uri"].text
            if part["type"].text == "image" and context.assignment.route.images and image is None:
                with suppress(ValueError):
                    image = read.image(base64.b64decode(part["data"].text))
                text = "[The image is attached.]" if image else text
            texts.append(text or f"[Content of type {part['type'].text!r} is left out.]")
        if not texts and result["structuredContent"]:
            texts.append(encoded(result["structuredContent"].value).decode())
        text = context.commands.shortened("\n".join(texts), context.room)
        return Result(text, bool(result["isError"]), image=image)

    def _request(self, method: str, params: Json) -> Message:
        self._send(id=(own_id := next(self._ids)), method=method, params=params)
        deadline = time.monotonic() + self._timeout
        while (message := self._next(own_id, deadline))["method"] or message["id"].value != own_id:
            if message["method"] and message["id"].value is not None:
                answer = {"result": {}} if message["method"].text == "ping" else {"error": _NO_SUCH_METHOD}
                self._send(id=message["id"].value, **answer)
        if error := message["error"]:
            said = self._keys.masked(error["message"].text)[:_LONGEST_TEXT]
            raise ToolError(f"The MCP server {self._name} answered: {said}")
        return message["result"]

    def _next(self, awaited: int, deadline: float) -> Message:
        with suppress(queue.Empty):
            if (left := deadline - time.monotonic()) > 0:
                if (message := self._heard.get(timeout=left)) is not None:
                    return message
                self._heard.put(None)  # For the next call.
                said = last_bytes(self._keys.decoded(self._log.read_bytes()).strip(), _LONGEST_TEXT)
                raise ToolError(f"The MCP server {self._name} has exited. {said}".strip())
        self._send(method="notifications/cancelled", params={"requestId": awaited})
        raise ToolError(f"The MCP server {self._name} gave no answer in {Duration(self._timeout)}.")

    def _send(self, **message: object) -> None:
        self._unsent.put(encoded({"jsonrpc": "2.0", **message}) + b"\n")

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            for line in iter(self._unsent.get, b""):
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        assert self._process.stdout
        while line := self._process.stdout.readline(_LONGEST_LINE):
            with suppress(ValueError):  # Some servers print a banner.
                self._heard.put(Message(parsed(line.decode(errors="replace"))))
        self._heard.put(None)
