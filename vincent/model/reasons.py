"""Why an attempt failed or a task waits."""

from enum import StrEnum, auto


class Reason(StrEnum):
    NONZERO_EXIT = auto()
    CHECK_FAILED = auto()
    OUTPUT_INVALID = auto()
    TIMEOUT = auto()
    AGENT_ERROR = auto()
    AGENT_UNAVAILABLE = auto()
    AGENT_UNAUTHENTICATED = auto()
    USAGE_LIMIT = auto()
    INPUT_TIMEOUT = auto()
    INPUT_PROTOCOL_ERROR = auto()
    INPUT_UNSUPPORTED = auto()
    RESTRICTED_UNSUPPORTED = auto()
    TEMPLATE_ERROR = auto()
    CONDITION_ERROR = auto()
    LOOP_LIMIT = auto()
    MACHINE_FAILED = auto()
    TRANSCRIPT_LIMIT = auto()
    COST_LIMIT = auto()
    SHELL_UNAVAILABLE = auto()
    RUNNER_UNAVAILABLE = auto()
    SETUP_FAILED = auto()
    REJECTED = auto()
    REVIEW_BLOCKED = auto()
    NOT_PROVEN = auto()
    CANCELED = auto()
    PAUSED = auto()
    INTERRUPTED = auto()
    INVALID_SNAPSHOT = auto()
    PLATFORM_UNSUPPORTED = auto()
    MERGE_CONFLICT = auto()
    BASE_DIRTY = auto()
    BASE_REWRITTEN = auto()
    PUSH_REJECTED = auto()
    PULL_REQUEST_CLOSED = auto()
    PULL_REQUEST_FAILED = auto()
    WRONG_BRANCH = auto()
    WORK_STASHED = auto()
    LANE_FAILED = auto()
    DEPENDENCY_FAILED = auto()
    PROJECT_PATH_MISSING = auto()
    BASE_BRANCH_MISSING = auto()
    BRANCH_EXISTS = auto()
    BRANCH_NAME_INVALID = auto()
    WORKTREE_DIRTY = auto()
    WORKTREE_MISSING = auto()
    WORKTREE_PATH_OCCUPIED = auto()
    GIT_ERROR = auto()
    INTERNAL_ERROR = auto()


class QueuedReason(StrEnum):
    USAGE_LIMIT = auto()
    RETRY_BACKOFF = auto()
    DEPENDENCY = auto()
    DISK_LOW = auto()
    MERGE_QUEUE = auto()
    PULL_REQUEST = auto()
    WAITING = auto()
    DAILY_BUDGET = auto()


WAITS_TO_LAND = (QueuedReason.MERGE_QUEUE, QueuedReason.PULL_REQUEST)
# The step ran and failed by itself. `allow_failure` covers these, and never our failure to start it.
OWN_FAILURES = frozenset(
    {
        Reason.NONZERO_EXIT,
        Reason.CHECK_FAILED,
        Reason.OUTPUT_INVALID,
        Reason.AGENT_ERROR,
        Reason.TIMEOUT,
        Reason.TRANSCRIPT_LIMIT,
    }
)
# A machine's state has ended as `failed`. Any other reason is trouble around the work, and blocks the task.
STATE_FAILURES = OWN_FAILURES | {
    Reason.INPUT_TIMEOUT,
    Reason.LOOP_LIMIT,
    Reason.MERGE_CONFLICT,
    Reason.NOT_PROVEN,
    Reason.PULL_REQUEST_CLOSED,
    Reason.PULL_REQUEST_FAILED,
    Reason.PUSH_REJECTED,
    Reason.REVIEW_BLOCKED,
}

# Another attempt could end differently. Anything else blocks at once, whatever retries are left.
RETRYABLE = OWN_FAILURES | {
    Reason.INPUT_TIMEOUT,
    Reason.INPUT_PROTOCOL_ERROR,
    Reason.LANE_FAILED,
    Reason.GIT_ERROR,
}
