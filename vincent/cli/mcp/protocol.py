"""JSON-RPC on stdio: one message or batch a line, and a thread for each tool call."""

import json
import sys
from threading import Event, Thread
from typing import Any

import vincent
from vincent.cli.console import Console
from vincent.cli.mcp.replies import Batch, Reply, Sink, write
from vincent.cli.mcp.tools import Call, Tool, offered
from vincent.client.api import Client
from vincent.client.table import Values
from vincent.model.errors import VincentError

_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_WITH_BATCHES = "2025-03-26"  # The next revision took them out again.
_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_NO_METHOD = -32601
_INVALID_PARAMS = -32602
_INTERNAL = -32603
_MOST_CALLS = 64


def serve(client: Client, _console: Console, _values: Values) -> int:
    session = _Session(client)
    for line in sys.stdin.buffer:
        if line.strip():
            session.receive(line)
    session.close()
    return 0


class _Session:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._tools = offered()
        self._revision = ""
        self._calls: dict[str | int, tuple[Thread, Event, Reply]] = {}

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            Reply(None, write).fail(_PARSE_ERROR, "the line is not JSON")
            return
        if isinstance(message, list) and message and self._revision == _WITH_BATCHES:
            batch = Batch(len(message))
            for member in message:
                self._take(member, batch.add)
        else:
            self._take(message, write)

    def close(self) -> None:
        """Ends the waits, and lets the other calls answer."""
        for thread, over, reply in self._calls.values():
            over.set()
            if not reply.is_settled():
                thread.join()

    def _take(self, message: Any, sink: Sink) -> None:
        match message:
            case {"method": "initialize", "id": str() | int() as key} if sink is not write:
                Reply(key, sink).fail(_INVALID_REQUEST, "initialize cannot be part of a batch")
            case {"jsonrpc": "2.0", "method": str(method), "id": key} if type(key) in (str, int):
                self._answer(key, Reply(key, sink), method, message.get("params"))
            case {"jsonrpc": "2.0", "method": str(method)} if "id" not in message:
                self._notice(method, message.get("params"))
                sink(None)
            case _:
                Reply(None, sink).fail(_INVALID_REQUEST, "expected one JSON-RPC 2.0 request or notification")

    def _notice(self, method: str, params: object) -> None:
        match method, params:
            case "notifications/cancelled", {"requestId": str() | int() as key} if key in self._calls:
                _, over, reply = self._calls[key]
                reply.withdraw()
                over.set()

    def _answer(self, key: str | int, reply: Reply, method: str, params: Any) -> None:
        match method, params:
            case "initialize", {"protocolVersion": str(wanted)}:
                self._revision = wanted if wanted in _REVISIONS else _REVISIONS[-1]
                about = {"name": "vincent", "version": vincent.__version__}
                reply.give(protocolVersion=self._revision, capabilities={"tools": {}}, serverInfo=about)
            case "ping", _:
                reply.give()
            case "tools/list", _:
                reply.give(tools=[tool.listing() for tool in self._tools.values()])
            case "tools/call", {"name": str(name)} if name in self._tools:
                self._start(key, reply, self._tools[name], params)
            case "tools/call", _:
                reply.fail(_INVALID_PARAMS, "name: must be one of the tools in tools/list")
            case "initialize", _:
                reply.fail(_INVALID_PARAMS, "protocolVersion: must be text")
            case _:
                reply.fail(_NO_METHOD, f"there is no method {method[:100]!r}")

    def _start(self, key: str | int, reply: Reply, tool: Tool, params: dict[str, object]) -> None:
        self._calls = {other: call for other, call in self._calls.items() if not call[2].is_settled()}
        if key in self._calls:
            reply.fail(_INVALID_REQUEST, "a call with this id is still running")
            return
        if len(self._calls) >= _MOST_CALLS:
            reply.fail(_INTERNAL, f"{_MOST_CALLS} calls are running; let one end first")
            return
        match params:
            case {"_meta": {"progressToken": str() | int() as token}}:
                reply.progress_token = token
        call = Call(self._client, Event(), reply.progress)
        thread = Thread(target=_perform, args=(tool, call, params.get("arguments"), reply), daemon=True)
        self._calls[key] = thread, call.over, reply
        thread.start()


def _perform(tool: Tool, call: Call, arguments: object, reply: Reply) -> None:
    try:
        text, failed = tool.perform(call, arguments), False
    except (VincentError, OSError) as error:
        text, failed = str(error)[:4000], True
    except Exception as error:
        text, failed = f"vincent hit a bug: {error!r}"[:4000], True
    reply.give(content=[{"type": "text", "text": text.encode(errors="replace").decode()}], isError=failed)
