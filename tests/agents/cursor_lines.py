"""A Cursor run, made up from descriptions of its format. There is no capture of the real CLI."""

_SHELL = {"args": {"command": "make"}}

LINES = [
    {"type": "system", "subtype": "init", "session_id": "c1"},
    {"type": "thinking", "subtype": "delta", "text": "Hm."},
    {"type": "thinking", "subtype": "completed"},
    {"type": "tool_call", "subtype": "started", "call_id": "t", "tool_call": {"shellToolCall": _SHELL}},
    {
        "type": "tool_call",
        "subtype": "completed",
        "call_id": "t",
        "tool_call": {"shellToolCall": _SHELL | {"result": {"failure": {"stderr": "no rule"}}}},
    },
    {"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}},
    {
        "type": "result",
        "is_error": False,
        "result": "Done.",
        "usage": {"inputTokens": 100, "outputTokens": 20, "cacheReadTokens": 1000},
    },
]
