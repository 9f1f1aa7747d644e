"""Waits for a task's turn in the merge queue, and meanwhile checks it on top of the entries ahead."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.halts import Requeue
from vincent.engine.steps import base_failures
from vincent.engine.steps.merge.checks import MergeChecks
from vincent.engine.workspace import intake, other_tree
from vincent.git import branches, merges, trees
from vincent.model.delivery import CheckedAhead, EntryState, PassedCheck, QueuedChange, QueueEntry
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Invocation
from vincent.model.reasons import QueuedReason, Reason
from vincent.store import merge_queue
from vincent.workflow.schema import MergeStep, TrialStep


class Turn:
    """The place of one merge in its queue. `attempt` is the merge's own, which need not be open yet."""

    def __init__(self, attempt: Attempt, step: MergeStep, base_ref: str) -> None:
        self._attempt, self._step, self._base_ref = attempt, step, base_ref
        self._job = attempt.job

    def wait(self) -> None:
        """Returns once the task is the first in line. Until then it raises Requeue."""
        job = self._job
        change = intake.to_land(job.workspace)
        with job.advancing(sync=True) as tx:
            merge_queue.join(tx, job.task, change)
        while True:
            with job.advancing() as tx:
                if (entry := merge_queue.get(tx, job.task.id)) is None:  # Changes have been asked for.
                    raise Requeue
                ahead = merge_queue.around(tx, entry)[0]
                if not entry.has_work(len(ahead), job.services.config().merge_queue.window):
                    break
                state = EntryState.CHECKING if ahead else EntryState.MERGING
                merge_queue.update(tx, job.task.id, state=state)
            if not ahead:
                self._let_another_fix_go_first(entry)
                return
            self._check_ahead(change, ahead)
            job.stop_if_asked()
        raise Requeue(QueuedReason.MERGE_QUEUE)

    def expect(self, tree: str) -> None:
        """Says which tree is about to land. Those behind are checked again if they counted on another."""
        with self._job.store.write(sync=False) as tx:
            if entry := merge_queue.get(tx, self._job.task.id):
                behind = merge_queue.around(tx, entry)[1]
                if behind and behind[0].rests_on not in (None, tree):
                    merge_queue.check_again(tx, self._job.task, behind)

    def _let_another_fix_go_first(self, entry: QueueEntry) -> None:
        """Holds an entry while another is fixed, if it is stacked on that one or conflicts too."""
        job = self._job
        with job.store.read() as db:
            aside = {it.task_id for it in merge_queue.for_same_base(db, entry) if not it.is_in_line}
        if not (aside and entry.change and self._must_wait(entry.change, aside)):
            return
        with job.advancing() as tx:
            if any(it.state is EntryState.FIXING for it in merge_queue.for_same_base(tx, entry)):
                merge_queue.step_aside(tx, job.task, EntryState.HELD)
            else:  # It has just come back, to its place ahead of this one.
                merge_queue.update(tx, job.task.id, state=EntryState.WAITING)
        raise Requeue(QueuedReason.MERGE_QUEUE)

    def _must_wait(self, change: QueuedChange, aside: Collection[int]) -> bool:
        if any(it.task_id in aside for it in change.carries):
            return True
        if not base_failures.allowed_rounds(self._job, self._step):
            return False
        git = self._job.worktree
        tip = branches.commit(git, self._base_ref)
        return tip is not None and intake.applied(git, change, tip, set()) is None

    def _check_ahead(self, change: QueuedChange | None, ahead: Sequence[QueueEntry]) -> None:
        """Records how the checks do on the expected tree. Whatever else goes wrong waits for its turn."""
        job, state = self._job, EntryState.CHECKED
        with suppress(ReasonedError):
            if change and not merges.in_progress(job.worktree):
                tree = self._expected_tree(change, ahead)
                state = self._run_checks(tree, ahead) if tree else EntryState.FAILING
        if job.interrupt.reason:
            raise Requeue
        with job.advancing() as tx:
            if (entry := merge_queue.get(tx, job.task.id)) and entry.state is EntryState.CHECKING:
                if state is EntryState.FAILING:
                    merge_queue.step_aside(tx, job.task, state)
                else:
                    merge_queue.update(tx, job.task.id, state=state)

    def _expected_tree(self, change: QueuedChange, ahead: Sequence[QueueEntry]) -> str | None:
        git, landed = self._job.worktree, set[int]()
        base = trees.of(git, self._base_ref)
        for it in ahead:
            if (
                it.change
                and it.state is not EntryState.FAILING
                and (tree := intake.applied(git, it.change, base, landed))
            ):
                base = tree
                landed |= {it.task_id, *(below.task_id for below in it.change.carries)}
        with self._job.store.write(sync=False) as tx:
            merge_queue.update(tx, self._job.task.id, rests_on=base)
        return intake.applied(git, change, base, landed)

    def _run_checks(self, tree: str, ahead: Sequence[QueueEntry]) -> EntryState:
        job, entry = self._job, self._entry()
        due = MergeChecks(self._attempt, self._step).yet_to_pass(tree)
        if not due or (entry and entry.ahead and entry.ahead.tree == tree):
            return EntryState.CHECKED
        ids = ", ".join(str(it.task_id) for it in ahead if it.state is not EntryState.FAILING) or "the base"
        step = TrialStep(id="__queue", name=f"check on top of {ids}", run="", allow_failure=True)
        attempt = Attempt(job, step, replace(self._attempt.place, aside=True), last_try=True)
        state = EntryState.CHECKED  # This stands if the attempt fails, and the merge then runs the checks.
        with attempt.opened(), other_tree.checked_out(job.workspace, tree) as files:
            state = self._run_each(attempt, due, tree, files)
        return state  # noqa: RET504

    def _run_each(
        self, attempt: Attempt, due: Sequence[Invocation], tree: str, files: other_tree.OtherTree
    ) -> EntryState:
        passed = []
        for check in due:
            began = time.monotonic()
            try:
                shell.run_as_trial(attempt, check, self._is_wanted)
            except ReasonedError as error:
                superseded = error.reason is Reason.CANCELED
                attempt.outcome.summary = (
                    "an entry ahead has changed" if superseded else "it fails there, which blames no one yet"
                )
                return EntryState.FAILING
            passed.append(PassedCheck(check, round(time.monotonic() - began, 3)))
            if not files.reset():
                attempt.outcome.summary = "the check changes files, and so runs in its turn"
                return EntryState.CHECKED
        attempt.outcome.summary = "it passes there"
        with self._job.store.write(sync=False) as tx:
            merge_queue.update(tx, self._job.task.id, ahead=CheckedAhead(tree, attempt.run_id, tuple(passed)))
        return EntryState.CHECKED

    def _is_wanted(self) -> bool:
        return (entry := self._entry()) is not None and entry.state is EntryState.CHECKING

    def _entry(self) -> QueueEntry | None:
        with self._job.store.read() as db:
            return merge_queue.get(db, self._job.task.id)
