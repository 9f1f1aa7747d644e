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
from vincent.store import merge_queue, verifications
from vincent.workflow.schema import MergeStep


class MergeChecks:
    """The checks of a merge `step`. Without one, they are those that any merge would have."""

    def __init__(self, attempt: Attempt, step: MergeStep | None = None) -> None:
        self._attempt = attempt
        self._job = attempt.job
        self._workspace = attempt.job.workspace
        self._timeout = step.check_timeout if step else None
        self._own = invocations.check_in(attempt.context, step) if step else None
        self._rewrites = 0
        self._set_up_for = attempt.job.task.branch.base_sha, attempt.job.task.settings.commands.setup
        self.any_required = False

    def pass_on(self, tree: str) -> bool:
        """Runs the checks that `tree` has yet to pass.

        False if the files or the checks may have changed, so that it must be committed and checked again.
        """
        required = self._required()
        self.any_required = bool(required.checks)
        self._take_over_from_the_queue(tree, required)
        any_ran = False
        for check in (it for it in required.checks if not checks.has_passed(self._attempt, it, tree)):
            any_ran = True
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
        return not (any_ran and self.yet_to_pass(tree))  # The project's check may have been edited since.

    def yet_to_pass(self, tree: str) -> list[Invocation]:
        return [it for it in self._required().checks if not checks.has_passed(self._attempt, it, tree)]

    def _required(self) -> Required:
        """Asked each time, since a base that has just come in may have changed the project's check."""
        if self._own:
            return Required([self._own])
        return required_checks.required(self._workspace, self._timeout)

    def _take_over_from_the_queue(self, tree: str, required: Required) -> None:
        """Records the checks that passed on exactly this tree while the task waited for its turn."""
        job = self._job
        with job.store.read() as db:
            entry = merge_queue.get(db, job.task.id)
        if not (entry and (ahead := entry.ahead) and ahead.tree == tree):
            return
        row = {
            "task_id": job.task.id,
            "run_id": self._attempt.run_id,
            "tree_before": tree,
            "tree_after": tree,
            "only_added": True,
            "outcome": "passed",
            "exit_code": 0,
            "test_only_paths": "",
        }
        with job.store.write(sync=False) as tx:
            merge_queue.update(tx, job.task.id, ahead=None)
            for it in (it for it in ahead.passed if it.check in required.checks):
                verifications.insert(
                    tx, self._key(it.check, required), it.duration_s, invocation=it.check, **row
                )
        told = f"the checks passed on exactly this tree in run {ahead.run_id}, while it waited for its turn"
        self._attempt.say(told)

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
        command = job.task.settings.commands.setup
        if position.SETUP not in job.task.progress.edits:
            command = required_checks.project_commands(self._workspace).setup or command
        if not command or (base, command) == self._set_up_for:
            raise failure
        change = "the base came in" if base != self._set_up_for[0] else "the setup changed"
        self._set_up_for = base, command
        self._attempt.say(f"the check failed after {change}, so the project's setup runs again")
        place = Place(self._attempt.place.index, since=job.history.newest_id, aside=True)
        try:
            setup.run_setup(job, command, place)
        except Blocked as blocked:
            raise ReasonedError(failure.reason, f"{failure}. {blocked.cause}") from blocked
