"""Runs the trials that a verdict needs, in order, and words the verdict with its evidence."""

import time
from dataclasses import dataclass, replace

from vincent.engine.evidence.trial_trees import TrialTrees
from vincent.engine.steps.prove.trials import NoAnswerError, Trials
from vincent.engine.workspace import left_out
from vincent.engine.workspace.files import Workspace
from vincent.git import trees, untracked
from vincent.model.proof import Findings, Hunks, Trial, TrialName, Verdict
from vincent.model.text import first_bytes, first_few
from vincent.model.units import KIB

_PATCH_BYTES = 6 * KIB
_NOT_FOUND = 127
_ON: dict[TrialName, str] = {
    "clean": "in a fresh checkout",
    "original_tests": "with the base's tests",
    "without_change": "without the change",
    "sabotage": "with the changed code broken",
    "baseline": "on the base",
}


@dataclass(frozen=True)
class Judge:
    """Judges a change whose checks have run in its worktree. Raises NoAnswerError where it cannot."""

    workspace: Workspace
    trees: TrialTrees
    trials: Trials
    has_setup: bool
    usual_seconds: float  # What the checks took in the worktree.

    def of_red(self, command: str, output: str) -> Findings:
        return _found("failed", f"The check `{command}` fails. {self._about_the_base()}", output)

    def of_green(self) -> Findings:
        if (clean := self._ask("clean", self.trees.clean)).outcome == "failed":
            return _found("not_reproducible", self._why_not_reproducible(), clean.output)
        original = self.trees.original_tests()
        if original and (trial := self._ask("original_tests", original)).outcome == "failed":
            if self.trials.have_drifted:
                self._require_again(clean)
            return self._tests_changed(trial)
        if not self.trees.of_kind("code"):
            return self._tests_only()
        without = self.trees.without_change()
        if (trial := self._ask("without_change", without)).outcome == "failed":
            self._require_again(trial)
            self._require_tests_in_code_kept()
            if not original or self.trials.have_drifted:  # Or a check that passes only once proves anything.
                self._require_again(clean)
            return _found("proven", "The check fails without the change, and passes with it.", trial.output)
        if (broken := self.trees.sabotage()) and self._ask("sabotage", broken).outcome == "passed":
            return _found("blind", self._why_blind())
        return _found(
            "unproven",
            "The check passes without the change too, so no test tells the new code from the old. "
            "That is right for a refactoring; new behaviour needs a test.",
        )

    def with_hunks(self, found: Findings, seconds: float) -> Findings:
        """Puts each hunk of code back alone, for as long as there is time."""
        hunks, deadline = self.trees.hunks(), time.monotonic() + seconds
        untested, answered = list(hunks), len(hunks)
        if found.verdict != "blind":
            untested, answered = [], 0
            # Half of a change can loop for ever, and must not take the time of all the other hunks.
            longest = 30 + 10 * self.trials.made[0].duration_s
            for hunk in hunks:
                if (left := deadline - time.monotonic()) <= 0:
                    break
                label = f"without {hunk.place.path}:{hunk.place.start_line}"
                trial = self.trials.run(
                    "hunk", self.trees.without_hunk(hunk), label=label, timeout=min(left, longest)
                )
                answered += trial.answered
                untested += [hunk] * (trial.outcome == "passed")
        places = sorted((it.place for it in untested), key=lambda it: (it.path, it.start_line))
        return replace(
            found, hunks=Hunks(total=len(hunks), untested=tuple(places), not_reached=len(hunks) - answered)
        )

    def _ask(self, name: TrialName, tree: str) -> Trial:
        longest = max([self.usual_seconds, *(it.duration_s for it in self.trials.made)])
        # The old code may hang, which is often the very fault that the task mends.
        trial = self.trials.run(name, tree, timeout=None if name == "clean" else 120 + 10 * longest)
        if not trial.answered:
            fate = "ran out of time" if trial.outcome == "timed_out" else "could not run to its end"
            raise NoAnswerError(f"the check {fate} {_ON[name]}", trial.output)
        return trial

    def _require_again(self, first: Trial) -> None:
        if (second := self._ask(first.name, first.tree)).outcome != first.outcome:
            answers = f"the check {first.outcome} and then {second.outcome} {_ON[first.name]}"
            raise NoAnswerError(f"{answers}, so it is flaky or keeps state", first.output or second.output)

    def _require_tests_in_code_kept(self) -> None:
        """Refuses a failure that may be of a test which came back with the code, and which the task undid."""
        if (files := self.trees.altered_tests_in_code()) and self._is_base_red():
            problem = f"the base is red, and the task changed tests inside {first_few(files)}"
            raise NoAnswerError(f"{problem}, which cannot be put back without its code")

    def _is_base_red(self) -> bool:
        return self._ask("baseline", self.trees.base).outcome == "failed"

    def _about_the_base(self) -> str:
        try:
            if not self._is_base_red():
                return "On the base it passes, so the change breaks it."
        except NoAnswerError as error:
            return f"It is not known whether the base fails too, since {error}."
        if self.trials.made[-1].exit_code == _NOT_FOUND:
            return "On the base it fails too, since a program is not found."
        return "On the base it fails too, so it was red before."

    def _tests_only(self) -> Findings:
        summary, patch = "Only tests or their harness changed, and the check passes.", self._altered_tests()
        if any(it.startswith("-") and not it.startswith("--- ") for it in patch.split("\n")):
            return _found(
                "tests_only", f"{summary} Lines of them are gone, so see that it tests no less.", patch
            )
        return _found("tests_only", summary)

    def _altered_tests(self) -> str:
        patch = self.trees.altered_tests()
        return first_bytes(patch, _PATCH_BYTES) + "\n…" * (len(patch) > _PATCH_BYTES)

    def _tests_changed(self, trial: Trial) -> Findings:
        summary = (
            "The check fails with the base's tests and harness, "
            "so it passes only because those were changed. "
            "That is right if the behaviour was meant to change, and is otherwise a weakened test."
        )
        evidence = f"{self._altered_tests()}\n\nWith the base's tests:\n{trial.output}"
        return _found("tests_changed", summary, evidence.strip())

    def _why_not_reproducible(self) -> str:
        fresh = self.trials.directory
        present = [*left_out.ignored_files(self.workspace), *untracked.ignored_stores(self.workspace.steady)]
        missing = [it for it in present if not (fresh and (fresh / it).exists())]
        parts = ["The check passes in the task's worktree, and fails in a fresh checkout of the same files."]
        if missing:
            parts.append(f"Only the worktree has these, which git ignores: {first_few(missing, 10)}.")
        else:
            by_hand = f"what was put into {first_few(present)} by hand, or on " if present else ""
            parts.append(f"It may be flaky, or depend on {by_hand}something outside the repository.")
        if not self.has_setup:
            parts.append(
                "The project has no `setup` to install what the check needs; `vincent init` finds one."
            )
        return " ".join(parts)

    def _why_blind(self) -> str:
        files = [it for it in self.trees.of_kind("code") if it.new.is_file]
        if all(it.is_added for it in files):
            cause = "Nothing that the check runs uses these new files."
        else:
            cause = "Either no test reaches them, or the check uses an installed or built copy of the code."
        names = first_few([trees.printable(it.path) for it in files])
        return f"The check still passes with the changed code broken, so it never reads it: {names}. {cause}"


def inconclusive(reason: str, output: str = "") -> Findings:
    return _found("inconclusive", f"Nothing is proved, since {reason.rstrip('.')}.", output)


def _found(verdict: Verdict, summary: str, evidence: str = "") -> Findings:
    return Findings(verdict=verdict, summary=summary, evidence=evidence)
