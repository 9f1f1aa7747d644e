"""The states of tasks and attempts, and the one table of moves between task states."""

from enum import StrEnum, auto


class State(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    AWAITING_INPUT = auto()
    AWAITING_GATE = auto()
    AWAITING_CHILDREN = auto()
    BLOCKED = auto()
    PAUSED = auto()
    DONE = auto()
    ABORTED = auto()
    ARCHIVED = auto()


class Action(StrEnum):
    """What a person can do to a task."""

    ANSWER = auto()
    APPROVE = auto()
    ARCHIVE = auto()
    CANCEL = auto()
    CHECK = auto()
    FOLLOW_UP = auto()
    MERGE = auto()
    PAUSE = auto()
    PROVE = auto()
    REJECT = auto()
    REOPEN = auto()
    REPAIR = auto()
    RESUME = auto()
    RETRY = auto()
    REVISE = auto()
    SKIP = auto()
    STEER = auto()
    SYNC = auto()


class Move(StrEnum):
    """What the engine does to a task."""

    ADMIT = auto()
    ASK = auto()
    WITHDRAW_QUESTION = auto()
    OPEN_GATE = auto()
    AWAIT_LANES = auto()
    JOIN = auto()
    BLOCK = auto()
    REQUEUE = auto()
    FINISH = auto()
    ANSWER_AGAIN = auto()


class RunState(StrEnum):
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    INTERRUPTED = auto()
    SKIPPED = auto()
    STOPPED = auto()
    APPROVED = auto()
    REJECTED = auto()


# Where each trigger leads from each state. Of several destinations the first is the usual one; the others
# honour a requested pause, follow a machine's edge, or return a follow-up, a check or a cancelled merge to
# the state it came from.
TRANSITIONS: dict[State, dict[Action | Move, tuple[State, ...]]] = {
    State.QUEUED: {
        Action.CANCEL: (State.ABORTED, State.DONE),
        Action.PAUSE: (State.PAUSED,),
        Action.REVISE: (State.QUEUED,),
        Move.ADMIT: (State.RUNNING,),
        Move.BLOCK: (State.BLOCKED,),
    },
    State.RUNNING: {
        Action.CANCEL: (State.ABORTED, State.DONE),
        Action.PAUSE: (State.RUNNING,),
        Action.REVISE: (State.RUNNING,),
        Action.STEER: (State.RUNNING,),
        Move.ASK: (State.AWAITING_INPUT,),
        Move.OPEN_GATE: (State.AWAITING_GATE,),
        Move.AWAIT_LANES: (State.AWAITING_CHILDREN,),
        Move.BLOCK: (State.BLOCKED,),
        Move.REQUEUE: (State.QUEUED, State.PAUSED),
        Move.FINISH: (State.DONE, State.ABORTED),
    },
    State.AWAITING_INPUT: {
        Action.ANSWER: (State.RUNNING,),
        Action.CANCEL: (State.ABORTED, State.DONE),
        Action.PAUSE: (State.AWAITING_INPUT,),
        Action.REVISE: (State.AWAITING_INPUT,),
        Move.WITHDRAW_QUESTION: (State.RUNNING,),
        Move.BLOCK: (State.BLOCKED,),
        Move.REQUEUE: (State.QUEUED, State.PAUSED),
    },
    State.AWAITING_GATE: {
        Action.APPROVE: (State.QUEUED,),
        Action.REJECT: (State.BLOCKED, State.QUEUED),
        Action.REVISE: (State.QUEUED,),
        Action.CHECK: (State.QUEUED,),
        Action.SKIP: (State.QUEUED,),
        Action.CANCEL: (State.ABORTED,),
    },
    State.AWAITING_CHILDREN: {
        Action.CANCEL: (State.ABORTED,),
        Action.REVISE: (State.AWAITING_CHILDREN,),
        Move.JOIN: (State.QUEUED,),
    },
    State.BLOCKED: {
        Action.RETRY: (State.QUEUED,),
        Action.REPAIR: (State.QUEUED,),
        Action.REVISE: (State.QUEUED,),
        Action.CHECK: (State.QUEUED,),
        Action.PROVE: (State.QUEUED,),
        Action.SKIP: (State.QUEUED, State.DONE, State.ABORTED),
        Action.CANCEL: (State.ABORTED, State.DONE),
    },
    State.PAUSED: {
        Action.RESUME: (State.QUEUED,),
        Action.REVISE: (State.PAUSED,),
        Action.CHECK: (State.QUEUED,),
        Action.CANCEL: (State.ABORTED, State.DONE),
    },
    State.DONE: {
        Action.MERGE: (State.QUEUED,),
        Action.SYNC: (State.QUEUED,),
        Action.PROVE: (State.QUEUED,),
        Action.REVISE: (State.QUEUED,),
        Action.CHECK: (State.QUEUED,),
        Action.FOLLOW_UP: (State.QUEUED,),
        Action.ARCHIVE: (State.ARCHIVED,),
    },
    State.ABORTED: {
        Action.REOPEN: (State.PAUSED,),
        Action.PROVE: (State.QUEUED,),
        Action.REVISE: (State.QUEUED,),
        Action.CHECK: (State.QUEUED,),
        Action.FOLLOW_UP: (State.QUEUED,),
        Action.ARCHIVE: (State.ARCHIVED,),
    },
    State.ARCHIVED: {
        Action.REOPEN: (State.DONE, State.ABORTED),
        Move.ANSWER_AGAIN: (State.QUEUED,),
    },
}

HOLDS_SLOT = frozenset({State.RUNNING, State.AWAITING_INPUT})
NEEDS_PERSON = frozenset({State.AWAITING_INPUT, State.AWAITING_GATE, State.BLOCKED})
WAITS_FOR_PERSON = NEEDS_PERSON | {State.PAUSED}
# Nothing runs in the task's worktree, and nothing will until a person acts.
AT_REST = frozenset({State.AWAITING_GATE, State.BLOCKED, State.PAUSED, State.DONE, State.ABORTED})
SETTLED = frozenset({State.DONE, State.ABORTED, State.ARCHIVED})


def available_actions(state: State) -> list[Action]:
    return sorted(trigger for trigger in TRANSITIONS[state] if isinstance(trigger, Action))
