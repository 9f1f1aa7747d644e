"""Holds an attempt to the `output` that its step declares."""

import json
from dataclasses import replace

from vincent.agents.adapter import Request
from vincent.engine.attempts.attempt import Attempt
from vincent.git import layout
from vincent.model.errors import ReasonedError, StorageError
from vincent.model.reasons import Reason
from vincent.workflow import outputs
from vincent.workflow.schema import ProcessStep


def asking_for(attempt: Attempt, step: ProcessStep, request: Request) -> Request:
    """The request, with the schema as a file too. It lies where a sandbox can read it and git does not."""
    if not step.output:
        return request
    path = layout.own_directory(attempt.job.worktree.path) / f"vincent-output-{step.id}.json"
    try:
        path.unlink(missing_ok=True)  # A step may have put a link in its place.
        with path.open("x", encoding="utf-8") as file:
            json.dump(outputs.schema(step.output), file)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
    return replace(request, prompt=f"{request.prompt}\n\n{outputs.instructions(step.output)}", schema=path)


def read(attempt: Attempt, step: ProcessStep) -> None:
    """Takes the typed result from the end of the result. Raises `output_invalid` if it does not fit."""
    if step.output:
        outcome = attempt.outcome
        outcome.typed = outputs.read(
            step.output, outcome.result, cut=outcome.result_cut and step.kind == "command"
        )


def carry_over(attempt: Attempt, step: ProcessStep) -> None:
    """Gives an attempt that only runs the check the typed result of the one that did the work."""
    if not step.output:
        return
    if given := [it.output for it in attempt.job.history.runs(step, attempt.place) if it.output]:
        attempt.outcome.typed = json.loads(given[-1])
    elif any(key.required for key in step.output):
        raise ReasonedError(
            Reason.OUTPUT_INVALID, "later steps read its output, so it cannot be finished by hand"
        )
    else:
        attempt.outcome.typed = outputs.read(step.output, "{}")
