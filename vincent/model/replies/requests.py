"""The built-in agent's requests to its model."""

from typing import Any, Literal, TypedDict


class RequestUsage(TypedDict):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float | None


class RequestSummary(TypedDict):
    seq: int
    ts: str
    run_id: int
    step_id: str
    seat: str
    provider: str
    model: str
    model_call_id: str
    request_id: str
    outcome: Literal["incomplete", "completed", "failed", "interrupted"]
    status: int
    stop_reason: str
    usage: RequestUsage | None
    error: str


class SentRequest(TypedDict):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]


class ReceivedResponse(TypedDict):
    status: int
    headers: dict[str, str]
    body: Any


class RequestRecord(RequestSummary):
    request: SentRequest
    response: ReceivedResponse
