"""What an agent does, in the shapes that are the same for every agent."""

from vincent.agents.message import Message
from vincent.model.records import Usage
from vincent.model.text import one_line

Activity = dict[str, object]

_SUMMARY_BYTES = 256
_TELLING_KEYS = ("command", "file_path", "filePath", "path", "pattern", "url", "query", "description")


def output(text: str) -> Activity:
    return {"type": "agent.output", "text": text}


def thinking(text: str) -> Activity:
    return {"type": "agent.thinking", "text": text}


def tool_use(name: str, summary: str, call_id: str) -> Activity:
    tool = {"name": name, **_present(summary=one_line(summary[:4096], _SUMMARY_BYTES), call_id=call_id)}
    return {"type": "agent.tool_use", "tools": [tool]}


def tool_result(summary: str, call_id: str, is_error: bool, name: str = "") -> Activity:
    summary = one_line(summary[:4096], _SUMMARY_BYTES)
    entry = _present(call_id=call_id, name=name, summary=summary, is_error=is_error)
    return {"type": "agent.tool_result", "results": [entry]}


def usage(used: Usage) -> Activity:
    return {"type": "agent.usage", **_present(**vars(used))}


def result(text: str, is_error: bool, used: Usage) -> Activity:
    return {"type": "agent.result", **_present(result_text=text, is_error=is_error, **vars(used))}


def error(message: str) -> Activity:
    return {"type": "agent.error", "message": message}


def gist(arguments: Message) -> str:
    """The argument that says most about a tool call."""
    telling = (arguments[key] for key in _TELLING_KEYS)
    return next((value.text for value in (*telling, *arguments.items) if value.text), "")


def _present(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value}
