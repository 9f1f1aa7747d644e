"""Makes one proof of a task's files as they are, and records it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from vincent.engine.attempts import checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import proofs, required_checks
from vincent.engine.evidence.trial_trees import TrialTrees
from vincent.engine.steps.prove.trials import OUTPUT_BYTES, NoAnswerError, Trials
from vincent.engine.steps.prove.verdicts import Judge, inconclusive
from vincent.engine.tasks import position
from vincent.engine.workspace import content
from vincent.engine.workspace.files import Workspace
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.proof import Basis, Findings, Proof, Trial
from vincent.model.reasons import Reason
from vincent.model.records import ProjectCommands
from vincent.model.text import last_bytes, one_line
from vincent.store import proofs as stored
from vincent.store import step_runs, tasks, verifications

_USUAL_TIME_FOR_HUNKS = 600.0
# After these a person is likely to mend something that no digest shows, and then to ask again.
UNSETTLED = ("inconclusive", "not_reproducible")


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


def commands_for(workspace: Workspace) -> ProjectCommands:
    """Today's project file. The task's own setup stands if a person rewrote it, or the file has none."""
    task, today = workspace.task(), required_checks.project_commands(workspace)
    own = task.settings.commands
    if position.SETUP in task.progress.edits or not (today.setup or today.teardown):
        return replace(today, setup=own.setup, teardown=own.teardown)
    return today


def basis_of(workspace: Workspace, checks: Iterable[Invocation], commands: ProjectCommands) -> Basis:
    """The basis of a proof. A lane and its parent have the same, although their worktrees differ."""
    anywhere = (replace(required_checks.pointed_at(workspace, it, "."), timeout=None) for it in checks)
    rules = replace(commands.proof, accept=None, hunks=False)
    return Basis(tuple(sorted(map(_digest_of, anywhere))), _digest_of([commands.setup, rules]))


def _digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(shapes.to_data(value), sort_keys=True).encode()).hexdigest()[:24]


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
        attempt.transcript.output("run", "stdout", [f"{found.verdict}: {found.summary}"])
        attempt.outcome.result, attempt.outcome.summary = found.verdict, f"{found.verdict}: {found.summary}"
        return proof

    def _look(self) -> None:
        self._files = content.of(self._workspace, self._workspace.checkpoint(Checkpoint.UNLISTED))
        self._change = content.change(self._workspace, self._files)

    def _find(self, held: ExitStack) -> Findings:
        workspace, wanted, commands = self._workspace, self._wanted, commands_for(self._workspace)
        self._checks = wanted.checks or required_checks.to_prove(workspace, self._change.tree)
        self._basis = basis_of(workspace, self._checks, commands)
        if content.end_tree(workspace, self._files) is None:
            raise NoAnswerError(
                "a repository inside the worktree has work that no commit of the task would hold"
            )
        if (nothing := self._nothing_to_prove(self._sort(commands))) and not wanted.just_failed:
            return nothing
        if red := self._check_in_the_worktree():
            self._checks = {red.check: self._checks[red.check]}
            self._basis = basis_of(workspace, self._checks, commands)
        trees = (
            self._trees if self._trees and self._trees.clean == self._change.tree else self._sort(commands)
        )
        self._trials = Trials(self._attempt, held, trees.clean, list(self._checks), commands, self._earlier())
        judge = Judge(workspace, trees, self._trials, has_setup=bool(commands.setup.strip()))
        if red:
            return judge.of_red(one_line(red.check.text, 200), red.output)
        found = self._nothing_to_prove(trees) or judge.of_green()
        hunks = commands.proof.hunks if wanted.hunks is None else wanted.hunks
        if hunks and found.verdict in ("proven", "unproven", "blind", "tests_changed"):
            return judge.with_hunks(found, wanted.max_time or _USUAL_TIME_FOR_HUNKS)
        return found

    def _sort(self, commands: ProjectCommands) -> TrialTrees:
        texts = [text for it in self._checks for text in (it.text, *it.values.values())]
        change = self._change
        self._trees = TrialTrees(self._workspace.git, change.start, change.tree, texts, commands.proof)
        return self._trees

    def _nothing_to_prove(self, trees: TrialTrees) -> Findings | None:
        if not self._checks:
            why = "There is no check to prove. `vincent init` finds the project's."
        elif not trees.of_kind("test", "harness", "code"):
            why = "Only prose changed." if trees.of_kind("prose") else "Nothing changed."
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
            run = verifications.latest_of(db, self._job.task.id, check)
        return run is not None and run.outcome == "passed" and run.saw(self._change.tree)

    def _last_failure(self) -> _Red | None:
        with self._job.store.read() as db:
            for check in self._checks:
                if (run := verifications.latest_of(db, self._job.task.id, check)) and run.outcome == "failed":
                    output = step_runs.get(db, run.task_id, run.run_id).failure_output
                    return _Red(check, last_bytes(output, OUTPUT_BYTES))
        return None

    def _earlier(self) -> list[Trial]:
        """The trials of the task and its lanes that ran these checks after this setup."""
        with self._job.store.read() as db:
            owners = (self._job.task, *tasks.descendants(db, self._job.task.id))
            made = [it for owner in owners for it in stored.of_task(db, owner.id) if it.basis == self._basis]
        return [trial for it in made if it.found.verdict not in UNSETTLED for trial in it.found.trials]
