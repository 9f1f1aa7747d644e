"""What an agent does, in the shapes that are the same for every agent."""

from collections.abc import Iterable, Sequence

from vincent.model.message import Message
from vincent.model.records import Usage
from vincent.model.replies.transcripts import Edit
from vincent.model.shapes import present
from vincent.model.text import one_line

Activity = dict[str, object]

_LONGEST_DETAIL = 16_000
_TELLING_KEYS = ("command", "argv", "file_path", "filePath", "path", "pattern", "url", "query", "description")


class Detailed(Activity):
    """An activity with further keys, which only the `detailed` format has."""

    def __init__(self, activity: Activity, **details: object) -> None:
        super().__init__(activity)
        self.details = present(**details)


def output(text: str) -> Activity:
    return {"type": "agent.output", "text": text}


def thinking(text: str) -> Activity:
    return {"type": "agent.thinking", "text": text}


def fragment(activity: Activity) -> Activity:
    """Text that goes on in the next activity of its type."""
    return Detailed(activity, partial=True)


def tool_use(name: str, summary: str, call_id: str, edits: Sequence[Edit] = ()) -> Activity:
    tool = {"name": name, **present(summary=_summary(summary), call_id=call_id)}
    return Detailed({"type": "agent.tool_use", "tools": [tool]}, text=_detail(summary), edits=list(edits))


def tool_result(
    summary: str, call_id: str, is_error: bool, name: str = "", edits: Sequence[Edit] = ()
) -> Activity:
    entry = present(call_id=call_id, name=name, summary=_summary(summary), is_error=is_error)
    return Detailed(
        {"type": "agent.tool_result", "results": [entry]}, text=_detail(summary), edits=list(edits)
    )


def edit(path: Message, old: Message, new: Message) -> list[Edit]:
    """One replacement in a file, if a tool's arguments hold one."""
    if not (path.text and (old.text or new.text)):
        return []
    return [{"path": path.text, "old": _detail(old.text), "new": _detail(new.text)}]


def _detail(text: str) -> str:
    half = _LONGEST_DETAIL // 2
    return text if len(text) <= _LONGEST_DETAIL else f"{text[:half]}\n…\n{text[-half:]}"


def usage(used: Usage) -> Activity:
    return {"type": "agent.usage", **present(**vars(used))}


def result(text: str, is_error: bool, used: Usage | None = None) -> list[Activity]:
    """The end of a turn, after its usage if the same line gives that."""
    end = {"type": "agent.result", **present(result_text=text, is_error=is_error, **vars(used or Usage()))}
    return [usage(used), end] if used else [end]


def plan(items: Iterable[tuple[str, str]]) -> Activity:
    """The agent's whole task list, from each item's title and status."""
    return {"type": "agent.plan", "items": [{"title": title, "status": status} for title, status in items]}


def notice(text: str) -> Activity:
    """What the agent's program says, as opposed to its model."""
    return {"type": "agent.notice", "text": _detail(text)}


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
