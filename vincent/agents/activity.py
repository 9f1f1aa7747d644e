"""What an agent does, in the shapes that are the same for every agent."""

from vincent.agents.message import Message
from vincent.model.records import Usage
from vincent.model.text import one_line

Activity = dict[str, object]

_SUMMARY_BYTES = 256
_TELLING_KEYS = ("command", "argv", "file_path", "filePath", "path", "pattern", "url", "query", "description")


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


def result(text: str, is_error: bool, used: Usage | None = None) -> list[Activity]:
    """The end of a turn, after its usage if the same line gives that."""
    end = {"type": "agent.result", **_present(result_text=text, is_error=is_error, **vars(used or Usage()))}
    return [usage(used), end] if used else [end]


def error(message: str) -> Activity:
    return {"type": "agent.error", "message": message}


def gist(arguments: Message) -> str:
    """The argument that says most about a tool call."""
    telling = (arguments[key] for key in _TELLING_KEYS)
    return next(filter(None, map(_words, (*telling, *arguments.items))), "")


def _words(value: Message) -> str:
    return (
        " ".join(word.text for word in value.items).strip() if isinstance(value.value, list) else value.text
    )


def _present(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value}
