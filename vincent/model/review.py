"""Second opinions: what reviewers found, and how competing lanes were ranked."""

from dataclasses import dataclass
from typing import Annotated, Literal

from vincent.model.rules import Positive, Text, max_bytes
from vincent.model.units import KIB

Severity = Literal["block", "warn", "nit"]
BlockOn = Literal["any", "all", "model_quorum", "none"]
Disposition = Literal["fixed", "false_positive", "intentional", "wont_fix", "duplicate", "pre_existing"]

SEVERITIES: tuple[Severity, ...] = ("block", "warn", "nit")


@dataclass(frozen=True)
class Location:
    """A place in a file. Without lines, it is the whole file."""

    path: Annotated[Text, max_bytes(4 * KIB)]
    side: Literal["head", "base"] = "head"
    start_line: Positive | None = None
    end_line: Positive | None = None

    def __str__(self) -> str:
        lines = "-".join(dict.fromkeys(str(line) for line in (self.start_line, self.end_line) if line))
        place = f"{self.path}:{lines}" if lines else self.path
        return f"{place} (in the base)" if self.side == "base" else place


@dataclass(frozen=True, kw_only=True)
class Remark:
    """One finding as a reviewer or a person words it."""

    title: Annotated[Text, max_bytes(KIB)]
    location: Location
    severity: Severity = "warn"
    category: Annotated[str, max_bytes(256)] = ""
    detail: Annotated[str, max_bytes(16 * KIB)] = ""


@dataclass(frozen=True, kw_only=True)
class Grounded(Remark):
    """A remark whose location is in the reviewed trees."""

    quote: str = ""  # The lines that it is about, by which it is known again once they have moved.
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Resolution:
    disposition: Disposition
    reason: Annotated[str, max_bytes(16 * KIB)] = ""


@dataclass(frozen=True)
class ReviewFinding:
    id: int
    task_id: int
    remark: Grounded
    tree: str  # Where it was last seen.
    pre_existing: bool
    by_person: bool
    resolution: Resolution | None
    steer_id: int | None  # The message in which it last went to the agent.
    created_at: str

    @property
    def blocks(self) -> bool:
        return self.resolution is None and self.remark.severity == "block" and not self.pre_existing


@dataclass(frozen=True, kw_only=True)
class Vote:
    reviewer: str  # Its agent, model and focus.
    model_route: str
    focus: str = ""
    verdict: Literal["pass", "block", "abstain"]
    summary: str = ""
    error: str = ""
    said: str = ""  # Its own word, which is not enough either way.
    finding_ids: tuple[int, ...] = ()
    blocking_ids: tuple[int, ...] = ()  # For one that abstains, those of its own that are still open.
    dropped: int = 0  # Findings whose location is not in the reviewed trees.


@dataclass(frozen=True)
class Votes:
    cast: tuple[Vote, ...]


@dataclass(frozen=True)
class Panel:
    id: int
    task_id: int
    run_id: int
    base: str
    tree: str
    roster: str
    block_on: str
    rules: str  # The paths of the rule files that it was given, a line each.
    verdicts: Votes
    created_at: str

    @property
    def voters(self) -> list[Vote]:
        return [vote for vote in self.verdicts.cast if vote.verdict != "abstain"]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    task_id: int
    lane_id: str
    agent: str
    tip: str = ""  # The commit that was ranked.
    verification: str
    proof: str | None = None  # Its verdict, if the lanes were proved.
    blocking_findings: int
    lines_changed: int
    cost_usd: float | None = None
    out_because: str = ""  # Why it cannot win.


@dataclass(frozen=True, kw_only=True)
class Comparison:
    ranked_by: Literal["judge", "mechanical"]
    rationale: str
    winner: int | None = None
    ranking: tuple[Candidate, ...]
