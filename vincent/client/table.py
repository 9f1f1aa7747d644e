"""How a command is declared. The CLI makes its parsers from these, and the TUI its keys and its palette."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from vincent.client.api import Client
    from vincent.client.views.lines import Line

    Answer = TypeVar("Answer")

Values = dict[str, "Any"]  # Parsed arguments by their keys. Each `convert` decides its value's type.


class Argument:
    """One argument of a command, declared as its help shows it.

    `--plan` is a switch, `-m, --message TEXT` an option with a value, `ID` a positional and `[TEXT]` one
    that may be left out. A value that ends in `...` can be given several times.

    `key` is what the call finds it under.
    An `alias` is an older name of an option, which works and is not shown.
    A `guard` says what the user saw, so the TUI fills it in and never asks for it.
    """

    def __init__(
        self,
        usage: str,
        help: str,
        *,
        key: str = "",
        convert: Callable[[str], object] = str,
        required: bool = False,
        alias: str = "",
        guard: bool = False,
    ) -> None:
        self.usage = usage
        self.short, _, long = usage.strip("[.]").rpartition(", ")
        self.name, _, value = long.partition(" ")
        self.shown = value or self.name
        self.is_option = usage.startswith("-")
        self.switch = self.is_option and not value
        self.many = "..." in usage
        self.required = required or not usage.startswith(("-", "["))
        self.help = help
        self.key = key or _key(self.name)
        self.convert = convert
        self.alias = alias
        self.guard = guard


class Verb:
    """Anything that can be typed after `vincent`."""

    def __init__(self, path: str, help: str, arguments: Sequence[Argument]) -> None:
        self.path = path
        self.help = help
        self.arguments = arguments


class Command(Verb):
    """One exchange with the daemon, and the lines that show its answer at a given width.

    `action` names the task action that it performs, `key` is its key in the TUI, and `confirm` is what the
    TUI asks first. A command whose first argument is `IDS` is called once for each task, with `id`.
    """

    def __init__(
        self,
        path: str,
        help: str,
        arguments: Sequence[Argument],
        call: Callable[[Client, Values], Answer],
        view: Callable[[Answer, int], list[Line]],
        *,
        action: str = "",
        key: str = "",
        confirm: str = "",
    ) -> None:
        super().__init__(path, help, arguments)
        self.call: Callable[[Client, Values], Any] = call
        self.view: Callable[[Any, int], list[Line]] = view
        self.action = action
        self.key = key
        self.confirm = confirm


def task_report(
    name: str, help: str, view: Callable[[Any, int], list[Line]], route: str = "", key: str = ""
) -> Command:
    """The command that shows one of the daemon's reports on a task. Its route is its name, unless given."""

    def call(client: Client, values: Values) -> Any:
        return client.get(f"/tasks/{values['id']}/{route or name}")

    return Command(f"task {name}", help, (ID,), call, view, key=key)


def whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"must be a whole number, not {text!r}") from None


def number(text: str) -> float:
    if not re.fullmatch(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?", text.strip()):
        raise ValueError(f"must be a number, not {text!r}")
    return float(text)


def task_id(text: str) -> int:
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 18):
        raise ValueError(f"must be a task's number, not {text!r}")
    return int(digits)


def dollars(text: str) -> float:
    if not re.fullmatch(r"\$?(?:[0-9]{1,12}\.?[0-9]*|\.[0-9]+)", text.strip()):
        raise ValueError(f"must be an amount of dollars, not {text!r}")
    return float(text.strip().removeprefix("$"))


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"must be NAME=VALUE, not {text!r}")
    return name.strip(), value


def tries(text: str) -> int | list[str]:
    """A number, or agents with commas between."""
    agents = [it.strip() for it in text.split(",")]
    if (int(text) if text.isdecimal() else len(agents)) < 2 or "" in agents:
        raise ValueError("must be a number from 2 up, or two or more agents with commas between")
    return int(text) if text.isdecimal() else agents


def given(values: Values, *keys: str) -> Values:
    """Those of `keys` that the user set."""
    return {key: value for key in keys if (value := values.get(key)) is not None and value is not False}


def clearable(*arguments: Argument) -> list[Argument]:
    """The arguments for a `set` command, where an empty value stands for no value, of whatever type."""

    def cleared(it: Argument) -> Argument:
        return Argument(it.usage, it.help, key=it.key, convert=lambda text: text and it.convert(text))

    return [it if it.convert is str else cleared(it) for it in arguments]


def refuse_both(values: Values, one: str, other: str) -> None:
    """Refuses two arguments, named as they are typed, that exclude each other."""
    if values.get(_key(one)) and values.get(_key(other)):
        raise InvalidError(f"give {one} or {other}, not both")


def _key(name: str) -> str:
    return name.lstrip("-").lower().replace("-", "_")


ID = Argument("ID", "the task", convert=task_id)
IDS = Argument("ID...", "one or more tasks", key="ids", convert=task_id)
PROJECT = Argument("--project PROJECT", "an id or a name; by default the repository around you")
ONLY_PROJECT = Argument("--project PROJECT", "only those of this project, by id or name")
AGENT_CHOICE = (
    Argument("--agent AGENT", "the agent; `vincent agents` lists them"),
    Argument("--model MODEL", "the agent's model"),
    Argument("--effort EFFORT", "the agent's reasoning effort"),
)
FIELD = Argument("--field K=V...", "a value for the workflow; repeat for more", key="fields", convert=pair)
ATTACH = Argument("--attach FILE...", "a file for the agent to read, of up to 20 MB; repeat for more")
