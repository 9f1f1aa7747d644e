"""The keys of config.yaml, with their defaults."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal
from urllib.parse import urlsplit

from vincent.model.assignment import Api, Price
from vincent.model.rules import (
    NOT_EMPTY,
    Count,
    Dollars,
    Environment,
    Positive,
    Rule,
    Timeout,
    VariableName,
    at_least,
    matching,
)
from vincent.model.states import State
from vincent.model.units import Duration, Size


def listen_address(listen: str) -> tuple[str, int] | None:
    """The host and port, if they are on loopback."""
    host, _, port = listen.rpartition(":")
    host = "127.0.0.1" if host == "localhost" else host.strip("[]")
    try:
        valid = ipaddress.ip_address(host).is_loopback and 0 <= int(port) <= 65535
    except ValueError:
        return None
    return (host, int(port)) if valid else None


def _can_be_reached(url: str) -> bool:
    try:
        return urlsplit(url).port != 0
    except ValueError:
        return False


_Url = Annotated[str, Rule(_can_be_reached, "must have a valid host, and a port from 1 to 65535")]
_Listen = Annotated[str, Rule(listen_address, "must be a loopback address and a port, such as 127.0.0.1:0")]
_SERVER = r"https?://(?:[A-Za-z0-9._-]+|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?"
_PLAIN = r"[A-Za-z0-9._~%/-]"
_NOT_AN_ADDRESS = "must be an address that starts with http:// or https://, with no user or password"
_Absolute = Annotated[str, matching(r"/.*|~(/.*)?", "must be an absolute path, or start with ~/")]
_Name = Annotated[str, matching(r"[A-Za-z0-9][A-Za-z0-9_.-]*", "must be letters, digits, '-', '_' or '.'")]


def is_base_url(url: str) -> bool:
    return _can_be_reached(url) and re.fullmatch(rf"{_SERVER}(?:/[A-Za-z0-9._~%/:@-]*)?", url) is not None


@dataclass(frozen=True)
class Timeouts:
    agent_timeout: Timeout = field(default=Duration.parse("60m"))
    command_timeout: Timeout = field(default=Duration.parse("15m"))
    input_timeout: Timeout = field(default=Duration.parse("24h"))


@dataclass(frozen=True)
class ParallelLimits:
    max_parallel: Positive = 4


@dataclass(frozen=True)
class FanOutLimits:
    max_depth: Positive = 3
    max_tasks: Positive = 64


@dataclass(frozen=True)
class LoopLimits:
    max_iterations: Positive = 10


@dataclass(frozen=True)
class IncludeLimits:
    max_depth: Positive = 5


@dataclass(frozen=True)
class EnvironmentPolicy:
    inherit: Literal["all", "none"] | tuple[str, ...] = "all"
    unset: tuple[str, ...] = ()
    forge_tokens: bool = False
    set: Environment = field(default_factory=dict)


@dataclass(frozen=True)
class AgentSettings:
    protocol: Literal["exec", "acp"] | None = None
    command: tuple[str, ...] = ()
    path: str = ""
    args: tuple[str, ...] = ()
    env: Environment = field(default_factory=dict)


@dataclass(frozen=True)
class ProviderSettings:
    api: Api | None = None
    base_url: Annotated[str, Rule(is_base_url, _NOT_AN_ADDRESS)] | None = None
    key_env: (
        Annotated[str, matching(r"|[A-Za-z_][A-Za-z0-9_]*", "must be the name of a variable, not the key")]
        | None
    ) = None
    timeout: Timeout = field(default=Duration.parse("10m"))


@dataclass(frozen=True)
class ModelSettings:
    context: Annotated[int, at_least(2048)] | None = None
    max_output: Positive | None = None
    images: bool | None = None
    price: Price | None = None


@dataclass(frozen=True)
class McpServer:
    command: Annotated[tuple[str, ...], NOT_EMPTY]
    env: Environment = field(default_factory=dict)
    timeout: Timeout = field(default=Duration.parse("2m"))


@dataclass(frozen=True)
class BuiltinSettings:
    model: str = ""
    max_turns: Positive = 200
    mcp_servers: Mapping[_Name, McpServer] = field(default_factory=dict)


@dataclass(frozen=True)
class RunnerSettings:
    type: Literal["sandbox", "slurm", "prefix"]
    network: bool | None = None  # A sandbox has one unless this is false.
    writable: tuple[_Absolute, ...] = ()
    args: tuple[str, ...] = ()
    command: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ntfy:
    url: Annotated[
        _Url,
        matching(
            rf"{_SERVER}(?:/{_PLAIN}+)?/[A-Za-z0-9_-]{{1,64}}/?",
            "must be a topic's address, such as https://ntfy.sh/my-topic",
        ),
    ]
    token_env: VariableName | None = None


@dataclass(frozen=True)
class Webhook:
    url: Annotated[_Url, matching(rf"{_SERVER}(?:[/?][!-~]*)?", _NOT_AN_ADDRESS)]


@dataclass(frozen=True)
class Notify:
    on: tuple[State, ...] = ()
    command: tuple[str, ...] = ()
    ntfy: Ntfy | None = None
    webhook: Webhook | None = None


@dataclass(frozen=True)
class Web:
    enabled: bool = True
    url: Annotated[_Url, matching(rf"|{_SERVER}(?:/{_PLAIN}*)?", _NOT_AN_ADDRESS)] = ""


@dataclass(frozen=True)
class GitHub:
    enabled: bool = True
    api_url: str = "https://api.github.com"
    poll_interval: Timeout = field(default=Duration.parse("1m"))


@dataclass(frozen=True)
class GitLab:
    enabled: bool = True
    api_url: str = "https://gitlab.com/api/v4"
    poll_interval: Timeout = field(default=Duration.parse("1m"))


@dataclass(frozen=True)
class MergeQueueLimits:
    window: Positive = 4


@dataclass(frozen=True)
class Board:
    group_by: tuple[Literal["project", "workflow", "state"], ...] = ("project", "workflow")


@dataclass(frozen=True)
class Tui:
    board: Board = field(default_factory=Board)


@dataclass(frozen=True)
class Config:
    listen: _Listen = "127.0.0.1:0"
    max_parallel_tasks: Positive = 3
    branch_template: str = ""
    defaults: Timeouts = field(default_factory=Timeouts)
    delete_empty_branch_on_archive: bool = True
    delete_merged_branch_on_archive: bool = False
    delete_remote_branch_on_archive: bool = False
    transcript_retention_days: Count = 90
    transcript_max_bytes: Size = field(default=Size.parse("512MB"))
    usage_limit_recheck_interval: Timeout = field(default=Duration.parse("15m"))
    max_task_cost_usd: Dollars = 0
    max_task_tokens: Count = 0
    max_daily_cost_usd: Dollars = 0
    min_free_disk: Size = field(default=Size.parse("1GB"))
    parallel: ParallelLimits = field(default_factory=ParallelLimits)
    fan_out: FanOutLimits = field(default_factory=FanOutLimits)
    loop: LoopLimits = field(default_factory=LoopLimits)
    include: IncludeLimits = field(default_factory=IncludeLimits)
    merge_queue: MergeQueueLimits = field(default_factory=MergeQueueLimits)
    environment: EnvironmentPolicy = field(default_factory=EnvironmentPolicy)
    default_agent: str = ""
    agents: Mapping[_Name, AgentSettings] = field(default_factory=dict)
    providers: Mapping[_Name, ProviderSettings] = field(default_factory=dict)
    models: Mapping[str, ModelSettings] = field(default_factory=dict)
    builtin: BuiltinSettings = field(default_factory=BuiltinSettings)
    default_runner: str = ""
    runners: Mapping[_Name, RunnerSettings] = field(default_factory=dict)
    notify: Notify = field(default_factory=Notify)
    web: Web = field(default_factory=Web)
    github: GitHub = field(default_factory=GitHub)
    gitlab: GitLab = field(default_factory=GitLab)
    log_level: Literal["debug", "info", "warn", "error"] = "info"
    debug: bool = False
    tui: Tui = field(default_factory=Tui)
