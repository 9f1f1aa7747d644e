"""The daemon itself, and its refusals."""

from typing import Literal, NotRequired, TypedDict, final

from vincent.model.replies.agents import BriefAgent


class ErrorReply(TypedDict):
    code: str
    message: str
    details: NotRequired[dict[str, object]]


@final
class Refusal(TypedDict):
    error: ErrorReply


class HealthReply(TypedDict):
    status: Literal["ok"]
    version: str


class Vitals(TypedDict):
    status: Literal["running"]
    version: str
    pid: int
    port: int
    started_at: str
    uptime_seconds: int


class DatabaseSizes(TypedDict):
    size_bytes: int
    wal_bytes: int
    shm_bytes: int
    total_bytes: int


class DatabaseFile(DatabaseSizes):
    path: str


class InfoReply(Vitals):
    commit: str
    built: str
    listen: str
    max_parallel_tasks: int
    orphans: int
    database: DatabaseFile
    agents: list[BriefAgent]


class BoardSettings(TypedDict):
    group_by: list[str]


class TuiSettings(TypedDict):
    board: BoardSettings


class ConfigReply(TypedDict):
    """The settings that clients act on. The reply has every other key of config.yaml too."""

    max_parallel_tasks: int
    tui: TuiSettings
