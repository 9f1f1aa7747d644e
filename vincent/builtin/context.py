"""What the loop and the tools share during one attempt."""

import os
from pathlib import Path

from vincent.builtin.budget import Budget
from vincent.builtin.channel import Channel
from vincent.builtin.commands import Commands
from vincent.builtin.history import History
from vincent.builtin.permissions import Permissions
from vincent.builtin.providers import BY_API
from vincent.model.assignment import Assignment
from vincent.model.permissions import PermissionMode

_LONGEST_RESULT, _SHORTEST_RESULT = 30_000, 400  # In characters.


class Context:
    def __init__(self, assignment: Assignment, channel: Channel, scratch: Path) -> None:
        env = {name: value for name, value in os.environ.items() if name not in assignment.key_variables}
        self.assignment = assignment
        self.only_reads = assignment.mode is PermissionMode.READ_ONLY
        self.channel = channel
        self.keys = channel.keys
        self.history = History(channel)
        self.budget = Budget(assignment)
        self.permissions = Permissions(assignment, channel, scratch)
        self.commands = Commands(scratch, env, self.keys)
        self.provider = BY_API[assignment.route.api](assignment.route, assignment.effort)
        self.window = self.provider.window  # The model's context, in tokens. An overflow lowers it.
        self.room = 0  # The most characters for the result of the call at hand.
        self.refusals = 0  # Of `finish`.
        self.result: str | None = None  # The attempt's, once `finish` is accepted.

    def allot_room(self, used: int = 0, calls_left: int = 1) -> None:
        """Gives the next call its share of the characters that one turn's results may take up.

        Those are about a quarter of the context, and one result takes up a sixth at most.
        """
        share = max((self.window - used) // calls_left, _SHORTEST_RESULT)
        self.room = min(share, self.window * 2 // 3, _LONGEST_RESULT)
