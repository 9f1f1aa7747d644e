"""Names the command that does what a person meant, when their action does not fit the task's state."""

from vincent.model.states import SETTLED, Action, State

_WAIT = "Wait for it with `vincent task wait {id}`"
_ONWARD = {
    State.QUEUED: _WAIT,
    State.RUNNING: _WAIT,
    State.AWAITING_CHILDREN: "Its lanes are at work; `vincent task ls --parent {id}` lists them",
    State.AWAITING_INPUT: "Its agent waits for `vincent task answer {id}`",
    State.AWAITING_GATE: "Pass its gate with `vincent task approve {id}`",
    State.BLOCKED: "`vincent task show {id}` says why, and `vincent task retry {id}` tries again",
    State.PAUSED: "Let it go on with `vincent task resume {id}`",
    State.DONE: (
        "Merge it with `vincent task merge {id}`, or ask for changes with `vincent task revise {id} TEXT`"
    ),
    State.ABORTED: "Take it up again with `vincent task reopen {id}`",
    State.ARCHIVED: "Bring it back with `vincent task reopen {id}`",
}
_WITH_WORDS = (Action.STEER, Action.REPAIR, Action.FOLLOW_UP, Action.REJECT, Action.ANSWER)
_AT_WORK = (State.QUEUED, State.RUNNING, State.AWAITING_INPUT)


def instead(action: str, task_id: int, state: State) -> str:
    """What to run in place of `action`, as a sentence without its full stop."""
    advice = _ONWARD[state]
    if action in _WITH_WORDS and state is not State.ARCHIVED:
        advice = "`vincent task revise {id} TEXT` reaches its agent in any state"
    elif action in (Action.CHECK, "undo") and state in _AT_WORK:
        advice = "Stop it first with `vincent task pause {id} --now`"
    elif action == Action.ARCHIVE and state not in SETTLED:
        advice = "End it first with `vincent task cancel {id}`"
    elif action == Action.CANCEL and state is State.DONE:
        advice = "Put it away with `vincent task archive {id}`"
    elif action == Action.RESUME and state is State.BLOCKED:
        advice = "Give it back with `vincent task retry {id}`, which takes --note and --done too"
    elif action == Action.PAUSE and state in (State.AWAITING_GATE, State.BLOCKED, State.PAUSED, State.DONE):
        advice = "It is at rest, and `vincent task shell {id}` opens its worktree"
    return advice.format(id=task_id)
