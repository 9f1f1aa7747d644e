"""How a run, or one tool call, fails."""

from vincent.model.reasons import Reason


class RunError(Exception):
    """The attempt cannot go on. `report` is what the adapter is told."""

    def __init__(self, message: str, reason: Reason = Reason.AGENT_ERROR, **more: object) -> None:
        super().__init__(message)
        self.report = {"failure": reason, "message": message, **more}


class ToolError(Exception):
    """A call that could not be carried out. The message tells the model how to mend it."""


class Stopped(BaseException):
    """The process was told to stop, or the daemon has gone."""
