"""Keeps the branch of a pull request fit to push: checked, and with others' commits and its base."""

import shlex

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import proofs
from vincent.engine.steps import conflicts
from vincent.engine.steps.merge.checks import MergeChecks
from vincent.engine.steps.prove import proving
from vincent.engine.steps.pull_request import wording
from vincent.engine.steps.pull_request.publishing import Publisher
from vincent.engine.workspace import bases, committing, history, intake
from vincent.engine.workspace.merging import Other
from vincent.git import branches, trees, upstreams
from vincent.git.command import GitError
from vincent.git.upstreams import PushRejectedError
from vincent.model.delivery import ForgeMethod
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import sentence
from vincent.store import proofs as stored


class Branch:
    """The task's branch. A conflict or a red check raises ReasonedError, and stays for someone to mend."""

    def __init__(self, attempt: Attempt, publisher: Publisher) -> None:
        self._attempt, self._publisher = attempt, publisher
        self._workspace, self._git = attempt.job.workspace, attempt.job.worktree
        self._merger = conflicts.Merger(attempt, attempt.job.task.settings.commit_message)
        self._checks = MergeChecks(attempt)
        self._subject = wording.subject(attempt.job.task)
        self.base_came_in = False

    def commit(self) -> None:
        self._merger.commit_pending(self._subject)

    def has_changes(self) -> bool:
        committing.require_nothing_hidden(self._workspace)
        change = intake.to_land(self._workspace)
        return change is None or trees.of(self._git, change.start) != change.tree

    def publish(self) -> bool:
        """Checks the files, and pushes them. Gives whether the remote's branch has moved."""
        publisher, before = self._publisher, self._publisher.record.pushed
        while True:
            self._pass_checks()
            if self._workspace.head() == publisher.record.pushed:
                return publisher.record.pushed != before
            self._renew_proof()
            try:
                publisher.push()
            except PushRejectedError:
                if not (publisher.record.pushed and self.take_others_commits()):
                    raise

    def take_others_commits(self) -> bool:
        """Merges what someone else has pushed to the branch. Gives whether there was any."""
        theirs, head = upstreams.fetch(self._publisher.git, self._publisher.branch), self._workspace.head()
        if theirs is None:
            return False
        self._require_nothing_dropped(head, theirs)
        if branches.contains(self._git, head, theirs):
            return False
        if (start := branches.common_ancestor(self._git, head, theirs)) is None:
            raise GitError(f"{self._publisher.branch} shares no history with the task's branch")
        self._merger.merge(
            Other(str(self._publisher.branch), start, theirs), f"Merge {self._publisher.branch}"
        )
        history.drop_needless_merge(self._workspace)
        return True

    def base_tip(self) -> str:
        """The tip that the branch which the pull request is for has now."""
        self._workspace.upstream = self._publisher.target.tracking_ref
        return intake.fetched(self._publisher.git.without_hooks(), self._publisher.target)

    def conflicts_with(self, tip: str) -> bool:
        """Whether the forge's plain merge conflicts. After a squash below, that can differ from vincent's."""
        start = branches.common_ancestor(self._git, "HEAD", tip)
        return start is not None and trees.merge(self._git, start, self._workspace.head(), tip).conflicted

    def shed_dropped_base(self, tip: str) -> None:
        """Rebases away commits that the base has dropped, which a first push would propose as the task's."""
        if intake.dropped_base(self._workspace, self._publisher.target):
            self.bring_in(tip)
            history.rebase(self._workspace, self._attempt.job.commit_message(self._subject))

    def require_history_fit_for(self, method: ForgeMethod, tip: str) -> None:
        """Refuses a method that would give the base commits which are neither its own nor the task's."""
        try:
            intake.plan(self._workspace, str(self._publisher.target), tip, method)
        except ReasonedError as error:
            if error.reason is not Reason.BASE_REWRITTEN:
                raise
            skip, again = (f"vincent task {it} {self._workspace.id}" for it in ("skip", "pr"))
            way = f"To squash it, run `{skip}`, then `{again} --merge squash`"
            raise ReasonedError(Reason.PULL_REQUEST_FAILED, f"{sentence(str(error))} {way}") from error

    def bring_in(self, tip: str) -> bool:
        """Merges the base. Gives whether the branch lacked it."""
        if other := intake.plan(self._workspace, str(self._publisher.target), tip).other:
            self.base_came_in = True
            self._merger.merge(other, bases.merge_message(self._workspace.task()))
        return other is not None

    def _require_nothing_dropped(self, head: str, theirs: str) -> None:
        """Refuses to bring back what one side has dropped since the last push, as a merge or a push would."""
        git, remote, pushed = self._git, self._publisher.branch, self._publisher.record.pushed

        def keeps(side: str) -> bool:
            common = branches.common_ancestor(git, side, pushed)
            return common == pushed or (common is not None and trees.holds(git, side, common, pushed))

        if (here := keeps(head)) == keeps(theirs):
            return
        at = ("git", "-C", str(git.path))
        force = shlex.join([*at, "push", "--force-with-lease", remote.remote, f"HEAD:{remote.branch}"])
        follow = shlex.join([*at, "reset", "--keep", str(remote)])
        problem = (
            f"someone has taken work of the task off {remote}"
            if here
            else f"{remote} has work that was undone here"
        )
        ways = (
            f"vincent forces no push. Make the remote follow the task with `{force}`, "
            f"or the task the remote with `{follow}`"
        )
        raise ReasonedError(Reason.PULL_REQUEST_FAILED, f"{problem}, and {ways}")

    def _pass_checks(self) -> None:
        while not self._checks.pass_on(trees.of(self._git, "HEAD")):
            self.commit()

    def _renew_proof(self) -> None:
        """Proves the work again if it has been proved before, so that the receipt has a verdict on it."""
        with self._workspace.store.read() as db:
            was_proved = bool(stored.of_task(db, self._workspace.id))
        if was_proved and not proofs.about_present_change(self._workspace):
            proving.prove(self._attempt, proving.Wanted())
