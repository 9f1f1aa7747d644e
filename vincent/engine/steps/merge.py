"""Lands a task on its base. The base moves only to a tree that has passed the checks."""

from dataclasses import replace
from pathlib import Path

from vincent.engine import conflicts, shell
from vincent.engine.attempt import Attempt
from vincent.engine.evidence import gatekeeping
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts
from vincent.engine.review import findings
from vincent.engine.steps.dispatch import perform
from vincent.git import branches, commits, landing, snapshots, worktrees
from vincent.git.runner import GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Invocation, Landing
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.model.units import timestamp
from vincent.store import checkpoints, events, queue, tasks, verifications
from vincent.workflow.schema import MergeStep

_MOST_ROUNDS = 100
_MOST_REWRITES = 2  # A formatter among the checks settles after one.


@perform.register
def _perform(step: MergeStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            if (into := job.task.merge_into) is None:
                raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"{job.task.base_branch} is no local branch")
            # One at a time for each base, so that none spends its checks on a base that is about to move.
            with job.worktree.at(Path(job.project.path)).exclusive(f"merging into {into}"):
                _Merge(attempt, step, into).run()


class _Merge:
    def __init__(self, attempt: Attempt, step: MergeStep, into: str) -> None:
        self._attempt = attempt
        self._step = step
        self._into = into
        self._job = job = attempt.job
        self._worktree = job.worktree
        # Without the task's marker or interrupt: nothing may stop git halfway through the user's checkout.
        self._repository = job.checkout()
        self._message = attempt.render(step.message).strip() or job.task.title
        with job.store.read() as db:
            self._task = tasks.get(db, job.task.id)
            own = step.check and shell.prepare(step.check, attempt.context, step.check_timeout)
            self._checks = [own] if own else gatekeeping.required(db, self._task, step.check_timeout)

    def run(self) -> None:
        rewrites = 0
        for _ in range(_MOST_ROUNDS):
            base = self._observe_base()
            self._heed_findings()
            conflicts.commit_pending(self._attempt, self._task.title)
            if self._has_landed_as_it_is(base):
                return
            self._bring_in(base)
            tree = self._worktree.run("rev-parse", "HEAD^{tree}")
            if tree == self._worktree.run("rev-parse", f"{base}^{{tree}}"):
                self._say(f"nothing to merge: {self._into} has all of it")
                return
            if rewriter := self._check(tree):
                if (rewrites := rewrites + 1) > _MOST_REWRITES:
                    problem = f"`{rewriter.text}` changes tracked files each time that it runs"
                    raise ReasonedError(Reason.CHECK_FAILED, f"{problem}; untrack and ignore what it writes")
            elif self._land(base, tree):
                return
        raise GitError(f"{self._into} moved each of the {_MOST_ROUNDS} times that the task was ready to land")

    def _observe_base(self) -> str:
        """Read once for each round, since the git of a killed daemon may move the base at any time."""
        if (base := branches.tip(self._repository, self._into)) is None:
            raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the branch {self._into} does not exist")
        if (intended := self._task.landing) and landing.contains(self._repository, base, intended.sha):
            self._record(intended)  # The base moved, and a crash or a person came before we could say so.
        return base

    def _has_landed_as_it_is(self, base: str) -> bool:
        """Going on would bring any revert of it into the task, and wipe out the work there too."""
        merged = self._task.merged
        if not merged or merged.tip != self._worktree.run("rev-parse", "HEAD"):
            return False
        if not landing.contains(self._worktree, base, merged.sha):
            return False  # The base has been reset to before it.
        if not self._attempt.outcome.result:
            self._say(
                f"nothing to merge: it landed as {merged.sha[:12]}. If that was reverted, revert the revert"
            )
        return True

    def _heed_findings(self) -> None:
        with self._job.store.read() as db:
            if not self._step.force and (blocking := findings.blocking(db, self._task)):
                raise ReasonedError(Reason.REVIEW_BLOCKED, findings.objection(blocking))

    def _bring_in(self, base: str) -> None:
        if branches.is_ancestor(self._worktree, base, "HEAD"):
            return
        for squash in self._squashes():
            # The base has this work as a commit that git cannot tell is ours, and would find in conflict.
            if landing.contains(self._worktree, base, squash.sha) and branches.commit(
                self._worktree, squash.tip
            ):
                conflicts.merge(
                    self._attempt, squash.tip, f"Merge what landed as {squash.sha[:12]}", self._into
                )
                commits.merge(
                    self._worktree, squash.sha, f"Note that {squash.sha[:12]} is this work", "--strategy=ours"
                )
        conflicts.merge(self._attempt, base, f"Merge {self._into} into {self._task.branch_name}", self._into)

    def _squashes(self) -> list[Landing]:
        """Of the tasks that this one is stacked on, the lowest first, and then its own."""
        with self._job.store.read() as db:
            chain = [*reversed(queue.stacked_on(db, self._task)), self._task]
        return [task.merged for task in chain if task.merged and task.merged.method == "squash"]

    def _check(self, tree: str) -> Invocation | None:
        """Gives a check that passed but changed the tree, if one did."""
        for check in self._checks:
            if not self._has_passed(check, tree):
                try:
                    shell.run_check(self._attempt, check)
                finally:
                    self._drop_additions(tree)
                if not self._has_passed(check, tree):
                    return check
        return None

    def _drop_additions(self, tree: str) -> None:
        """A check's caches and reports are no part of the work, however the check ended."""
        worktree = replace(self._worktree, interrupt=None)
        with self._job.store.read() as db:
            after = checkpoints.latest(db, self._task.id)
            run = next(reversed(verifications.of_task(db, self._task.id)), None)
        if not (run and after and run.only_added and (run.tree_before, run.tree_after) == (tree, after.tree)):
            return
        if added := list(snapshots.changes(worktree, tree, after.tree)):
            names = first_few(added)
            told = f"left out what appeared during the check, which commit {after.sha[:12]} keeps: {names}"
            self._attempt.transcript.output("run", "stdout", [told])
            snapshots.restore_files(worktree, tree)

    def _has_passed(self, check: Invocation, tree: str) -> bool:
        with self._job.store.read() as db:
            return gatekeeping.has_passed(verifications.of_task(db, self._task.id), check, tree)

    def _land(self, base: str, tree: str) -> bool:
        method, tip = self._step.method, self._worktree.run("rev-parse", "HEAD")
        if self._worktree.run("rev-parse", f"{tip}^{{tree}}") != tree:
            return False  # Someone has committed in the worktree since the checks.
        if local := worktrees.beyond_a_checkpoint(self._worktree):
            raise GitError(f"the task has {local}, so {self._into} would point to what nobody else can get")
        intended = self._task.landing
        # The git of a killed daemon may yet land its commit. Using the same one makes that harmless.
        if not intended or (intended.target_before, intended.tip, intended.method) != (base, tip, method):
            parents = [base, tip] if method == "merge" else [base]
            sha = (
                tip if method == "ff_only" else commits.of_tree(self._worktree, tree, parents, self._message)
            )
            intended = Landing(self._into, sha, method, timestamp(), tip, base, bool(self._checks))
        with self._job.advancing(sync=True) as tx:
            tasks.update(tx, self._task.id, landing=intended)
        if landed := landing.advance(self._repository, self._into, base, intended.sha):
            self._record(intended)
        return landed

    def _record(self, landed: Landing) -> None:
        with self._job.store.write() as tx:
            tasks.update(tx, self._task.id, merged=replace(landed, at=timestamp()), landing=None)
            events.append_for(
                tx,
                self._task,
                "task.merged",
                {"into": landed.into, "sha": landed.sha, "method": landed.method},
            )
        self._task = replace(self._task, merged=landed, landing=None)
        self._attempt.outcome.result = landed.sha
        unchecked = "" if landed.checked else ", with no check to run"
        self._say(f"merged into {landed.into} as {landed.sha[:12]}{unchecked}")

    def _say(self, summary: str) -> None:
        self._attempt.outcome.summary = summary
        self._attempt.transcript.output("run", "stdout", [summary])
