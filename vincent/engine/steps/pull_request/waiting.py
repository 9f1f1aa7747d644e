"""Says what a pull request waits for. The step turns that into a wait that holds no slot."""

import time

from vincent.forges.protocol import Standing
from vincent.model.delivery import PullRequest
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason

_USUAL_CI_GRACE = 120.0
_FOR_CI_THAT_HAS_RUN = 3600.0


class WaitsFor(Exception):
    """News of the pull request ends the wait, and so does the time `until`."""

    def __init__(self, what: str, until: float | None = None) -> None:
        super().__init__(what)
        self.what, self.until = what, until


def require_green(standing: Standing, record: PullRequest, grace: float | None, poll_interval: float) -> None:
    """Raises WaitsFor until CI has passed, or until it is clear that there is none."""
    if standing.checks == "pending":
        by_hand = any(it.needs_person for it in standing.jobs)
        raise WaitsFor("CI to finish" + ", which a person must start or allow" * by_hand)
    grace = _USUAL_CI_GRACE if grace is None else grace
    if standing.checks != "none":
        # A bot's status can pass before the forge has listed the jobs that take time.
        if (end := record.pushed_at + min(grace, poll_interval)) > time.time():
            raise WaitsFor("any more CI to start", end)
        return
    if (end := record.pushed_at + max(grace, _FOR_CI_THAT_HAS_RUN * record.had_ci)) > time.time():
        raise WaitsFor("CI to start", end)
    if record.had_ci:  # The last commit may have broken it, or told it to skip.
        problem = f"CI ran on earlier commits of {record.url}, and has not started on {record.pushed[:12]}"
        raise ReasonedError(Reason.PULL_REQUEST_FAILED, problem)
