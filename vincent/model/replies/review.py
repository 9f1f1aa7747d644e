"""Review panels and findings, and the comparison of competing lanes."""

from typing import Literal, TypedDict, final

from vincent.model.review import Disposition, Severity


class LocationReply(TypedDict):
    path: str
    side: Literal["head", "base"]
    start_line: int | None
    end_line: int | None


class ResolutionReply(TypedDict):
    disposition: Disposition
    reason: str


class RemarkReply(TypedDict):
    title: str
    location: LocationReply
    severity: Severity
    category: str
    detail: str
    quote: str
    sources: list[str]


class FindingReply(RemarkReply):
    finding_id: str
    task_id: int
    status: Literal["open", "resolved"]
    pre_existing: bool
    anchor_state: Literal["current", "outdated"]
    delivery: Literal["waiting", "acted_on", "withdrawn"] | None
    resolution: ResolutionReply | None
    created_at: str


class VoteReply(TypedDict):
    reviewer_index: int
    reviewer: str
    model_route: str
    focus: str
    verdict: Literal["pass", "block", "abstain"]
    summary: str
    error: str
    said: str
    finding_ids: list[str]
    blocking_ids: list[str]
    dropped: int


class PanelTarget(TypedDict):
    base: str
    head_tree: str


class PanelReply(TypedDict):
    panel_id: str
    run_id: int
    target: PanelTarget
    block_on: str
    rule_sources: list[str]
    reviewers: list[VoteReply]
    completion: Literal["complete", "inconclusive"]
    created_at: str


Freshness = Literal["current", "stale", "unknown"]


class ReviewReply(TypedDict):
    version: int
    panels: list[PanelReply]
    findings: list[FindingReply]
    open_counts: dict[Severity, int]
    freshness: Freshness


class TriageReply(TypedDict):
    """What came of adding, resolving, reopening or fixing a finding."""

    request_id: str
    finding_id: str
    version: int
    status: str


@final
class CandidateReply(TypedDict):
    task_id: int
    lane_id: str
    agent: str
    tip: str
    verification: str
    proof: str | None
    blocking_findings: int
    lines_changed: int
    cost_usd: float | None
    out_because: str


class ComparisonReply(TypedDict):
    ranked_by: Literal["judge", "mechanical"]
    rationale: str
    winner: int | None
    ranking: list[CandidateReply]
