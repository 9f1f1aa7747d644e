"""Counts what the attempt uses against its caps on dollars, tokens and turns."""

from dataclasses import replace

from vincent.builtin.failures import RunError
from vincent.model.assignment import Assignment
from vincent.model.reasons import Reason
from vincent.model.records import Usage

_LOW = 0.15


class Budget:
    def __init__(self, assignment: Assignment) -> None:
        self._caps = assignment
        self._dollars, self._tokens = 0.0, 0
        self._left_before_turn = 1.0
        self._dearest_turn = 0.0  # The largest part of the budget that one turn has taken.
        self.turns = 0

    def charge(self, usage: Usage) -> Usage:
        """Adds one request's usage, and gives it with its price. The config's price comes first."""
        if price := self._caps.route.price:
            dollars = (
                usage.input_tokens * price.input
                + usage.output_tokens * price.output
                + usage.cache_read_tokens * (price.input if price.cache_read is None else price.cache_read)
                + usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
            )
            usage = replace(usage, cost_usd=round(dollars / 1e6, 9))
        self._dollars = round(self._dollars + (usage.cost_usd or 0), 9)
        self._tokens += usage.input_tokens + usage.output_tokens
        return usage

    def require_some_left(self) -> None:
        caps, dollars, tokens = self._caps, self._dollars, self._tokens
        if caps.max_dollars is not None and dollars >= caps.max_dollars:
            raise _spent(f"${dollars:g}", f"${caps.max_dollars:g}")
        if caps.max_tokens is not None and tokens >= caps.max_tokens:
            raise _spent(f"{tokens} tokens", str(caps.max_tokens))

    def begin_turn(self) -> None:
        if self.turns >= self._caps.max_turns:
            raise RunError(f"it did not finish in {self.turns} turns, which is builtin.max_turns")
        self._left_before_turn = self.remaining
        self.turns += 1

    def end_turn(self) -> bool:
        """Whether it is time for a warning: little is left, or too little to be sure of two more turns."""
        self._dearest_turn = max(self._dearest_turn, self._left_before_turn - self.remaining)
        return 0 < self.remaining <= max(_LOW, 1.5 * self._dearest_turn)

    @property
    def remaining(self) -> float:
        """The part that is left under the tightest cap."""
        used = self.turns, self._tokens, self._dollars
        caps = self._caps.max_turns, self._caps.max_tokens, self._caps.max_dollars
        return max(1 - max(it / cap for it, cap in zip(used, caps, strict=True) if cap), 0)


def _spent(used: str, left: str) -> RunError:
    return RunError(f"the attempt has used {used}, and its budget was {left}", Reason.COST_LIMIT)
