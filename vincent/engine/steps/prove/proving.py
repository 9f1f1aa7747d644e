"""Makes one proof of a task's files as they are, and records it."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from vincent.engine.attempts import checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import proofs, required_checks, verification
from vincent.engine.evidence.trial_trees import TrialTrees
from vincent.engine.steps.prove.trials import OUTPUT_BYTES, NoAnswerError, Trials
from vincent.engine.steps.prove.verdicts import Judge, inconclusive
from vincent.engine.workspace import content, left_out
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.proof import Basis, Findings, Proof, Trial
from vincent.model.reasons import Reason
from vincent.model.records import ProjectCommands
from vincent.model.text import last_bytes, one_line
from vincent.store import proofs as stored
from vincent.store import step_runs, tasks, verifications

_USUAL_TIME_FOR_HUNKS = 600.0


@dataclass(frozen=True, kw_only=True)
class Wanted:
    checks: Mapping[Invocation, str] | None = None  # With their keys, in place of the task's own.
    hunks: bool | None = None
    max_time: float | None = None
    just_failed: bool = False  # A check has only just failed, so it need not run again.


@dataclass(frozen=True)
class _Red:
    check: Invocation
    output: str


def prove(attempt: Attempt, wanted: Wanted) -> Proof:
    """Records a proof as a part of the attempt, and says its verdict there. Only a stop raises."""
    return _Proving(attempt, wanted).run()


def record_no_answer(attempt: Attempt, reason: str) -> Proof:
    return _Proving(attempt, Wanted()).record(inconclusive(reason))


class _Proving:
    def __init__(self, attempt: Attempt, wanted: Wanted) -> None:
        self._attempt, self._wanted = attempt, wanted
        self._job, self._workspace = attempt.job, attempt.job.workspace
        self._basis = Basis()
        self._checks: Mapping[Invocation, str] = {}
        self._trees: TrialTrees | None = None
        self._trials: Trials | None = None
        self._look()

    def run(self) -> Proof:
        try:
            with ExitStack() as held:
                found = self._find(held)
        except NoAnswerError as error:
            found = inconclusive(str(error), error.output)
        except ReasonedError as error:
            if self._job.interrupt.reason:
                raise
            found = inconclusive(str(error).encode(errors="replace").decode())
        return self.record(found)

    def record(self, found: Findings) -> Proof:
        job, attempt, change = self._job, self._attempt, self._change
        found = replace(
            found,
            checks=tuple(it.text for it in self._checks),
            trials=tuple(self._trials.made) if self._trials else (),
            paths=self._trees.paths() if self._trees else found.paths,
        )
        digest = proofs.digest(change.git, change.start, change.tree)
        with job.advancing(sync=True) as tx:
            proof = stored.insert(tx, job.task, attempt.run_id, change.tree, digest, self._basis, found)
        attempt.say(f"{found.verdict}: {found.summary}")
        attempt.outcome.result, attempt.outcome.summary = found.verdict, f"{found.verdict}: {found.summary}"
        return proof

    def _look(self) -> None:
        self._files = content.of(self._workspace, self._workspace.checkpoint(Checkpoint.UNLISTED))
        self._change = content.change(self._workspace, self._files)

    def _find(self, held: ExitStack) -> Findings:
        workspace, wanted, commands = self._workspace, self._wanted, proofs.commands_for(self._workspace)
        self._checks = wanted.checks or required_checks.to_prove(workspace, self._change.tree)
        self._basis = proofs.basis_of(workspace, self._checks, commands)
        if content.end_tree(workspace, self._files) is None:
            raise NoAnswerError(
                "a repository inside the worktree has work that no commit of the task would hold"
            )
        if (nothing := self._nothing_to_prove(self._sort(commands))) and not wanted.just_failed:
            return nothing
        if red := self._check_in_the_worktree():
            self._checks = {red.check: self._checks[red.check]}
            self._basis = proofs.basis_of(workspace, self._checks, commands)
        trees = self._trees
        if not trees or trees.clean != self._change.tree:
            trees = self._sort(commands)
        self._trials = Trials(self._attempt, held, trees.clean, list(self._checks), commands, self._earlier())
        judge = Judge(workspace, trees, self._trials, bool(commands.setup.strip()), self._usual_seconds())
        if red:
            return judge.of_red(one_line(red.check.text, 200), red.output)
        found = self._nothing_to_prove(trees) or judge.of_green()
        hunks = commands.proof.hunks if wanted.hunks is None else wanted.hunks
        if hunks and found.verdict in ("proven", "unproven", "blind", "tests_changed"):
            return judge.with_hunks(found, wanted.max_time or _USUAL_TIME_FOR_HUNKS)
        return found

    def _sort(self, commands: ProjectCommands) -> TrialTrees:
        texts = [text for it in self._checks for text in (it.text, *it.values.values())]
        change, by_tools = self._change, left_out.made_by_tools(self._workspace, self._change.tree)
        self._trees = TrialTrees(
            self._workspace.git, change.start, change.tree, texts, commands.proof, by_tools
        )
        return self._trees

    def _nothing_to_prove(self, trees: TrialTrees) -> Findings | None:
        if not self._checks:
            why = "There is no check to prove. `vincent init` finds the project's."
        elif not trees.of_kind("test", "harness", "code"):
            why = "Only prose changed, so no trial was run." if trees.of_kind("prose") else "Nothing changed."
        else:
            return None
        return Findings(verdict="not_applicable", summary=why)

    def _check_in_the_worktree(self) -> _Red | None:
        """Runs the checks that have yet to pass on these files, and gives the first that fails."""
        attempt = self._attempt
        if self._wanted.just_failed and (red := self._last_failure()):
            return red
        for _ in range(checks.MOST_REWRITES + 1):
            for check in (it for it in self._checks if not self._has_passed(it)):
                before = self._workspace.checkpoint("before_verification", attempt.run_id)
                try:
                    checks.run(attempt, check, before, self._checks[check])
                except ReasonedError as error:
                    if error.reason is not Reason.CHECK_FAILED:
                        raise
                    return _Red(check, last_bytes(attempt.outcome.output, OUTPUT_BYTES))
                finally:
                    self._look()
            if all(map(self._has_passed, self._checks)):
                return None
        raise checks.never_settles(check)

    def _has_passed(self, check: Invocation) -> bool:
        with self._job.store.read() as db:
            return verification.stands(db, self._job.task.id, check, self._change.tree)

    def _usual_seconds(self) -> float:
        with self._job.store.read() as db:
            runs = [verifications.latest_of(db, self._job.task.id, it) for it in self._checks]
        return sum(it.duration_s for it in runs if it)

    def _last_failure(self) -> _Red | None:
        with self._job.store.read() as db:
            for check in self._checks:
                if (run := verifications.latest_of(db, self._job.task.id, check)) and run.outcome == "failed":
                    output = step_runs.get(db, run.task_id, run.run_id).failure_output
                    return _Red(check, last_bytes(output, OUTPUT_BYTES))
        return None

    def _earlier(self) -> list[Trial]:
        """The task's and its lanes' trials of these checks after this setup, since a person's retry."""
        task = self._job.task
        with self._job.store.read() as db:
            owners = (task, *tasks.joined_descendants(db, task.id))
            made = [it for owner in owners for it in stored.of_task(db, owner.id) if it.basis == self._basis]
        kept = (it for it in made if it.task_id != task.id or it.run_id > task.progress.retry_floor)
        return [trial for it in kept if it.found.verdict not in proofs.UNSETTLED for trial in it.found.trials]
