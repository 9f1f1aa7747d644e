"""The form of any command in the table: a field for each of its arguments."""

import re
from collections.abc import Callable, Sequence

from vincent.client.table import Argument, Values
from vincent.client.views.lines import Line
from vincent.model.errors import InvalidError
from vincent.tui.forms.choices import CLOSED, Choices
from vincent.tui.forms.fields import Entry, Picker, Switch, Text
from vincent.tui.forms.form import Form, Send
from vincent.tui.services import Services

_LONG = ("TEXT", "PROMPT", "CMD")


class CommandForm(Form):
    def __init__(
        self,
        services: Services,
        title: str,
        arguments: Sequence[Argument],
        initial: Values,
        send: Send,
        preview: Callable[[int], list[Line]] = lambda _: [],
    ) -> None:
        super().__init__(services.overlays, title, send)
        self._arguments, self._initial, self._preview = arguments, initial, preview
        self.choices = Choices(services, self.chosen)
        self.entries = {argument.key: self.entry_for(argument) for argument in arguments}
        for key, entry in self.entries.items():
            entry.value = str(initial.get(key) or "")
        self.fields = list(self.entries.values())

    def refresh(self) -> None:
        if self.chosen("checkpoint"):  # Undo takes one in place of the attempt that the form starts with.
            self.entries["run_id"].value = ""

    def preview(self, cells: int) -> list[Line]:
        return self._preview(cells)

    def chosen(self, key: str) -> str:
        return self.entries[key].value if key in self.entries else str(self._initial.get(key) or "")

    def entry_for(self, argument: Argument) -> Entry:
        label, about = _label(argument), argument.help
        if argument.switch:
            return Switch(label, about)
        if choices := self.choices.for_key(argument.key):
            # What follows a semicolon says how to list the choices, and here they are.
            about = about.partition("; `")[0]
            return Picker(label, about, argument.required, choices, free=argument.key not in CLOSED)
        about = about.replace("repeat for more", "one on each line")
        multiline = argument.many or argument.shown in _LONG
        return Text(label, about, argument.required, multiline=multiline, prose=argument.key == "description")

    def values(self) -> Values:
        return {argument.key: self._value(argument) for argument in self._arguments}

    def require(self, entry: Entry) -> None:
        if entry.required and not entry.value.strip():
            self.focus = entry
            raise InvalidError(f"{entry.label}: must be filled in")

    def _value(self, argument: Argument) -> object:
        entry = self.entries[argument.key]
        self.require(entry)
        if argument.switch:
            return bool(entry.value)
        if not entry.value.strip():
            return "" if self._initial.get(argument.key) else None  # An empty value clears a setting.
        try:
            if argument.many:
                return [argument.convert(line) for line in entry.value.split("\n") if line.strip()]
            return argument.convert(entry.value if argument.shown in _LONG else entry.value.strip())
        except ValueError as error:
            self.focus = entry
            raise InvalidError(f"{entry.label}: {error}") from None


def _label(argument: Argument) -> str:
    """The argument's name on the command line, as words."""
    return re.sub(r"(?i)\bpr\b", "PR", argument.name.lstrip("-").replace("-", " ").capitalize())
