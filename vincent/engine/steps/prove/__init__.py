"""Proves the task's change, and blocks on a verdict that is not accepted.

With `fix`, such a verdict goes back to the agent, and the proof is made again.
"""

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import check_keys, invocations, proofs, required_checks
from vincent.engine.steps import fixing
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.prove import proving
from vincent.engine.steps.review import prompts
from vincent.engine.tasks.history import Place
from vincent.model.errors import ReasonedError
from vincent.model.proof import ChangedPaths, Findings, Verdict
from vincent.model.reasons import Reason
from vincent.model.text import fenced
from vincent.workflow.schema import ProveStep

_WHAT_TO_DO: dict[Verdict, str] = {
    "failed": "Make the check pass by mending the code.",
    "not_reproducible": "Make the check pass with only the files that git tracks.",
    "tests_changed": (
        "Decide first whether the task itself asks for behaviour that the old tests forbid. If it does, "
        "keep your work as it is, and say which tests and why. If it does not, put the tests and their "
        "configuration back as they were, and make the code pass them."
    ),
    "blind": (
        "Add a test that the check runs, that uses the changed code, and that fails without your change."
    ),
    "unproven": (
        "If you changed what the code does, add a test that the check runs, and that fails without your "
        "change. If you did not, keep your work as it is, and say so."
    ),
    "tests_only": "Make the change to the code that the task asks for.",
    "not_applicable": "Make the change to the code that the task asks for.",
    "inconclusive": "If a test of yours is flaky, slow or keeps state between runs, mend that.",
}


@perform.register
def _perform(step: ProveStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            _prove(attempt, step)


def _prove(attempt: Attempt, step: ProveStep) -> None:
    job, rounds = attempt.job, fixing.Rounds(attempt.job, step, attempt.place, step.fix)
    own = invocations.check_in(attempt.context, step)
    checks = {own: check_keys.of_step(step.id, attempt.place, "check")} if own else None
    wanted = proving.Wanted(checks=checks, hunks=step.hunks, max_time=step.max_time)
    while True:
        proof = proving.prove(attempt, wanted)
        accepted = proofs.accepted_by_a_step(
            required_checks.project_commands(job.workspace).proof, step.accept
        )
        if rounds.made and proof.found.paths == ChangedPaths() and not proof.accepted:
            raise ReasonedError(Reason.NOT_PROVEN, "the agent's fix took back all of the change")
        if proof.accepted or proof.found.verdict in accepted:
            return
        if proof.found.verdict == "tests_changed":
            attempt.say(*proof.found.evidence.partition("\n\n")[0].split("\n"))
        if rounds.used_up:
            raise ReasonedError(
                Reason.NOT_PROVEN, f"the verdict is {proof.found.verdict}. {proof.found.summary}"
            )
        rounds.send(_for_the_agent(proof.found), background=prompts.about(job.task))


def _for_the_agent(found: Findings) -> str:
    commands = "\n".join(found.checks)
    parts = (
        "Your work was tried in a fresh checkout, to see whether the check passes because of it. "
        f"The verdict is `{found.verdict}`. {found.summary}",
        commands and f"The check:\n{fenced(commands)}",
        found.evidence and f"The evidence:\n{fenced(found.evidence)}",
        f"{_WHAT_TO_DO.get(found.verdict, '')} Never delete, skip or loosen a test to get there.",
    )
    return "\n\n".join(filter(None, parts))
