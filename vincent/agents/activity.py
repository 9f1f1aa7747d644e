"""What an agent does, in the shapes that are the same for every agent."""

from vincent.model.message import Message
from vincent.model.records import Usage
from vincent.model.shapes import present
from vincent.model.text import one_line

Activity = dict[str, object]

_TELLING_KEYS = ("command", "argv", "file_path", "filePath", "path", "pattern", "url", "query", "description")


def output(text: str) -> Activity:
    return {"type": "agent.output", "text": text}


def thinking(text: str) -> Activity:
    return {"type": "agent.thinking", "text": text}


def tool_use(name: str, summary: str, call_id: str) -> Activity:
    tool = {"name": name, **present(summary=_summary(summary), call_id=call_id)}
    return {"type": "agent.tool_use", "tools": [tool]}


def tool_result(summary: str, call_id: str, is_error: bool, name: str = "") -> Activity:
    entry = present(call_id=call_id, name=name, summary=_summary(summary), is_error=is_error)
    return {"type": "agent.tool_result", "results": [entry]}


def usage(used: Usage) -> Activity:
    return {"type": "agent.usage", **present(**vars(used))}


def result(text: str, is_error: bool, used: Usage | None = None) -> list[Activity]:
    """The end of a turn, after its usage if the same line gives that."""
    end = {"type": "agent.result", **present(result_text=text, is_error=is_error, **vars(used or Usage()))}
    return [usage(used), end] if used else [end]


def error(message: str) -> Activity:
    return {"type": "agent.error", "message": message}


def gist(arguments: Message) -> str:
    """The argument that says most about a tool call."""
    telling = (arguments[key] for key in _TELLING_KEYS)
    return next(filter(None, map(_words, (*telling, *arguments.items))), "")


def _words(value: Message) -> str:
    if isinstance(value.value, list):
        return " ".join(word.text for word in value.items).strip()
    return value.text


def _summary(text: str) -> str:
    return one_line(text[:4096], 256)  # Cut first, since a tool's output can be megabytes.
