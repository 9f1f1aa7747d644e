"""Doctor's report, and what `--fix` did."""

from typing import Literal, NotRequired, TypedDict, final

from vincent.model.replies.agents import ProbedAgent
from vincent.model.replies.daemon import DatabaseFile, Vitals


class LoosePermission(TypedDict):
    path: str
    mode: str
    expected_mode: str
    remediation: str


class PathsGroup(TypedDict):
    config_dir: str
    data_dir: str
    config_file: str
    config_file_exists: bool
    config_parses: bool
    config_permissions: list[LoosePermission]
    config_error: NotRequired[str]


class NotRunning(TypedDict):
    status: Literal["not_running"]


class Unresponsive(TypedDict):
    status: Literal["unresponsive"]
    pid: int


DaemonGroup = Vitals | NotRunning | Unresponsive


class GitGroup(TypedDict):
    version: str | None
    oldest_supported: str
    error: NotRequired[str]


class LogGroup(TypedDict):
    path: str
    exists: bool
    size_bytes: int
    mod_time: str | None
    tail: list[str]


class DatabaseContents(TypedDict, total=False):
    """What could be read from the database. Without a daemon, that is at most the first two."""

    schema_version: int
    integrity_check: str
    table_rows: dict[str, int]
    oldest_event_at: str | None
    workflow_snapshot_bytes: int
    error: str


class DatabaseGroup(DatabaseFile, DatabaseContents):
    known: bool
    newest_migration: int


class StorageOrphan(TypedDict):
    path: str
    kind: str
    task_id: int | None
    size_bytes: int
    skip: NotRequired[str]
    detail: NotRequired[str]


class StorageGroup(TypedDict):
    worktrees_dir: str
    disk_free_bytes: int
    disk_total_bytes: int
    min_free_disk_bytes: int
    worktree_count: int
    worktree_bytes: int
    transcript_bytes: int
    orphans_known: bool
    orphans: list[StorageOrphan]


class LastBackup(TypedDict):
    path: str
    bytes: int
    created_at: str
    age_seconds: int
    exists: bool


class UnreconciledTask(TypedDict):
    task_id: int
    state: str
    open_step_runs: int


class TasksGroup(TypedDict):
    known: bool
    total: int
    counts: dict[str, int]
    unreconciled: list[UnreconciledTask]


class RunnerReply(TypedDict):
    name: str
    type: str
    default: bool
    available: bool
    error: NotRequired[str]


class DoctorProblem(TypedDict):
    group: str
    message: str


@final
class DoctorReport(TypedDict):
    generated_at: str
    paths: PathsGroup
    daemon: DaemonGroup
    git: GitGroup
    log: LogGroup
    database: DatabaseGroup
    storage: StorageGroup
    backup: LastBackup | None
    tasks: TasksGroup
    runners: list[RunnerReply]
    agents: list[ProbedAgent]
    problems: list[DoctorProblem]


class RemedyReply(TypedDict):
    action: str
    target: str
    status: Literal["done", "skipped", "failed"]
    freed_bytes: NotRequired[int]
    detail: NotRequired[str]


@final
class FixReply(TypedDict):
    actions: list[RemedyReply]
    report: DoctorReport
