"""Takes up an aborted task again, or gives an archived one back its worktree and its state."""

from vincent.engine.actions.target import Nothing, Target, require_parent_at_rest
from vincent.engine.evidence import marks
from vincent.engine.tasks import position
from vincent.engine.workspace import building, own_branch
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import settle
from vincent.model.errors import ConflictError, VincentError
from vincent.model.states import Action, State
from vincent.model.task import Task
from vincent.store import checkpoints, queue, step_runs, tasks, visits
from vincent.store.database import Reader, Transaction


def reopen(target: Target, _: Nothing) -> None:
    target.await_quiet(target.task)
    with target.store.read() as db:
        _require_own_branch(db, target.task)
    if target.task.state is State.ARCHIVED:
        _unarchive(target)
    else:
        _hold_at_its_step(target)


def _require_own_branch(db: Reader, task: Task) -> None:
    holder = tasks.holding_branch(db, task.project_id, task.branch.name)
    if holder and holder.id != task.id:
        problem = f"the branch {task.branch.name} now belongs to task {holder.id}"
        way_out = f"archive that one first, or start from this one's work with `vincent task fork {task.id}`"
        raise ConflictError(f"{problem}; {way_out}", reason="branch_taken")


def _hold_at_its_step(target: Target) -> None:
    """Pauses the task, and the lanes that were cancelled with it."""
    with target.store.write() as tx:
        if target.has_been_joined(tx):
            parent = target.task.parent_task_id
            problem = f"task {target.task.id} is a lane that task {parent} has finished with"
            raise ConflictError(f"{problem}; see `vincent task show {parent}`", reason="lane_joined")
        require_parent_at_rest(tx, target.task)
        _pause(tx, target, target.task)


def _pause(tx: Transaction, target: Target, task: Task) -> None:
    workflow, at = position.workflow_of(tx, task), task.progress.current_step
    changes = {
        **position.at(workflow, at, target.services.config()),
        "awaits_dependencies": task.started_at is None and bool(queue.dependencies(tx, task.id)),
        "retry_floor": step_runs.newest_id(tx, task.id),
        "finished_at": None,
    }
    if visits.open_at(tx, task.id, at) and (state := position.step_at(tx, task, workflow)):
        changes["step_name"] = position.state_name(workflow.steps[at], state)
    tasks.move(tx, task.id, Action.REOPEN, **changes)
    for step in workflow.steps[at:][:1]:
        for lane in tasks.lanes(tx, task.id, f"{at}:{step.id}"):
            if lane.state is State.ABORTED:
                _pause(tx, target, lane)


def _unarchive(target: Target) -> None:
    task, workspace, store = target.task, target.workspace, target.store
    assert task.archived_from
    with workspace.exclusive():
        settle(workspace)
        if started := task.worktree.since is not None:
            with store.read() as db:
                last = checkpoints.latest(db, task.id)
            own_branch.bring_back(workspace.checkout(), task, last if last and last.kept else None)
        cleared = {"archived_at": None, "archived_from": None, "finished_at": task.finished_at}
        # A worktree that a crash keeps from being made is rebuilt when it is needed.
        with store.write() as tx:
            tasks.move(tx, task.id, Action.REOPEN, task.archived_from, **cleared, has_worktree=started)
        if started:
            _rebuild(workspace)


def _rebuild(workspace: Workspace) -> None:
    try:
        building.prepare(workspace, reopened=True)
    except VincentError:
        with workspace.store.write() as tx:
            tasks.move(tx, workspace.id, Action.ARCHIVE)
        raise
    marks.store(workspace)
