"""Lands a task on its base. The base moves only to a tree that has passed the checks."""

import shlex
from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import comments, findings
from vincent.engine.evidence.anchors import Anchors
from vincent.engine.steps import conflicts
from vincent.engine.steps.commit import chosen_message
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.merge import required_proof, squash_message
from vincent.engine.steps.merge.checks import MergeChecks
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import bases, committing, content, landing, left_out, unlanded
from vincent.engine.workspace.merging import Other
from vincent.git import branches, commits, submodules, trees, unsaved
from vincent.git.command import GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Landing
from vincent.model.reasons import Reason
from vincent.model.text import first_few, one_line
from vincent.model.units import timestamp
from vincent.model.workspace import Carried
from vincent.store import checkpoints, tasks
from vincent.workflow.schema import MergeStep

_MOST_ROUNDS = 100


@perform.register
def _perform(step: MergeStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            if (into := job.task.branch.merge_into) is None:
                raise ReasonedError(
                    Reason.BASE_BRANCH_MISSING, f"{job.task.branch.base_branch} is no local branch"
                )
            # One at a time for each base, so that none spends its checks on a base that is about to move.
            with job.worktree.at(job.workspace.checkout().path).exclusive(f"merging into {into}"):
                _Merge(attempt, step, into).run()


class _Merge:
    def __init__(self, attempt: Attempt, step: MergeStep, into: str) -> None:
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
        self._keep_starting_point()
        for _ in range(_MOST_ROUNDS):
            tip = self._observe_base()
            self._heed_findings()
            self._merger.commit_pending(self._job.task.title)
            if self._has_landed_as_it_is():
                self._name_what_stays(tip, trees.of(self._git, "HEAD"))
                return
            self._bring_in(tip)
            if (tree := trees.of(self._git, "HEAD")) == trees.of(self._git, tip):
                committing.require_nothing_hidden(self._workspace)
                self._say(f"nothing to merge: {self._into} has all of it")
                self._name_what_stays(tip, tree)
                return
            if not self._checks.pass_on(tree):
                continue
            required_proof.require(self._attempt, self._step, self._carries)
            if landed := self._land(tip, tree):
                self._report(landed)
                self._name_what_stays(tip, tree)
                return
        raise GitError(f"{self._into} moved each of the {_MOST_ROUNDS} times that the task was ready to land")

    def _keep_starting_point(self) -> None:
        """Takes the checkpoint that a cancel of `task merge` goes back to.

        It refuses files other than those that the person asked to merge.
        """
        job, asked = self._job, self._workspace.task().follow_up
        if not asked or not asked.merges or asked.checkpoint:
            return
        start = self._workspace.checkpoint(Checkpoint.UNLISTED)
        retried = job.history.failures(self._step, self._attempt.place)  # Then they are merged as they are.
        if (wanted := asked.expected_tree) and not start.tree.startswith(wanted) and not retried:
            problem = f"its files have changed since the merge of tree {wanted[:12]} was asked for"
            raise ReasonedError(Reason.WORKTREE_DIRTY, problem)
        with job.advancing(sync=True) as tx:
            kept = checkpoints.repeat(tx, start, self._attempt.run_id)
            tasks.update(tx, job.task.id, follow_up=replace(asked, checkpoint=kept.id))

    def _observe_base(self) -> str:
        """The base's tip.

        It is read again for each round, since the git of a killed daemon may move it at any time.
        """
        if (tip := branches.tip(self._workspace.checkout(), self._into)) is None:
            raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the branch {self._into} does not exist")
        landing.notice(self._workspace)
        return tip

    def _heed_findings(self) -> None:
        with self._job.store.read() as db:
            if not self._step.force and (blocking := findings.blocking(db, tasks.get(db, self._job.task.id))):
                raise ReasonedError(Reason.REVIEW_BLOCKED, findings.objection(blocking))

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
        if not merged or merged.tip != self._git.run("rev-parse", "HEAD"):
            return False
        if not unlanded.has_landing(self._git, f"refs/heads/{self._into}", merged):
            return False  # The base has been reset to before it.
        if merged.carried_by:
            self._say(f"nothing to merge: it landed with task {merged.carried_by}, as {merged.sha[:12]}")
        elif merged != self._job.task.merge.landed or self._job.history.runs(self._step, self._attempt.place):
            self._report(merged)  # A crash came before an earlier attempt could say so.
        else:
            landed = f"it landed on {merged.into} as {merged.sha[:12]}"
            self._say(f"nothing to merge: {landed}. If that was reverted, revert the revert")
        return True

    def _bring_in(self, tip: str) -> None:
        """Gives the branch the tree that is `tip` with the task's change applied to it."""
        git, store, task = self._git, self._job.store, self._workspace.task()
        base = self._workspace.base(head := self._workspace.head())
        left = unlanded.of(store, git, task, base.current)
        self._carries = left.carries
        self._require_fixes_of_carried_tasks()
        start = bases.shared_with(git, task, base, left.start, tip)
        incoming = bases.incoming(git, base.current, tip, left)
        if self._step.method != "squash" and (dropped := incoming.history[:-1]):
            start = self._start_of_history(start, tip, dropped)
        if start != tip or not branches.is_ancestor(git, tip, head):
            self._merger.merge(Other(self._into, start, tip, incoming), bases.merge_message(task))

    def _start_of_history(self, start: str, tip: str, lacking: tuple[str, ...]) -> str:
        """Where to count the change from when the method lands the branch's history too.

        That may bring commits of the remote branch that the task started from, and no others that the base
        lacks.
        """
        git, remote = self._git, f"refs/remotes/{self._job.task.branch.base_branch}"
        if all(branches.contains(git, remote, it) for it in lacking) and (
            common := branches.common_ancestor(git, start, tip)
        ):
            return common
        listing = git.run("log", "--format=%h (%s)", "--max-count=100", *lacking, f"^{tip}", "--")
        names = first_few([one_line(line, 80) for line in listing.split("\n")])
        problem = f"{self._into} has dropped commits that the method {self._step.method} would bring back"
        raise ReasonedError(Reason.BASE_REWRITTEN, f"{problem}: {names}")

    def _land(self, base: str, tree: str) -> Landing | None:
        """Lands the checked tree. None if the base or the task's branch has moved since the checks."""
        method, workspace = self._step.method, self._workspace
        tip, task = self._git.run("rev-parse", "HEAD"), workspace.task()
        if trees.of(self._git, tip) != tree:
            return None
        if local := unsaved.beyond_a_checkpoint(self._git, workspace.setup_files(workspace.base(tip))):
            raise GitError(f"the task has {local}, so {self._into} would point to what nobody else can get")
        if pointers := submodules.undeclared(self._git, trees.differences(self._git, base, tree)):
            remove = shlex.join(["git", "-C", str(workspace.path), "rm", "--", *pointers])
            problem = f"{pointers[0]} was a repository of its own, and would land as an empty directory"
            raise GitError(f"{problem}. Take it out with `{remove}`")
        intended = task.merge.intended
        # The git of a killed daemon may yet land its commit. Using the same one makes that harmless.
        if not intended or (intended.target_before, intended.tip, intended.method) != (base, tip, method):
            parents, message = [base, tip] if method == "merge" else [base], self._message or task.title
            if method == "squash":
                message = squash_message.write(workspace, message, base, tip, self._carries)
            sha = tip if method == "ff_only" else commits.of_tree(self._git, tree, parents, message)
            intended = Landing(self._into, sha, method, timestamp(), tip, base, self._checks.any_required)
        return landing.land(workspace, intended)

    def _report(self, landed: Landing) -> None:
        self._attempt.outcome.result = landed.sha
        along = "".join(f", with task {it.task_id}" for it in self._carries)
        unchecked = "" if landed.checked else ", with no check to run"
        self._say(f"merged into {landed.into} as {landed.sha[:12]}{along}{unchecked}")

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
            lines += (
                f"warning: {it}" for it in comments.unheeded(db, self._job.task, Anchors(self._git, tree))
            )
        if lines:
            self._attempt.transcript.output("run", "stdout", lines)

    def _say(self, summary: str) -> None:
        self._attempt.outcome.summary = summary
        self._attempt.transcript.output("run", "stdout", [summary])
