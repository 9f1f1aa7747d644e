"""The records of a normalized transcript: what an agent did, and what vincent noted."""

from typing import Literal, NotRequired, TypedDict

from vincent.model.replies.tasks import PendingInputReply


class AgentText(TypedDict):
    type: Literal["agent.output", "agent.thinking"]
    text: str
    partial: NotRequired[bool]  # Only in the detailed format, as are a tool's `text` and `edits`.


class Edit(TypedDict):
    path: str
    old: str
    new: str


class _ToolDetails(TypedDict):
    text: NotRequired[str]
    edits: NotRequired[list[Edit]]


class ToolCall(TypedDict):
    name: str
    summary: NotRequired[str]
    call_id: NotRequired[str]


class ToolCalls(_ToolDetails):
    type: Literal["agent.tool_use"]
    tools: list[ToolCall]


class ToolResult(TypedDict):
    call_id: NotRequired[str]
    name: NotRequired[str]
    summary: NotRequired[str]
    is_error: NotRequired[bool]


class ToolResults(_ToolDetails):
    type: Literal["agent.tool_result"]
    results: list[ToolResult]


class _Usage(TypedDict):
    input_tokens: NotRequired[int]
    output_tokens: NotRequired[int]
    cache_read_tokens: NotRequired[int]
    cache_write_tokens: NotRequired[int]
    cost_usd: NotRequired[float]


class AgentUsage(_Usage):
    type: Literal["agent.usage"]


class AgentResult(_Usage):
    type: Literal["agent.result"]
    result_text: NotRequired[str]
    is_error: NotRequired[bool]


class AgentError(TypedDict):
    type: Literal["agent.error"]
    message: str


class PlanItem(TypedDict):
    title: str
    status: str


class AgentPlan(TypedDict):
    type: Literal["agent.plan"]
    items: list[PlanItem]


class AgentNotice(TypedDict):
    type: Literal["agent.notice"]
    text: str


class RawLine(TypedDict):
    """A line of an agent's that its adapter does not know."""

    type: Literal["agent.raw"]
    line: str


class _Note(TypedDict):
    """One of vincent's own records. Only these have a time."""

    ts: str


class OutputLine(_Note):
    type: Literal["vincent.output"]
    phase: str
    stream: str
    text: str
    partial: NotRequired[bool]  # The line goes on in the stream's next record.


class StepStarted(_Note):
    type: Literal["vincent.step_started"]
    task_id: int
    step_id: str
    attempt: int
    agent: str | None
    model: str | None
    effort: str | None
    prompt: NotRequired[str]
    resumes: NotRequired[str]


class StepFinished(_Note):
    type: Literal["vincent.step_finished"]
    state: str
    failure_reason: str | None
    exit_code: int | None
    check_exit_code: int | None


class CommandStarted(_Note):
    type: Literal["vincent.command_started"]
    phase: str
    shell: str
    command: str
    cwd: str
    variables: NotRequired[dict[str, str]]


class InputRequest(_Note, PendingInputReply):
    type: Literal["vincent.input_request"]
    summary: str
    policy: str


class InputResponse(_Note):
    type: Literal["vincent.input_response"]
    source: Literal["user", "policy"]
    allow: bool
    answers: NotRequired[dict[str, str | list[str]]]
    message: NotRequired[str]


class InputTimeout(_Note):
    type: Literal["vincent.input_timeout"]
    timeout: str


class SteerNote(_Note):
    type: Literal["vincent.steer"]
    text: str


class ErrorNote(_Note):
    type: Literal["vincent.error"]
    error: str


class WarningNote(_Note):
    type: Literal["vincent.warning"]
    warning: str


class DebugNote(_Note):
    type: Literal["vincent.debug"]
    argv: list[str]
    cwd: str
    timeout: str
    max_bytes: int


class LimitReached(_Note):
    type: Literal["vincent.transcript_limit"]
    max_bytes: int


class Match(TypedDict):
    offset: int
    text: str


class Matches(TypedDict):
    matches: list[Match]
    next_offset: int | None  # Where to go on, if the search stopped before the end.


TranscriptRecord = (
    AgentText
    | ToolCalls
    | ToolResults
    | AgentUsage
    | AgentResult
    | AgentError
    | AgentPlan
    | AgentNotice
    | RawLine
    | OutputLine
    | StepStarted
    | StepFinished
    | CommandStarted
    | InputRequest
    | InputResponse
    | InputTimeout
    | SteerNote
    | ErrorNote
    | WarningNote
    | DebugNote
    | LimitReached
)
