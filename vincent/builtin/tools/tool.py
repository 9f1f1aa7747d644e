"""What a tool is, and what it is given to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from vincent.builtin.budget import Budget
from vincent.builtin.channel import Channel
from vincent.builtin.commands import Commands
from vincent.builtin.documents import Json, without_limits
from vincent.builtin.history import History, Result
from vincent.builtin.permissions import Permissions
from vincent.builtin.providers.provider import ToolSpec
from vincent.model.assignment import Assignment

_LONGEST_RESULT = 30_000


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
    made_by_check: dict[str, int] = field(
        default_factory=dict
    )  # New files, with the times of their last change.
    result: str | None = None  # The attempt's, once `finish` is accepted.

    @property
    def longest_result(self) -> int:
        """In characters. One result takes up about a sixth of a small model's context at most."""
        return min(_LONGEST_RESULT, self.window * 2 // 3)

    def shortened(self, text: str) -> str:
        """A long text's start and end, with the name of a file that has all of it."""
        if len(text) <= (most := self.longest_result):
            return text
        (file := self.commands.new_file()).write_text(text, "utf-8", "replace")
        gap = f"\n[{len(text) - most} characters are left out. All the output is in {file}]\n"
        return text[: most // 2] + gap + text[-most // 2 :]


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
