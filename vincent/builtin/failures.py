"""How a run, or one tool call, fails."""

from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason


class RunError(ReasonedError):
    """The attempt cannot go on. `resets_at` is when a provider will take requests again."""

    def __init__(
        self, message: str, reason: Reason = Reason.AGENT_ERROR, resets_at: float | None = None
    ) -> None:
        super().__init__(reason, message)
        self.resets_at = resets_at


class ToolError(Exception):
    """A call that could not be carried out. The message tells the model how to mend it."""


class Stopped(BaseException):
    """The process was told to stop, or the daemon has gone."""
