"""JSON-RPC on stdio: one message a line, and a thread for each tool call."""

import json
import sys
from threading import Event, Lock, Thread
from typing import Any

import vincent
from vincent.cli.console import Console
from vincent.cli.mcp.tools import Call, Tool, offered
from vincent.client.api import Client
from vincent.model.errors import VincentError

_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS, _INTERNAL = (
    -32700,
    -32600,
    -32601,
    -32602,
    -32603,
)
_MOST_CALLS = 64


def serve(client: Client, _console: Console, _values: dict[str, Any]) -> int:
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
        self._writing = Lock()
        self._calls: dict[str | int, tuple[Thread, Event]] = {}

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self._fail(None, _PARSE_ERROR, "the line is not JSON")
            return
        match message:
            case {"jsonrpc": "2.0", "method": str(method), "id": key} if type(key) in (str, int):
                self._answer(key, method, message.get("params"))
            case {"jsonrpc": "2.0", "method": str(method)} if "id" not in message:
                self._notice(method, message.get("params"))
            case _:
                self._fail(None, _INVALID_REQUEST, "expected one JSON-RPC 2.0 request or notification")

    def close(self) -> None:
        """Ends the waits, and lets the other calls answer."""
        for thread, over in list(self._calls.values()):
            over.set()
            thread.join()

    def _notice(self, method: str, params: object) -> None:
        match method, params:
            case "notifications/cancelled", {"requestId": str() | int() as key}:
                if call := self._calls.pop(key, None):
                    call[1].set()

    def _answer(self, key: str | int, method: str, params: Any) -> None:
        match method, params:
            case "initialize", {"protocolVersion": str(wanted)}:
                about = {
                    "protocolVersion": wanted if wanted in _REVISIONS else _REVISIONS[-1],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "vincent", "version": vincent.__version__},
                }
                self._send(key, result=about)
            case "ping", _:
                self._send(key, result={})
            case "tools/list", _:
                self._send(key, result={"tools": [tool.listing() for tool in self._tools.values()]})
            case "tools/call", {"name": str(name)} if name in self._tools:
                self._start(key, self._tools[name], params.get("arguments"))
            case "tools/call", _:
                self._fail(key, _INVALID_PARAMS, "name: must be one of the tools in tools/list")
            case "initialize", _:
                self._fail(key, _INVALID_PARAMS, "protocolVersion: must be text")
            case _:
                self._fail(key, _NO_METHOD, f"there is no method {method[:100]!r}")

    def _start(self, key: str | int, tool: Tool, arguments: object) -> None:
        if key in self._calls:
            self._fail(key, _INVALID_REQUEST, "a call with this id is still running")
            return
        if len(self._calls) >= _MOST_CALLS:
            self._fail(key, _INTERNAL, f"{_MOST_CALLS} calls are running; let one end first")
            return
        over = Event()
        thread = Thread(target=self._perform, args=(key, tool, arguments, over), daemon=True)
        self._calls[key] = thread, over
        thread.start()

    def _perform(self, key: str | int, tool: Tool, arguments: object, over: Event) -> None:
        try:
            text, failed = tool.perform(Call(self._client, over), arguments), False
        except (VincentError, OSError) as error:
            text, failed = str(error)[:4000], True
        except Exception as error:
            text, failed = f"vincent hit a bug: {error!r}"[:4000], True
        # The call stays listed until it has answered, so that `close` waits for the write.
        if key in self._calls:
            text = text.encode(errors="replace").decode()
            self._send(key, result={"content": [{"type": "text", "text": text}], "isError": failed})
            self._calls.pop(key, None)

    def _fail(self, key: str | int | None, code: int, message: str) -> None:
        self._send(key, error={"code": code, "message": message})

    def _send(self, key: str | int | None, **outcome: object) -> None:
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", "id": key, **outcome}), flush=True)
