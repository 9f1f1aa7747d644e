"""Has an agent write a workflow, and sends it back until it is valid. Nothing is saved here."""

from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.steps.agent import AgentRun
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice
from vincent.model.text import abridged, fenced
from vincent.model.units import KIB
from vincent.workflow import guide
from vincent.workflow.loading import parse
from vincent.workflow.schema import AgentStep

_RETRIES = 3
_TASK = (
    "---\nWrite a vincent workflow that does the above for the repository in this directory. Read what "
    "you need to learn its real commands, and change nothing. Answer with the whole file in one ```yaml "
    "block, with a short `name` of letters, digits and dashes, a `description`, and a comment wherever a "
    "choice needs one."
)


def as_a_step(step: AgentStep, wish: str, own_run: AgentRun) -> tuple[AgentStep, AgentRun]:
    """The step and the run of a question, made to ask for a workflow."""
    prompt = "\n\n".join([wish, _TASK, guide.guide()])
    return replace(step, prompt=prompt, max_retries=_RETRIES), replace(own_run, conclude=_validate)


def _validate(attempt: Attempt) -> None:
    """Judges the workflow as a task's creation would. One that passes becomes the attempt's output."""
    expander = attempt.job.services.expander(attempt.job.project)
    parsed = parse(text := guide.fenced_yaml(attempt.outcome.result))
    try:
        if errors := parsed.validate(expander.config, expander.catalog).errors:
            raise InvalidError("\n".join(map(str, errors)))
        warnings = expander.snapshot(parsed, AgentChoice()).warnings
    except InvalidError as error:
        attempt.outcome.output = fenced(abridged(text, 32 * KIB))  # The retry is shown what it wrote.
        problem = f"the workflow is not valid: {abridged(str(error), 8 * KIB)}"
        raise ReasonedError(Reason.OUTPUT_INVALID, problem) from error
    attempt.outcome.typed = {"name": parsed.name, "yaml": text, "warnings": warnings}
