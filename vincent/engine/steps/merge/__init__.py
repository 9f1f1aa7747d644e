"""Lands a task on its base. The base moves only to a tree that has passed the checks."""

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import comments, findings, required_checks
from vincent.engine.evidence.anchors import Anchors
from vincent.engine.steps import base_failures, conflicts
from vincent.engine.steps.commit import chosen_message
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.merge import required_proof, squash_message, starting_point
from vincent.engine.steps.merge.checks import MergeChecks
from vincent.engine.steps.merge.turns import Turn
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import bases, committing, content, history, intake, landing, left_out, unlanded
from vincent.forges import text as forge_text
from vincent.git import branches, commits, trees
from vincent.git.command import GitError
from vincent.git.upstreams import RemoteBranch
from vincent.model.delivery import EntryState
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Landing
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.model.units import timestamp
from vincent.model.workspace import Carried
from vincent.store import merge_queue
from vincent.workflow.schema import MergeStep

_MOST_ROUNDS = 100


@perform.register
def _perform(step: MergeStep, job: Job, place: Place) -> None:
    def step_aside() -> None:
        with job.advancing() as tx:
            merge_queue.step_aside(tx, job.task, EntryState.FIXING)

    for attempt in base_failures.attempts_with_fixes(job, step, place, step_aside):
        try:
            upstream = _upstream(job, step)
        except ReasonedError as error:
            attempt.fail(error)
            continue
        into = job.task.branch.merge_into or ""
        job.workspace.upstream = upstream.tracking_ref if upstream else None
        turn = Turn(attempt, step, upstream.tracking_ref if upstream else f"refs/heads/{into}")
        turn.wait()
        checkout = job.workspace.stoppable_checkout()
        # The merge of a task that was cancelled, and has left the queue, may still be landing.
        with attempt.opened(), checkout.exclusive(f"merging into {into}"):
            _Merge(attempt, step, turn, into, upstream).run()
    with job.store.write(sync=False) as tx:
        merge_queue.leave(tx, job.task)


def _upstream(job: Job, step: MergeStep) -> RemoteBranch | None:
    """The remote's branch that the task lands on, if it is to be pushed. Raises if it has nowhere to land."""
    if job.task.branch.merge_into is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"{job.task.branch.base_branch} is no local branch")
    if (pushes := step.push) is None and not job.task.lands_with_parent:
        project = required_checks.project_commands(job.workspace)
        pushes = project.push or project.merge.push
    return intake.upstream_of(job.workspace.checkout(), job.task) if pushes else None


class _Merge:
    def __init__(
        self, attempt: Attempt, step: MergeStep, turn: Turn, into: str, upstream: RemoteBranch | None
    ) -> None:
        self._turn = turn
        self._upstream = upstream
        self._attempt = attempt
        self._step = step
        self._into = into
        self._job = job = attempt.job
        self._workspace = job.workspace
        self._git = job.worktree
        self._message = chosen_message(attempt, step)
        self._merger = conflicts.Merger(attempt, self._message)
        self._checks = MergeChecks(attempt, step)
        self._carries: tuple[Carried, ...] = ()

    def run(self) -> None:
        starting_point.keep(self._attempt)
        tree = None
        for _ in range(_MOST_ROUNDS):
            tip = self._observe_base()
            if not self._step.force:
                findings.require_none_blocking(self._job.store, self._job.task.id)
            self._merger.commit_pending(self._job.task.title)
            starting_point.require_as_checked(self._attempt, tree)
            if self._has_landed_as_it_is():
                self._name_what_stays(tip, trees.of(self._git, "HEAD"))
                return
            self._bring_in(tip)
            if (tree := trees.of(self._git, "HEAD")) == trees.of(self._git, tip):
                committing.require_nothing_hidden(self._workspace)
                self._say(f"nothing to merge: {self._upstream or self._into} has all of it")
                self._name_what_stays(tip, tree)
                return
            self._turn.expect(tree)
            if not self._checks.pass_on(tree):
                continue
            required_proof.require(self._attempt, self._step, self._carries)
            if landed := self._land(tip, tree):
                self._report(landed)
                self._name_what_stays(tip, tree)
                return
        raise GitError(f"{self._into} moved each of the {_MOST_ROUNDS} times that the task was ready to land")

    def _observe_base(self) -> str:
        """The base's tip.

        It is read again for each round, since the git of a killed daemon may move it at any time.
        """
        if self._upstream:
            tip = intake.fetched(self._workspace.stoppable_checkout().without_hooks(), self._upstream)
        elif not (tip := branches.tip(self._workspace.checkout(), self._into) or ""):
            raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the branch {self._into} does not exist")
        self._attempt.outcome.result = tip  # A failure is on this state of the base.
        landing.notice(self._workspace)
        return tip

    def _require_fixes_of_carried_tasks(self) -> None:
        """Refuses to land a lower task as it was before a blocking finding was fixed in it."""
        for carried in self._carries if not self._step.force else ():
            with self._job.store.read() as db:
                fixed = findings.fixed_after(db, carried.task_id, trees.of(self._git, carried.tip))
            if fixed and content.has_moved_on(self._workspace, carried):
                problem = f"it holds task {carried.task_id} from before the fix of {fixed[0].remark.title!r}"
                raise ReasonedError(
                    Reason.REVIEW_BLOCKED, f"{problem}. Run `vincent task merge {carried.task_id}` first"
                )

    def _has_landed_as_it_is(self) -> bool:
        """Whether HEAD is what last landed. Bringing the base in would then apply a revert of it here."""
        merged = self._workspace.task().merge.landed
        if not merged or merged.tip != branches.head(self._git):
            return False
        where = merged.ref if merged.into == self._into else f"refs/heads/{self._into}"
        if not unlanded.has_landing(self._git, self._workspace.upstream or where, merged):
            return False  # The base has been reset to before it.
        if merged.carried_by:
            self._say(f"nothing to merge: it landed with task {merged.carried_by}, as {merged.sha[:12]}")
        elif merged != self._job.task.merge.landed or self._job.history.runs(self._step, self._attempt.place):
            self._report(merged)  # A crash came before an earlier attempt could say so.
        else:
            landed = f"it landed on {merged.remote or merged.into} as {merged.sha[:12]}"
            self._say(f"nothing to merge: {landed}. If that was reverted, revert the revert")
        return True

    def _bring_in(self, tip: str) -> None:
        """Gives the branch the tree that is `tip` with the task's change applied to it."""
        planned = intake.plan(self._workspace, str(self._upstream or self._into), tip, self._step.method)
        self._carries = planned.carries
        self._require_fixes_of_carried_tasks()
        if planned.other:
            self._merger.merge(planned.other, bases.merge_message(self._workspace.task()))

    def _land(self, base: str, tree: str) -> Landing | None:
        """Lands the checked tree. None if the base or the task's branch has moved since the checks."""
        method, workspace = self._step.method, self._workspace
        if method != "squash" and history.made_by_setup(workspace):
            history.make_fit_to_share(workspace)
        tip, task = branches.head(self._git), workspace.task()
        if trees.of(self._git, tip) != tree:
            return None
        landing.require_whole(workspace, base, tip, self._into)
        intended, remote = task.merge.intended, str(self._upstream) if self._upstream else None
        earlier = intended and (intended.target_before, intended.tip, intended.method, intended.remote)
        # The git of a killed daemon may yet land its commit. Using the same one makes that harmless.
        if not intended or earlier != (base, tip, method, remote):
            parents, message = [base, tip] if method == "merge" else [base], self._message or task.title
            if method == "squash":
                message = squash_message.write(workspace, message, base, tip, self._carries)
            if task.github_issue:  # Its title may be a stranger's.
                message = forge_text.for_a_commit(message)
            sha = tip if method == "ff_only" else commits.of_tree(self._git, tree, parents, message)
            intended = Landing(
                self._into, sha, method, timestamp(), tip, base, self._checks.any_required, remote=remote
            )
        return landing.land(workspace, intended, self._upstream)

    def _report(self, landed: Landing) -> None:
        along = "".join(f", with task {it.task_id}" for it in self._carries)
        unchecked = "" if landed.checked else ", with no check to run"
        if self._upstream and (why := landing.follow_upstream(self._workspace, landed)):
            self._attempt.warn(f"your own {landed.into} was not moved along: {why}")
        self._say(
            f"merged into {landed.remote or landed.into} as {landed.sha[:12]}{along}{unchecked}", landed.sha
        )

    def _name_what_stays(self, tip: str, tree: str) -> None:
        lines = [
            f"not merged, since it is in the stash: {it.message}"
            for it in left_out.stashed(self._workspace, tree)
        ]
        if ignored := left_out.ignored_files(self._workspace):
            lines.append(f"not merged, since git ignores them: {first_few(ignored)}")
        if made := left_out.committed_setup_files(self._workspace, tip):
            lines.append(f"not merged, since they are as the project's setup made them: {first_few(made)}")
        lines += (
            f"not merged: what task {it.task_id} has done since this one started from it"
            for it in self._carries
            if content.has_moved_on(self._workspace, it)
        )
        with self._job.store.read() as db:
            unheeded = comments.unheeded(db, self._job.task, Anchors(self._git, tree))
            lines += (f"warning: {it}" for it in unheeded)
        self._attempt.say(*lines)

    def _say(self, summary: str, result: str = "") -> None:
        self._attempt.outcome.summary, self._attempt.outcome.result = summary, result
        self._attempt.say(summary)
