"""What a person can do about a blocked task, for each reason."""

import re

from vincent.model.reasons import Reason
from vincent.model.text import sentence

_RETRY = "`vincent task retry {id}`"
_BY_REPAIR_OR_HAND = (
    f"Or use `vincent task repair {{id}} PROMPT` or `vincent task shell {{id}}`, and then {_RETRY}."
)
MEND_FILES = (
    f"Have the agent mend the files and go on, with `vincent task revise {{id}} TEXT`. {_BY_REPAIR_OR_HAND}"
)
_NEW_BRANCH = "Choose another with `vincent task retry {id} --branch NAME`."
_ABLE_AGENT = "Choose one that can with `vincent task retry {id} --agent NAME`."
_ADVICE = {
    Reason.AGENT_UNAVAILABLE: (
        f"Once that is mended, run {_RETRY}, perhaps with another --agent or --model; `vincent agents` shows "
        "what is installed."
    ),
    Reason.AGENT_UNAUTHENTICATED: f"Once the agent is signed in or has its key, run {_RETRY}.",
    Reason.INPUT_UNSUPPORTED: _ABLE_AGENT,
    Reason.RESTRICTED_UNSUPPORTED: _ABLE_AGENT,
    Reason.TEMPLATE_ERROR: (
        "Mend a prompt or command with `vincent task retry {id} --edit`, or a check with `--check CMD`. "
        "Otherwise run `vincent task skip {id}`."
    ),
    Reason.CHECK_FAILED: (
        "Read `vincent task logs {id}`, then tell the agent more with `vincent task revise {id} TEXT`, "
        f"or run {_RETRY}, perhaps with a new --check."
    ),
    Reason.CONDITION_ERROR: "Move past the step with `vincent task skip {id}`, or cancel the task.",
    Reason.LOOP_LIMIT: f"Mend the cause and run {_RETRY}, or move past it with `vincent task skip {{id}}`.",
    Reason.COST_LIMIT: (
        f"Raise it with `vincent task budget {{id}}`, or in config.yaml if it is set there, and run {_RETRY}."
    ),
    Reason.SHELL_UNAVAILABLE: f"Install it, then run {_RETRY}.",
    Reason.RUNNER_UNAVAILABLE: f"Once that is mended, run {_RETRY}; `vincent doctor` checks every runner.",
    Reason.SETUP_FAILED: (
        f"Read `vincent task logs {{id}}`, then run {_RETRY}. The task keeps the setup that it was created "
        "with, even if project.yaml changes: give another with `vincent task retry {id} --command CMD` "
        "or `--edit`."
    ),
    Reason.REJECTED: f"Ask for changes with `vincent task revise {{id}} TEXT`, or ask again with {_RETRY}.",
    Reason.REVIEW_BLOCKED: (
        "See them with `vincent task findings {id}`. Send them to the agent with "
        f"`vincent task revise {{id}} --all`, or resolve them and run {_RETRY}."
    ),
    Reason.NOT_PROVEN: (
        "Read `vincent task proof {id}`. Have the agent mend it with `vincent task revise {id} TEXT`, "
        "or accept the verdict with `vincent task skip {id}`."
    ),
    Reason.INVALID_SNAPSHOT: "Run `vincent task cancel {id}` and create the task again.",
    Reason.PLATFORM_UNSUPPORTED: "Run `vincent task cancel {id}`.",
    Reason.MERGE_CONFLICT: (
        'Have the agent resolve it and go on, with `vincent task revise {id} "resolve the conflict"`. '
        + _BY_REPAIR_OR_HAND
    ),
    Reason.BASE_DIRTY: f"Then run {_RETRY}.",
    Reason.BASE_REWRITTEN: (
        "A squash lands only the task's own change: "
        "run `vincent task skip {id}`, then `vincent task merge {id}`, with any --into or --push that it had."
    ),
    Reason.PUSH_REJECTED: f"Once the remote allows it, run {_RETRY}.",
    Reason.PULL_REQUEST_CLOSED: (
        f"Reopen it there and run {_RETRY}, or give it up with `vincent task skip {{id}}`."
    ),
    Reason.PULL_REQUEST_FAILED: (
        f"{_RETRY} goes on, with new rounds. `vincent task revise {{id}} TEXT` tells the agent more, and "
        "`vincent task skip {id}` leaves the pull request as it is."
    ),
    Reason.WRONG_BRANCH: f"Then run {_RETRY}.",
    Reason.WORK_STASHED: f"Then run {_RETRY}, or go on without it with `vincent task skip {{id}}`.",
    Reason.LANE_FAILED: f"Start those lanes again with {_RETRY}.",
    Reason.DEPENDENCY_FAILED: (
        "Run without it with `vincent task skip {id}`. If you reopen it, `vincent task retry {id}` "
        "waits for it again."
    ),
    Reason.PROJECT_PATH_MISSING: f"Run `vincent project set {{project}} --path NEW`, then {_RETRY}.",
    Reason.BASE_BRANCH_MISSING: f"Create or fetch it, then run {_RETRY}.",
    Reason.BRANCH_EXISTS: _NEW_BRANCH,
    Reason.BRANCH_NAME_INVALID: _NEW_BRANCH,
    Reason.WORKTREE_MISSING: "Start it again from its base with `vincent task retry {id} --branch NAME`.",
    Reason.WORKTREE_PATH_OCCUPIED: f"Move it away, then run {_RETRY}.",
    Reason.GIT_ERROR: f"Once that is mended, run {_RETRY}.",
    Reason.INTERNAL_ERROR: f"`vincent daemon logs` has the details; try again with {_RETRY}.",
}
# These steps run the checks of other steps and of the project, which are not theirs to replace.
_ADVICE_BY_STEP_TYPE = {
    (Reason.CHECK_FAILED, step_type): f"Read `vincent task logs {{id}}`. {MEND_FILES}"
    for step_type in ("commit", "merge", "sync", "pull_request")
}
_ADVICE_BY_STEP_TYPE[Reason.CHECK_FAILED, "revision"] = (
    "Read `vincent task logs {id}`, then tell the agent more with `vincent task revise {id} TEXT`, or run "
    f"{_RETRY}. `vincent task skip {{id}}` gives up the request, and keeps the files."
)
_ADVICE_BY_STEP_TYPE[Reason.NOT_PROVEN, "merge"] = _ADVICE_BY_STEP_TYPE[Reason.NOT_PROVEN, "pull_request"] = (
    "`vincent task proof {id}` has the evidence, and `vincent task revise {id} TEXT` has the agent mend it."
)
for _step_type in ("merge", "sync"):
    _ADVICE_BY_STEP_TYPE[Reason.MERGE_CONFLICT, _step_type] = (
        f"Have the agent resolve it and go on, with `vincent task {_step_type} {{id}} --fix`, or tell it how "
        f"with `vincent task revise {{id}} TEXT`. {_BY_REPAIR_OR_HAND}"
    )
_PAST_THE_MACHINE = "and `vincent task skip {id}` goes on after the machine."
_ADVICE_BY_STEP_TYPE[Reason.LOOP_LIMIT, "machine"] = f"{_RETRY} allows as many again, {_PAST_THE_MACHINE}"
_ADVICE_BY_STEP_TYPE[Reason.MACHINE_FAILED, "machine"] = (
    f"`vincent task machine {{id}}` shows its path. {_RETRY} starts it again, {_PAST_THE_MACHINE}"
)
_ADVICE_BY_STEP_TYPE[Reason.TIMEOUT, "wait"] = (
    f"Wait again with {_RETRY}, or go on with `vincent task skip {{id}}`."
)
for _reason in (Reason.NONZERO_EXIT, Reason.OUTPUT_INVALID, Reason.TIMEOUT):
    _ADVICE_BY_STEP_TYPE[_reason, "measure"] = (
        f"Read `vincent task logs {{id}}`, then run {_RETRY}. With `--command CMD` it measures with that."
    )
for _step_type in ("wait", "notify", "manual"):
    _ADVICE_BY_STEP_TYPE[Reason.TEMPLATE_ERROR, _step_type] = _ADVICE[Reason.CONDITION_ERROR]
_USUAL_ADVICE = f"Read `vincent task logs {{id}}`, then run {_RETRY}."


def block_message(task_id: int, project_id: int, reason: Reason, cause: str, step_type: str = "") -> str:
    """The cause, and the command that mends it, unless git's refusal has come with that already."""
    if reason is Reason.GIT_ERROR and re.search(rf"`vincent task retry {task_id}\b", cause):
        return sentence(cause)
    advice = _ADVICE_BY_STEP_TYPE.get((reason, step_type)) or _ADVICE.get(reason, _USUAL_ADVICE)
    return f"{sentence(cause)} {advice.format(id=task_id, project=project_id)}"
