"""Queues a run or a proof of a task's checks. The task then returns to its state."""

from vincent.engine.actions.target import Extras, Nothing, Target, require_parent_at_rest
from vincent.engine.evidence import required_checks
from vincent.model.errors import ConflictError
from vincent.model.proof import ProofRequest
from vincent.model.states import SETTLED, Action, RunState, State
from vincent.model.task import Checking
from vincent.store import step_runs, tasks
from vincent.workflow.shells import exit_status


def check(target: Target, _: Nothing) -> None:
    _require_ready(target)
    if not required_checks.all_so_far(target.workspace, with_project=True):
        where = "`vincent init` finds the project's, and writes it as `check:` in .vincent/project.yaml"
        raise ConflictError(f"task {target.task.id} has no check to run yet; {where}", reason="no_check")
    _queue(target, Action.CHECK, None)


def prove(target: Target, request: ProofRequest) -> Extras:
    _require_ready(target)
    _queue(target, Action.PROVE, request)
    hidden = exit_status.caution(request.check)
    return {"warnings": [f"check: {hidden}"]} if hidden else None


def _require_ready(target: Target) -> None:
    task = target.task
    if task.worktree.since is None:
        problem = f"task {task.id} has not started, so it has nothing to check"
        raise ConflictError(f"{problem}; `vincent task show {task.id}` says how it goes on", state=task.state)
    if task.checking:
        raise ConflictError(
            f"task {task.id} is paused in a check; run `vincent task resume {task.id}`", state=task.state
        )


def _queue(target: Target, action: Action, proof: ProofRequest | None) -> None:
    task = target.task
    if task.state in SETTLED:
        target.await_quiet(task)
    with target.store.write() as tx:
        task = tasks.allowing(tx, task.id, action)
        require_parent_at_rest(tx, task)
        for gate in step_runs.still_open(tx, task.id) if task.state is State.AWAITING_GATE else ():
            step_runs.finish(tx, task, gate.id, RunState.INTERRUPTED, result_summary="a check was asked for")
        asked = Checking(
            after_run_id=step_runs.newest_id(tx, task.id),
            returns_to=task.state,
            proof=proof,
            finished_at=task.finished_at,
            block_reason=task.block_reason,
            block_message=task.block.message if task.block else "",
        )
        tasks.move(tx, task.id, action, checking=asked)
