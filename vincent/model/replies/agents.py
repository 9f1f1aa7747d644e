"""Agents: what each can do, what its probe found, and its usage window."""

from typing import Literal, NotRequired, TypedDict

from vincent.model.replies.workflows import ChosenValue


class QuotaReply(TypedDict):
    spent: bool
    used_percent: None
    window: None
    observed_at: str
    resets_at: str
    resets_at_reported: bool
    source: str


class ProbedAgent(TypedDict):
    """What doctor tells of an agent."""

    name: str
    available: bool
    logged_in: bool | None
    path: NotRequired[str]
    version: NotRequired[str]
    error: NotRequired[str]


class BriefAgent(ProbedAgent):
    """What /info tells of an agent."""

    supports_input: bool
    quota: QuotaReply | None


class AgentReply(BriefAgent):
    protocol: str
    input_verdict: Literal["supported", "unsupported", "unknown"]
    supports_steer: bool
    supports_resume: bool
    permission_modes: list[str]
    models: list[ChosenValue]
    efforts: list[ChosenValue]
    default_model: str
    default_effort: str
    probed_at: str
    probe_error: str | None
    default: bool


class AgentList(TypedDict):
    agents: list[AgentReply]
