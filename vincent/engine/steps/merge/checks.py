"""Runs the checks that a tree must pass before it lands."""

from vincent.engine.attempts import checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import check_keys, invocations, required_checks
from vincent.engine.evidence.required_checks import Required
from vincent.engine.halts import Blocked
from vincent.engine.steps import setup
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.reasons import Reason
from vincent.workflow.schema import MergeStep


class MergeChecks:
    def __init__(self, attempt: Attempt, step: MergeStep) -> None:
        self._attempt = attempt
        self._job = attempt.job
        self._workspace = attempt.job.workspace
        self._timeout = step.check_timeout
        self._own = invocations.check_in(attempt.context, step)
        self._rewrites = 0
        self._set_up_for = attempt.job.task.branch.base_sha, attempt.job.task.settings.commands.setup
        self.any_required = False

    def pass_on(self, tree: str) -> bool:
        """Runs the checks that `tree` has yet to pass.

        False if the files may have changed, so that they must be committed and checked again.
        """
        # Asked each time, since the base that has just come in may have changed the project's check.
        required = (
            Required([self._own]) if self._own else required_checks.required(self._workspace, self._timeout)
        )
        self.any_required = bool(required.checks)
        for check in (it for it in required.checks if not checks.has_passed(self._attempt, it, tree)):
            before = self._workspace.checkpoint("before_verification", self._attempt.run_id)
            try:
                checks.run(self._attempt, check, before, self._key(check, required))
            except ReasonedError as error:
                self._set_up_again(error, before)
                return False
            if not checks.has_passed(self._attempt, check, tree):
                self._rewrites += 1
                if self._rewrites > checks.MOST_REWRITES:
                    raise checks.never_settles(check)
                return False
        return True

    def _key(self, check: Invocation, required: Required) -> str:
        if check == required.project_check:
            return check_keys.PROJECT
        return check_keys.of_rerun(self._attempt.step.id, self._attempt.place, check)

    def _set_up_again(self, failure: ReasonedError, checked: Checkpoint) -> None:
        """Runs the setup again if the base or the setup has changed since it last ran.

        Else raises `failure`.
        """
        job, base = self._job, checked.base.current.commit if checked.base else None
        if failure.reason is not Reason.CHECK_FAILED or job.interrupt.reason:
            raise failure
        current = (
            ""
            if position.SETUP in job.task.progress.edits
            else required_checks.project_commands(self._workspace).setup
        )
        if (
            not (command := current or job.task.settings.commands.setup)
            or (base, command) == self._set_up_for
        ):
            raise failure
        change = "the base came in" if base != self._set_up_for[0] else "the setup changed"
        self._set_up_for = base, command
        told = f"the check failed after {change}, so the project's setup runs again"
        self._attempt.transcript.output("run", "stdout", [told])
        try:
            setup.run_setup(
                job, command, Place(self._attempt.place.index, since=job.history.newest_id, aside=True)
            )
        except Blocked as blocked:
            raise ReasonedError(failure.reason, f"{failure}. {blocked.cause}") from blocked
