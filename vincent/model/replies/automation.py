"""A machine's snapshot, and what a loop with a metric has measured."""

from typing import Literal, TypedDict


class MachineEdge(TypedDict):
    label: str
    goto: str


class MachineState(TypedDict):
    name: str
    kind: str
    is_current: bool
    is_visited: bool
    mark: str
    edges: list[MachineEdge]


class MachineTransition(TypedDict):
    seq: int
    state: str
    label: str
    goto: str
    detail: str
    line: str


class MachineEnd(TypedDict):
    status: Literal["ok", "failed", "stopped"]
    reason: str
    state: str
    transitions: int


class MachineNotification(TypedDict):
    ts: str
    state: str
    message: str
    level: str


class MachineSpend(TypedDict):
    cost_usd: float | None
    usd_partial: bool
    text: str
    input_tokens: int
    output_tokens: int
    in_flight_state: str | None


class MachineSnapshot(TypedDict):
    task_id: int
    machine: str
    initial: str
    current: str
    states: list[MachineState]
    transitions: list[MachineTransition]  # The latest, the oldest first.
    transition_count: int
    max_transitions: int
    ended: MachineEnd | None
    notifications: list[MachineNotification]
    spend: MachineSpend


class SampleReply(TypedDict):
    run_id: int
    iteration: int
    value: float | None
    values: list[float]
    unit: str
    kept: bool
    why: str
    tried: str
    suspect: list[str]
    commit: str
    checkpoint: str


class MetricReply(TypedDict):
    step_id: str
    command: str
    goal: str
    target: float | None
    baseline: float
    best: float
    is_current: bool  # The task's files are those of its best sample.
    samples: list[SampleReply]
