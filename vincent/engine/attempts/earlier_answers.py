"""Reads what the user has answered in a step's earlier attempts, so that a retry need not ask again."""

from collections.abc import Iterator
from contextlib import suppress

from vincent.engine.attempts.attempt import Attempt
from vincent.model.message import Message

_RESPONSE = b'{"type":"vincent.input_response"'


def for_a_prompt(attempt: Attempt) -> str:
    """A paragraph with each question and its answer. Empty if there are none."""
    listed = "".join(f"\n- {question}\n  {answer}" for question, answer in dict(_answers(attempt)).items())
    return listed and f"\n\nThe user has answered these questions already:{listed}"


def _answers(attempt: Attempt) -> Iterator[tuple[str, str]]:
    job = attempt.job
    for run in job.history.runs(attempt.step, attempt.place):
        if run.transcript and run.id > attempt.place.since and run.id != attempt.run_id:
            path = job.services.paths.transcript(job.task.id, run.transcript)
            with suppress(FileNotFoundError), path.open("rb") as file:  # Retention removes them.
                for line in (it for it in file if it.startswith(_RESPONSE)):
                    answers = (Message.parse(line) or Message(None))["answers"]
                    for question in answers.keys:
                        chosen = answers[question]
                        yield question, chosen.text or ", ".join(it.text for it in chosen.items)
