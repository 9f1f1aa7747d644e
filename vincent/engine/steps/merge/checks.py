"""Runs the checks that a tree must pass before it lands."""

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import check_keys, invocations, required_checks, verification
from vincent.engine.evidence.required_checks import Required
from vincent.engine.halts import Blocked
from vincent.engine.steps import setup
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import restoring
from vincent.engine.workspace.transactions import transaction
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.model.workspace import IntentKind
from vincent.store import verifications
from vincent.workflow.schema import MergeStep

_MOST_REWRITES = 2  # A formatter among the checks settles after one.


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
        for check in (it for it in required.checks if not self._has_passed(it, tree)):
            before = self._workspace.checkpoint("before_verification", self._attempt.run_id)
            try:
                self._run(check, before, of_project=check == required.project_check)
            except ReasonedError as error:
                self._set_up_again(error, before)
                return False
            if not self._has_passed(check, tree):
                self._count_rewrite(check)
                return False
        return True

    def _has_passed(self, check: Invocation, tree: str) -> bool:
        with self._job.store.read() as db:
            return verification.has_passed(db, self._job.task.id, check, tree)

    def _run(self, check: Invocation, before: Checkpoint, *, of_project: bool) -> None:
        """Runs one check, and then drops the files that it added, however it ended."""
        key = (
            check_keys.PROJECT
            if of_project
            else check_keys.of_rerun(self._attempt.step.id, self._attempt.place, check)
        )
        with transaction(self._workspace, IntentKind.CHECK, before):
            try:
                shell.run_check(self._attempt, check, before, key)
            finally:
                self._drop_additions(check, before)

    def _drop_additions(self, check: Invocation, before: Checkpoint) -> None:
        with self._job.store.read() as db:
            run = verifications.latest_of(db, self._job.task.id, check)
        if (
            run
            and run.run_id == self._attempt.run_id
            and run.only_added
            and run.tree_before == before.tree != run.tree_after
        ):
            after, added = restoring.drop_additions(self._workspace, self._workspace.steady, before)
            told = f"left out what appeared during the check, which commit {after.sha[:12]} keeps"
            self._attempt.transcript.output("run", "stdout", [f"{told}: {first_few(added)}"])

    def _count_rewrite(self, check: Invocation) -> None:
        self._rewrites += 1
        if self._rewrites > _MOST_REWRITES:
            problem = f"`{check.text}` changes tracked files each time that it runs"
            raise ReasonedError(Reason.CHECK_FAILED, f"{problem}; untrack and ignore what it writes")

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
