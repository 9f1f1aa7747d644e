"""A task's proof."""

from typing import TypedDict


class TrialReply(TypedDict):
    name: str
    outcome: str
    exit_code: int | None
    duration_s: float
    run_id: int
    task_id: int


class PathsReply(TypedDict):
    test: list[str]
    harness: list[str]
    prose: list[str]
    code: list[str]


class LinesReply(TypedDict):
    path: str
    start_line: int
    end_line: int


class HunksReply(TypedDict):
    total: int
    not_reached: int


class ProofReply(TypedDict):
    task_id: int
    run_id: int
    verdict: str
    summary: str
    evidence: str
    tree: str
    current: bool
    acceptable: bool  # A `prove` step with no `accept` of its own would pass.
    accepted: bool  # By a person.
    checks: list[str]
    trials: list[TrialReply]
    paths: PathsReply
    untested: list[LinesReply]
    hunks: HunksReply | None
