"""Asks an agent for its opinion, as an ordinary agent step in a throwaway checkout."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.steps.review import rule_files
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import throwaway
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice
from vincent.store import step_runs
from vincent.workflow.outputs import final_json
from vincent.workflow.resolution import resolve, with_defaults
from vincent.workflow.schema import ReviewerStep

T = TypeVar("T")


@dataclass(frozen=True)
class OpinionRequest(Generic[T]):
    prompt: str
    commit: str
    base: str
    schema: Mapping[str, object]
    read: Callable[[Message], T | None]  # None for an answer of another shape.


def ask_opinion(job: Job, step: ReviewerStep, index: int, question: OpinionRequest[T]) -> T | Blocked:
    """Gives the agent's answer, or why there is none. An earlier answer about this commit is used again."""

    def understood(answer: str) -> T:
        ending = final_json(answer)
        if ending is None or (read := question.read(ending)) is None:
            raise ReasonedError(
                Reason.AGENT_ERROR, "its answer does not end with the JSON that was asked for"
            )
        return read

    resolved = resolve(step, job.choice, job.workflow, job.services.catalog())
    choice = AgentChoice(**{key: chosen.value or None for key, chosen in vars(resolved).items()})
    asked = question.commit, choice
    with job.store.read() as db:
        runs = job.history.runs(step, Place(index))
        others = [run.id for run in runs if (run.checkpoint_before, step_runs.choice_of(db, run.id)) != asked]
    place = Place(index, since=max(others, default=0), aside=True)
    if not job.history.passed(step, place):
        with throwaway.checkout(job.workspace, step.id.strip("_"), question.commit) as checkout:
            rule_files.restore_from_base(checkout, job.worktree, question.base, question.commit)
            moved = job.working_in(checkout)
            schema = checkout.path / ".git/answer-schema.json"
            schema.write_text(json.dumps(question.schema), "utf-8")
            own_run = AgentRun(looks_at=question.commit, schema=schema, accept=understood)
            asking = with_defaults(replace(step, prompt=question.prompt), job.workflow)
            try:
                work(asking, moved, place, own_run)
            except Blocked as blocked:
                if blocked.reason is Reason.COST_LIMIT:  # That is no opinion, and a person must decide.
                    raise
                return blocked
    answered = job.history.passed(step, place)
    assert answered
    return understood(answered.result)
