"""The ways in which any agent's run can end."""

import re

from vincent.agents.adapter import Ending, Exit
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import last_bytes

_SPENT_WINDOW = re.compile(
    r"(hit|reached) your (usage|[0-9]+-hour) limit|usage[ _]limit[ _](reached|exceeded)", re.IGNORECASE
)
_SIGNED_OUT = re.compile(
    r"(status|error|HTTP) 401\b|\bunauthorized\b|not logged in|sign in again|authentication (required|failed)"
    r"|(invalid|incorrect|missing|no) (x-)?api[ -]key|api key (is )?(not valid|invalid|missing)",
    re.IGNORECASE,
)


def succeeded(result: str, exit: Exit) -> Ending:
    """The end of a run that reported a result without error, which counts only with exit status 0."""
    if exit.code:
        return Ending(result=result, failure=Reason.NONZERO_EXIT, message=_with_stderr(_exited(exit), exit))
    return Ending(result=result)


def silent(exit: Exit) -> Ending:
    """The end of a run that reported no result."""
    return Ending(failure=Reason.AGENT_ERROR, message=_with_stderr(f"{_exited(exit)} without a result", exit))


def failed(error: str, resets_at: float | None = None) -> Ending:
    """The end of a run whose CLI names its error only in words. Never pass the model's words here."""
    if _SPENT_WINDOW.search(error):
        return Ending(failure=Reason.USAGE_LIMIT, message=error, resets_at=resets_at)
    reason = Reason.AGENT_UNAUTHENTICATED if _SIGNED_OUT.search(error) else Reason.AGENT_ERROR
    return Ending(failure=reason, message=error or "the agent reported an error and gave no reason")


def lost(message: str) -> Ending:
    """The end of a run that was to resume a conversation, and could not."""
    return Ending(failure=Reason.AGENT_ERROR, message=message, conversation_lost=True)


def misunderstood(what: str) -> ReasonedError:
    """The error for a request that we cannot answer, which would leave the agent waiting for ever."""
    message = f"cannot understand the agent's {what[:80] or 'unnamed'} request"
    return ReasonedError(Reason.INPUT_PROTOCOL_ERROR, message)


def _exited(exit: Exit) -> str:
    return "the agent was killed" if exit.code < 0 else f"the agent exited with status {exit.code}"


def _with_stderr(fact: str, exit: Exit) -> str:
    return f"{fact}: {last_bytes(exit.stderr.strip(), 2000)}" if exit.stderr.strip() else fact
