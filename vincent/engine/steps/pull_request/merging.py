"""Has the forge merge a green pull request, once it is up to date and nothing stands in its way."""

import time
from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import findings
from vincent.engine.halts import Requeue
from vincent.engine.steps.merge import required_proof
from vincent.engine.steps.pull_request.branch import Branch
from vincent.engine.steps.pull_request.publishing import Publisher
from vincent.engine.steps.pull_request.waiting import WaitsFor
from vincent.engine.workspace import intake
from vincent.forges.errors import RefusedError
from vincent.forges.protocol import Pull, Standing
from vincent.model.delivery import AskedMerge, ForgeMethod
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import sentence
from vincent.store import steers

_MOVED = (405, 409)  # How a forge refuses a merge whose head or base has only just moved.
_NO_RIGHT = (401, 403)
_MOST_REFUSALS = 3
_POLLS_FOR_A_MERGE = 5
_LONGEST_IN_A_QUEUE = 3 * 3600.0  # The REST API does not tell when its queue has dropped an entry.


class Merging:
    def __init__(self, attempt: Attempt, publisher: Publisher, branch: Branch, method: ForgeMethod) -> None:
        self._attempt, self._job, self._method = attempt, attempt.job, method
        self._publisher, self._forge, self._branch = publisher, publisher.forge, branch

    def advance(self, standing: Standing) -> None:
        """Brings the base in, or asks for the merge. Raises WaitsFor if it can do neither yet."""
        pull, asked = standing.pull, self._publisher.record.merge
        if asked and (asked.head != pull.head or asked.run_id <= self._job.task.progress.retry_floor):
            asked = None
        try:
            if asked and not asked.refusals:
                self._await_answer(pull, asked)
            if obstacle := self._obstacle(standing):
                raise WaitsFor(obstacle)
            self._require_fit_to_land()
            # The tip is read last of all, since a proof can take long.
            needs_base = pull.readiness != "ready" or not self._forge.has_queue(pull.base)
            tip = self._branch.base_tip()
            if self._method != "squash":
                self._branch.require_history_fit_for(self._method, tip)
            if needs_base and self._branch.bring_in(tip):
                return
            if pull.readiness != "ready":
                raise WaitsFor(f"{self._forge.name} to allow the merge, where it says {pull.held_by}")
            self._ask(pull, asked.refusals if asked else 0)
        except RefusedError as error:
            problem = f"{self._forge.name} refused to merge {pull.url}: {error}"
            if error.status in _NO_RIGHT:
                problem = f"{sentence(problem)} This account may not merge there, so ask someone who may"
            raise ReasonedError(Reason.PULL_REQUEST_FAILED, problem) from error

    def _obstacle(self, standing: Standing) -> str | None:
        pull = standing.pull
        if below := self._publisher.below():
            return f"task {below.id}, which it is stacked on, to merge"
        if pull.draft:
            return "someone to mark it as ready"
        if standing.review == "changes_requested":
            return "the reviewer who asked for changes"
        if pull.readiness == "held":
            return "approvals or required checks" + f" ({pull.held_by})" * (pull.held_by != "blocked")
        return f"{self._forge.name} to say whether it can merge" if pull.readiness == "unknown" else None

    def _require_fit_to_land(self) -> None:
        """Refuses open findings or a verdict that would block a local merge."""
        findings.require_none_blocking(self._job.store, self._job.task.id)
        change = intake.to_land(self._job.workspace)
        required_proof.require(self._attempt, None, change.carries if change else ())

    def _ask(self, pull: Pull, refusals: int) -> None:
        job = self._job
        job.stop_if_asked()
        with job.store.read() as db:
            if steers.revisions(db, job.task.id):  # Nothing lands that a person has just asked to change.
                raise Requeue
        asked = AskedMerge(head=pull.head, run_id=self._attempt.run_id, at=time.time())
        try:
            self._publisher.update(merge=replace(asked, ticket=self._forge.merge(pull, self._method)))
        except RefusedError as error:
            if self._forge.standing(pull.number).pull.state != "open":  # Only an earlier reply was lost.
                return
            if error.status not in _MOVED or refusals + 1 >= _MOST_REFUSALS:
                raise
            self._publisher.update(merge=replace(asked, refusals=refusals + 1))
            raise WaitsFor(f"{self._forge.name} to allow the merge: {error}", self._next_poll) from error

    def _await_answer(self, pull: Pull, asked: AskedMerge) -> None:
        is_queued = asked.ticket or self._forge.has_queue(pull.base)
        patience = _LONGEST_IN_A_QUEUE if is_queued else _POLLS_FOR_A_MERGE * self._publisher.poll_interval
        if (end := asked.at + patience) <= time.time():
            in_a_queue = "it has not done so in three hours, and may have dropped it from its queue"
            raise RefusedError(0, in_a_queue if is_queued else "it took the request, and has not acted on it")
        pending = asked.ticket and self._forge.is_pending(pull.number, asked.ticket)
        raise WaitsFor(f"{self._forge.name} to merge it", self._next_poll if pending else end)

    @property
    def _next_poll(self) -> float:
        return time.time() + self._publisher.poll_interval
