"""An MCP server with a banner, two pages of tools, and a ping of its own before each answer."""

import json
import os
import sys

PAGES = {None: (["echo", "fail"], "next"), "next": (["exit", "odd.name"], None)}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "instructions": "Echo first.",
        }
    if method == "tools/list":
        names, cursor = PAGES[params.get("cursor")]
        return {
            "tools": [{"name": it, "inputSchema": {"type": "object"}} for it in names],
            "nextCursor": cursor,
        }
    if params["name"] == "exit":
        sys.exit()
    if params["name"] == "fail":
        return {"content": [{"type": "text", "text": "It went wrong"}], "isError": True}
    seen = " ".join(f"{name}={os.environ.get(name)}" for name in ("OWN", "MOCK_KEY"))
    return {
        "content": [{"type": "text", "text": f"{json.dumps(params['arguments'])} {seen}"}, {"type": "audio"}]
    }


print("Starting up", flush=True)
for request in map(json.loads, sys.stdin):
    if "id" in request:
        send(id=request["id"], method="ping")
        assert json.loads(sys.stdin.readline())["result"] == {}
        send(id=request["id"], result=answer(request["method"], request["params"]))
