"""What a tool is, and what it is given to work with."""

from collections.abc import Callable
from dataclasses import dataclass

from vincent.builtin.budget import Budget
from vincent.builtin.channel import Channel
from vincent.builtin.commands import Commands, without_middle
from vincent.builtin.documents import Json, without_limits
from vincent.builtin.history import History, Result
from vincent.builtin.permissions import Permissions
from vincent.builtin.providers.provider import ToolSpec
from vincent.model.assignment import Assignment

_LONGEST_RESULT, _SHORTEST_RESULT = 30_000, 400  # In characters.


@dataclass
class Context:
    assignment: Assignment
    channel: Channel
    history: History
    budget: Budget
    permissions: Permissions
    commands: Commands
    window: int  # The model's context, in tokens. An overflow lowers it.
    edits: int = 0
    refusals: int = 0  # Of `finish`.
    longest_result: int = 0  # For the call at hand.
    result: str | None = None  # The attempt's, once `finish` is accepted.

    def allot_room(self, used: int = 0, calls_left: int = 1) -> None:
        """Gives the next call its share of the characters that one turn's results may take up.

        Those are about a quarter of the context, and one result takes up a sixth at most.
        """
        share = max((self.window - used) // calls_left, _SHORTEST_RESULT)
        self.longest_result = min(share, self.window * 2 // 3, _LONGEST_RESULT)

    def shortened(self, text: str) -> str:
        """A long text's start and end, with the name of a file that has all of it."""
        text, file = self.channel.keys.masked(text), self.commands.new_file()
        if len(text) > self.longest_result:
            file.write_text(text, "utf-8", "replace")
        return without_middle(text, self.longest_result, file)


@dataclass(frozen=True)
class Tool:
    """`perform` gets input that fits the schema. It raises ToolError for a call that the model must mend."""

    name: str
    description: str
    schema: Json
    perform: Callable[[Context, Json], Result]
    checks_its_own_input: bool = False

    @property
    def spec(self) -> ToolSpec:
        """What the model is shown. It hears of the limits on our own tools' input only if it passes one."""
        schema = self.schema if self.checks_its_own_input else without_limits(self.schema)
        return ToolSpec(self.name, self.description, schema)
