"""What a proof found out about a task's checks: whether they pass because of its change."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from vincent.model.rules import NOT_EMPTY, Rule, max_bytes, max_entries

Verdict = Literal[
    "proven",
    "unproven",
    "tests_only",
    "not_applicable",
    "blind",
    "tests_changed",
    "not_reproducible",
    "failed",
    "inconclusive",
]
Verdicts = Annotated[tuple[Verdict, ...], NOT_EMPTY]
TrialName = Literal["clean", "original_tests", "without_change", "sabotage", "baseline", "hunk"]
TrialOutcome = Literal["passed", "failed", "timed_out", "unavailable"]

USUALLY_ACCEPTED: tuple[Verdict, ...] = ("proven", "tests_only", "not_applicable")

_ONE_LINE = Rule(lambda text: text.strip() and "\n" not in text.strip(), "must be one pattern")
_Patterns = Annotated[tuple[Annotated[str, _ONE_LINE, max_bytes(1024)], ...], max_entries(1000)]


@dataclass(frozen=True, kw_only=True)
class ProofSettings:
    """The keys under `proof` in `.vincent/project.yaml`. The patterns are in gitignore's syntax."""

    accept: Verdicts | None = None  # With it, no other verdict merges.
    hunks: bool = False
    tests: _Patterns = ()
    harness: _Patterns = ()
    prose: _Patterns = ()
    code: _Patterns = ()


@dataclass(frozen=True, kw_only=True)
class ProofRequest:
    """A person's request for a proof."""

    check: Annotated[str, max_bytes(16384)] = ""  # In place of the task's checks.
    hunks: bool | None = None  # None leaves it to the project.


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One run of the checks on a constructed tree."""

    name: TrialName
    tree: str
    outcome: TrialOutcome
    exit_code: int | None = None
    duration_s: float
    task_id: int  # With `run_id`, the attempt that ran it. That may be an earlier proof's, or a lane's.
    run_id: int
    output: str = ""  # Its end, unless it passed.

    @property
    def answered(self) -> bool:
        return self.outcome in ("passed", "failed")


@dataclass(frozen=True)
class ChangedPaths:
    test: tuple[str, ...] = ()
    harness: tuple[str, ...] = ()
    prose: tuple[str, ...] = ()
    code: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lines:
    """A hunk's place in the proved tree. One that only takes lines out has the line that follows them."""

    path: str
    start_line: int
    end_line: int


@dataclass(frozen=True, kw_only=True)
class Hunks:
    """What came of putting each hunk of code back alone."""

    total: int
    untested: tuple[Lines, ...] = ()
    not_reached: int = 0


@dataclass(frozen=True, kw_only=True)
class Findings:
    verdict: Verdict
    summary: str
    evidence: str = ""
    checks: tuple[str, ...] = ()  # Their commands.
    trials: tuple[Trial, ...] = ()
    paths: ChangedPaths = field(default_factory=ChangedPaths)
    hunks: Hunks | None = None


@dataclass(frozen=True)
class Basis:
    """Digests of what a verdict depends on besides the change. Trials on one basis can be reused."""

    checks: tuple[str, ...] = ()
    project: str = ""  # Of the setup and the rules for paths.


@dataclass(frozen=True)
class Proof:
    id: int
    task_id: int
    run_id: int
    tree: str
    change: str  # A digest of the task's own change, which a newer base leaves as it is.
    basis: Basis
    found: Findings
    accepted: bool  # By a person, in spite of its verdict.
