"""Sends what a review or a proof objects to back to the agent that did the work."""

from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.halts import Blocked
from vincent.engine.steps import worker
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.tasks.history import Place
from vincent.model.errors import ReasonedError
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import AgentStep, ProveStep, ReviewStep


class Rounds:
    """The rounds of one step. They are counted from its rows, since a person's last retry."""

    def __init__(self, attempt: Attempt, step: ReviewStep | ProveStep) -> None:
        self._job, self._place = attempt.job, attempt.place
        self._allowed = step.fix.max_rounds if step.fix else 0
        self._fixer = _fixer(attempt, step)

    @property
    def any_made(self) -> bool:
        return bool(self._made())

    @property
    def used_up(self) -> bool:
        return len(self._made()) >= self._allowed

    @property
    def half_made(self) -> bool:
        """Whether the last fix was cut off or failed."""
        return any(not it.passed for it in self._job.history.runs(self._fixer, self._place)[-1:])

    def send(self, prompt: str, background: str = "") -> None:
        """Runs one round. `background` is for an agent that has to start a new conversation."""
        since = max([self._job.task.progress.retry_floor, *self._made()])
        own_run = AgentRun(continues=True, takes_steers=True, background=background)
        try:
            work(
                replace(self._fixer, prompt=prompt),
                self._job,
                Place(self._place.index, since=since, aside=True),
                own_run,
            )
        except Blocked as blocked:
            raise ReasonedError(blocked.reason, f"its fix did not succeed. {blocked.cause}") from blocked

    def _made(self) -> list[int]:
        runs = self._job.history.runs(self._fixer, self._place)
        return [run.id for run in runs if run.passed and run.id > self._job.task.progress.retry_floor]


def _fixer(attempt: Attempt, step: ReviewStep | ProveStep) -> AgentStep:
    """The agent that did the work, with the settings and the limits that it had."""
    job = attempt.job
    with job.store.read() as db:
        found = worker.of(db, job.task)
    last_agent = found.step if found else AgentStep(id="", prompt="", included=step.included)
    return replace(
        with_defaults(last_agent, job.workflow),
        id=f"__{step.id}.fix",
        name=f"{step.label}: fix",
        if_=None,
        included=tuple(replace(inclusion, if_=None) for inclusion in last_agent.included),
        continue_from=None,
        allow_failure=False,
        read_only=False,
        check=step.fix.check if step.fix else None,
        max_retries=1,
    )
