"""Moves a base to a task's checked commit as a transaction, and records which tasks that merges."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from vincent.engine.halts import Requeue
from vincent.engine.workspace import bases, content, unlanded
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, debris, landing, submodules, trees, unsaved, upstreams
from vincent.git.command import Git, GitError, command_line
from vincent.git.upstreams import RemoteBranch
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Landing
from vincent.model.states import HOLDS_SLOT
from vincent.model.task import Task
from vincent.model.text import sentence
from vincent.model.units import timestamp
from vincent.model.workspace import Intent, IntentKind
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.store import events, intents, merge_queue, steers, step_runs, tasks
from vincent.store.database import Transaction

log = logging.getLogger(__name__)

_LOOK_AGAIN = 0.05


def land(workspace: Workspace, intended: Landing, upstream: RemoteBranch | None = None) -> Landing | None:
    """Moves the base, or its `upstream`, to the intended commit.

    Gives the recorded landing, or None if the base had moved on.
    """
    processes = ProcessTree(new_marker())
    # Without the task's marker or interrupt: no stop or cancel cuts git off in the user's checkout.
    repository = workspace.checkout().with_variables(**processes.variables())

    def before(checkout: Path | None) -> None:
        with workspace.store.write() as tx:
            if tasks.state(tx, workspace.id) not in HOLDS_SLOT:
                raise GitError("the merge was cancelled")
            if steers.revisions(tx, workspace.id):  # Nothing lands that a person has just asked to change.
                raise Requeue
            tasks.update(tx, workspace.id, landing=intended)
            intents.remove_kind(tx, workspace.id, IntentKind.LAND)
            path = str(checkout) if checkout else None
            intents.add(tx, workspace.id, IntentKind.LAND, processes.marker, checkout=path)

    earlier = workspace.task().merge.landed
    with _turn(workspace):
        settle(workspace)
        try:
            if upstream:
                before(None)
                _push(repository, intended, upstream)
            else:
                landing.advance(repository, intended.into, intended.target_before, intended.sha, before)
        except ReasonedError:
            with suppress(ReasonedError):  # The first error is the cause, and the next landing tries again.
                settle(workspace, ended=processes.marker)
            raise
        settle(workspace, ended=processes.marker)
    merged = workspace.task().merge.landed
    return merged if merged and merged != earlier else None


def require_whole(workspace: Workspace, base: str, tip: str, where: str) -> None:
    """Refuses a commit that points to what only this machine has. `where` is the branch that it is for."""
    git = workspace.git
    if local := unsaved.beyond_a_checkpoint(git, workspace.setup_files(workspace.base(tip))):
        raise GitError(f"the task has {local}, so {where} would point to what nobody else can get")
    if pointers := submodules.undeclared(git, trees.differences(git, base, tip)):
        remove = command_line(workspace.path, "rm", "--", *pointers)
        problem = f"{pointers[0]} was a repository of its own, and would land as an empty directory"
        raise GitError(f"{problem}. Take it out with `{remove}`")


def _push(repository: Git, intended: Landing, upstream: RemoteBranch) -> None:
    """Pushes the commit. A push that has lost a race, or whose reply alone was lost, is no error."""
    try:
        upstreams.push(repository, intended.sha, upstream)
    except ReasonedError:
        with suppress(GitError):
            if upstreams.fetch(repository, upstream) != intended.target_before:
                return
        raise
    if not (address := upstreams.other_push_address(repository, upstream.remote)):
        return
    tip = upstreams.fetch(repository, upstream) or intended.target_before
    if not branches.contains(repository, tip, intended.sha):
        problem = f"the push went to {address}, the pushurl of {upstream.remote}, and {upstream} lacks it"
        raise GitError(f"{problem}. Open a pull request, or have {intended.into} follow that repository")


def settle(workspace: Workspace, ended: str = "") -> None:
    """Records or rolls back every landing in the project that was cut off, once its git has ended."""
    with _turn(workspace):
        with workspace.store.read() as db:
            begun = intents.landings(db, workspace.task().project_id)
            found = [(it, tasks.get(db, it.task_id)) for it in begun]
        for intent, task in found:
            theirs = Workspace(workspace.services, task)
            while not notice(theirs) and intent.marker != ended and ProcessTree(intent.marker).lives():
                if workspace.git.is_interrupted:
                    raise GitError(f"the wait for the landing of task {task.id} was stopped")
                time.sleep(_LOOK_AGAIN)
            if not notice(theirs):
                _roll_back(theirs, intent, at_once=intent.marker == ended)


def notice(workspace: Workspace) -> bool:
    """Records the task's intended landing if the base has it. False while one is intended and not there."""
    task, git = workspace.task(), workspace.checkout()
    if (intended := task.merge.intended) is None:
        return True
    if not branches.contains(git, intended.ref, intended.sha):
        return False
    record(workspace, replace(intended, at=timestamp()), lambda now: now.merge.intended == intended)
    return True


def record(workspace: Workspace, landed: Landing, is_news: Callable[[Task], bool]) -> None:
    """Records a landing, with the tasks that it carried, unless another thread has just done so."""
    carried = list(_carried(workspace, workspace.task(), landed))
    with workspace.store.write() as tx:
        if is_news(task := tasks.get(tx, workspace.id)):
            merge_queue.leave(tx, task, landed=True)
            # From here on, a cancel has nothing to put back.
            kept = task.follow_up and replace(task.follow_up, checkpoint=None)
            _record(tx, task, landed, landing=None, follow_up=kept, has_unmerged_work=False)
            for kind in (IntentKind.LAND, IntentKind.UNMERGE):
                intents.remove_kind(tx, task.id, kind)
            for below, theirs, more in carried:
                _record(tx, below, theirs, has_unmerged_work=more)


def follow_upstream(workspace: Workspace, landed: Landing) -> str | None:
    """Moves the local base up to a landing that was pushed. Gives why it could not, if it could not."""
    processes, into = ProcessTree(new_marker()), landed.into
    repository = workspace.checkout().with_variables(**processes.variables())

    def before(checkout: Path | None) -> None:
        with workspace.store.write() as tx:
            intents.remove_kind(tx, workspace.id, IntentKind.FOLLOW)
            path = str(checkout) if checkout else None
            intents.add(tx, workspace.id, IntentKind.FOLLOW, processes.marker, tree=landed.sha, checkout=path)

    with _turn(workspace):
        if (tip := branches.tip(repository, into)) is None or branches.contains(repository, tip, landed.sha):
            return None
        if not branches.contains(repository, landed.sha, tip):
            return f"it has commits that {landed.remote} lacks"
        try:
            advanced = landing.advance(repository, into, tip, landed.sha, before)
            return None if advanced else "it moved meanwhile"
        except ReasonedError as error:
            return f"{sentence(str(error))} Then run `git pull`"
        finally:
            with workspace.store.read() as db:
                begun = [it for it in intents.of_task(db, workspace.id) if it.kind is IntentKind.FOLLOW]
            for intent in begun:
                finish_following(workspace, intent, at_once=True)


def finish_following(workspace: Workspace, intent: Intent, *, at_once: bool = False) -> None:
    """Clears what git has left if it was cut off. It must have ended."""
    landed, git = workspace.task().merge.landed, workspace.checkout()
    git = git.at(Path(intent.checkout)) if intent.checkout else git
    if landed and intent.tree and git.has_checkout():
        tip = branches.tip(git, landed.into)
        if tip and not branches.contains(git, tip, intent.tree):
            _clear_debris(workspace, git, intent, landed.into, (tip, intent.tree), at_once)
    with workspace.store.write() as tx:
        intents.remove(tx, intent)


def _turn(workspace: Workspace) -> AbstractContextManager[None]:
    return workspace.stoppable_checkout().exclusive("landing")


def _carried(workspace: Workspace, task: Task, landed: Landing) -> Iterator[tuple[Task, Landing, bool]]:
    """The tasks that land with this one, each with its own landing and whether it has more work by now.

    One with another target has yet to land there, and is left out.
    """
    store, git = workspace.store, workspace.checkout()
    base = bases.at(store, git, task, landed.tip).current
    left = unlanded.of(store, git, task, base, landed.target_before, upstream=bool(landed.remote))
    for change in left.carries:
        with store.read() as db:
            below = tasks.get(db, change.task_id)
        if below.branch.merge_into not in (None, landed.into):
            continue
        start = bases.at(store, git, below, change.tip).current.commit
        theirs = replace(landed, tip=change.tip, carried_by=task.id, carried_from=start)
        tree = content.end_tree(Workspace(workspace.services, below))
        yield below, theirs, content.has_unmerged_work(git, below.with_landed(theirs), tree)


def _record(tx: Transaction, task: Task, landed: Landing, **columns: object) -> None:
    tasks.update(tx, task.id, merged=landed, merge_into=landed.into, **columns)
    told = ("into", "sha", "method", "target_before", "carried_by")
    events.append_for(tx, task, "task.merged", {key: getattr(landed, key) for key in told})


def _clear_debris(
    workspace: Workspace, git: Git, intent: Intent, branch: str, move: tuple[str, str], at_once: bool
) -> None:
    """Clears what a cut-off move of the branch has left.

    `at_once` says that its git has only just ended, so that nobody can have edited a file since.
    """
    old, new = move
    debris.clear_ref_locks(git, branch, new)
    if intent.checkout:
        debris.clear(git, old, new, None if at_once else partial(_say_restored, workspace))


def _say_restored(workspace: Workspace, told: str) -> None:
    log.warning("task %d: %s", workspace.id, told)
    with workspace.store.write() as tx:
        step_runs.record_recovery(tx, tasks.get(tx, workspace.id), "restore", told)


def _roll_back(workspace: Workspace, intent: Intent, *, at_once: bool) -> None:
    intended = workspace.task().merge.intended
    assert intended
    git = workspace.checkout().with_variables(**ProcessTree(intent.marker).variables())
    git = git.at(Path(intent.checkout)) if intent.checkout else git
    if git.has_checkout() and not intended.remote:
        _clear_debris(workspace, git, intent, intended.into, (intended.target_before, intended.sha), at_once)
    with workspace.store.write() as tx:
        intents.remove(tx, intent)
