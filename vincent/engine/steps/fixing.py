"""Sends what a step objects to back to the agent that did the work."""

from collections.abc import Callable
from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked
from vincent.engine.steps import worker
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.tasks.history import Place
from vincent.model.errors import ReasonedError
from vincent.model.records import StepRun
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import AgentStep, BaseStep, Fix


class Rounds:
    """The rounds of one step. They are counted from its rows, since a person's last retry."""

    def __init__(self, job: Job, step: BaseStep, place: Place, fix: Fix | None) -> None:
        self._job, self._place = job, place
        self.allowed = fix.max_rounds if fix else 0
        self._fixer = _fixer(job, step, fix)

    @property
    def made(self) -> list[StepRun]:
        runs = self._job.history.runs(self._fixer, self._place)
        return [run for run in runs if run.passed and run.id > self._job.task.progress.retry_floor]

    @property
    def last(self) -> StepRun | None:
        """The last round that succeeded, whatever has been retried since."""
        return self._job.history.passed(self._fixer, Place(self._place.index))

    @property
    def used_up(self) -> bool:
        return len(self.made) >= self.allowed

    @property
    def half_made(self) -> bool:
        """Whether the last fix was cut off or failed."""
        return any(not it.passed for it in self._job.history.runs(self._fixer, self._place)[-1:])

    def send(
        self, prompt: str, background: str = "", conclude: Callable[[Attempt], None] | None = None
    ) -> None:
        """Runs one round. `background` is for an agent that has to start a new conversation."""
        since = max([self._job.task.progress.retry_floor, *(run.id for run in self.made)])
        own_run = AgentRun(continues=True, takes_steers=True, background=background, conclude=conclude)
        place = Place(self._place.index, since=since, aside=True)
        try:
            work(replace(self._fixer, prompt=prompt), self._job, place, own_run)
        except Blocked as blocked:
            raise ReasonedError(blocked.reason, f"its fix did not succeed. {blocked.cause}") from blocked


def _fixer(job: Job, step: BaseStep, fix: Fix | None) -> AgentStep:
    """The agent that did the work, with the settings and the limits that it had."""
    with job.store.read() as db:
        found = worker.of(db, job.task)
    last_agent = found.step if found else AgentStep(id="", prompt="", included=step.included)
    return replace(
        worker.as_a_mender(with_defaults(last_agent, job.workflow)),
        id=f"__{step.id}.fix",
        name=f"{step.label}: fix",
        read_only=False,
        output=(),
        check=fix.check if fix else None,
        max_retries=1,
    )
