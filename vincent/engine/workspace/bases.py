"""Keeps track of the base that a task has taken in, from which its change is counted.

A base that is too new makes the task's change revert the user's commits. One that is too old only repeats
them, which a three-way merge forgives. So a newer base counts only while HEAD has the commit that brought it
in, and where there is doubt the older one stands.
"""

from collections.abc import Callable
from dataclasses import replace

from vincent.engine.workspace import unlanded
from vincent.engine.workspace.unlanded import Unlanded
from vincent.git import branches, trees
from vincent.git.command import Git
from vincent.model.errors import ConflictError
from vincent.model.evidence import Landing
from vincent.model.task import Task
from vincent.model.workspace import Carried, Intake, TakenBase
from vincent.store import checkpoints, queue, tasks
from vincent.store.database import Store

_MOST_INTAKES = 20


def at(store: Store, git: Git, task: Task, head: str, files: Callable[[], str] | None = None) -> TakenBase:
    """The task's bases when its HEAD is `head`. `files` gives the tree of its worktree, if it has one."""
    recorded = task.branch.base or first(store, git, task)
    if head == recorded.head:
        return recorded
    newest_first = reversed(range(1, len(recorded.intakes)))
    index = next((it for it in newest_first if branches.contains(git, head, recorded.intakes[it].via)), 0)
    base = _with_own_merges(store, git, task, replace(recorded, head=head, index=index))
    # An agent or a person may bring the base in with git. What the branch had before is not brought in.
    had = [recorded.head] * (index == recorded.index) + ([task.merge.landed.tip] if task.merge.landed else [])
    for tip in filter(None, (branches.commit(git, ref) for ref in refs(task) if not task.lands_with_parent)):
        start = base.current.history[-1]
        shared = shared_with(git, task, base, start, tip, files)
        if shared != start and not any(branches.contains(git, it, shared) for it in had):
            base = _adding(base, _intake_of(store, git, base.current, shared, via=shared))
    # A stacked task may have dropped the work of the one below, which then does not land with it.
    held = tuple(it for it in base.current.carries if _still_carries(git, head, files, it))
    if held != base.current.carries:
        base = _adding(base, replace(base.current, via=head, carries=held))
    return base


def shared_with(
    git: Git, task: Task, base: TakenBase, start: str, tip: str, files: Callable[[], str] | None = None
) -> str:
    """The newest commit after `start` that both the task's files and `tip` have. Otherwise `start`."""
    shared = start if start == tip else step_forward(git, start, base.head, tip)
    # A commit that the base once dropped is still in the branch's history, and no longer in its files.
    if shared == start or any(branches.contains(git, it, shared) for it in base.current.history[:-1]):
        return start
    if branches.has_merged_in(git, task.branch.name, base.head, start, shared):
        return shared
    # `git reset --soft main`, here or in a lane, gives the branch main's commits without their changes.
    return shared if trees.holds(git, files() if files else base.head, start, shared) else start


def step_forward(git: Git, start: str, one: str, other: str) -> str:
    """The last commit that both have, if that descends from `start`. Otherwise `start`."""
    common = branches.common_ancestor(git, one, other)
    return common if common and common != start and branches.contains(git, common, start) else start


def refs(task: Task) -> list[str]:
    """The refs where the task's base may be."""
    return [
        *([f"refs/heads/{task.branch.merge_into}"] if task.branch.merge_into else []),
        f"refs/remotes/{task.branch.base_branch}",
        *([f"refs/remotes/{pull.remote}/{pull.target}"] if (pull := task.pull_request) else []),
    ]


def first(store: Store, git: Git, task: Task) -> TakenBase:
    """The base that a task starts with. A fork has its source's, and a stacked task that of the one below."""
    start = task.branch.base_sha
    assert start
    with store.read() as db:
        below = next(iter(queue.stacked_on(db, task)), None)
        source = tasks.get(db, task.forked_from.task_id) if task.forked_from else None
        forked_at = next((it.base for it in checkpoints.of_task(db, task.id)), None) if source else None
    if task.start_from:
        return TakenBase(start, (Intake(task.start_from.base, start, (task.start_from.base,)),))
    if source:
        return forked_at or at(store, git, source, start)
    if below and below.branch.base_sha:
        return TakenBase(start, (_on_top_of(store, git, below, task),))
    return TakenBase(start, (Intake(start, start, (start,)),))


def incoming(git: Git, base: Intake, tip: str, left: Unlanded) -> Intake:
    """The intake that a merge of `tip` will make."""
    held = (*base.history, *left.landings)
    return Intake(tip, "", (*(it for it in held if not branches.contains(git, tip, it)), tip), left.carries)


def merge_target(task: Task) -> str:
    """The local branch that the task lands on. Raises ConflictError if it has none."""
    if task.branch.merge_into is None:
        source = task.branch.base_branch
        problem = f"task {task.id} started from {source}, which has no local branch to merge into"
        remedy = f"name one with `vincent task merge {task.id} --into BRANCH`"
        raise ConflictError(f"{problem}; {remedy}", reason="no_merge_target")
    return task.branch.merge_into


def merge_message(task: Task) -> str:
    return f"Merge {task.branch.merge_into} into {task.branch.name}"


def _with_own_merges(store: Store, git: Git, task: Task, base: TakenBase) -> TakenBase:
    """Adds an intake for each of vincent's merges of the base that HEAD has and that is not recorded.

    That is the merge which has begun, one that has been amended, and one by a release that recorded none.
    """
    for merge in branches.merges_since(git, base.current.via, base.head):
        if any(merge.sha == it.via for it in base.intakes):
            continue
        if base.incoming and base.incoming.commit == merge.other_side:
            base = replace(_adding(base, replace(base.incoming, via=merge.sha)), incoming=None)
        elif merge.subject == merge_message(task):
            base = _adding(base, _intake_of(store, git, base.current, merge.other_side, via=merge.sha))
    return base


def _still_carries(git: Git, head: str, files: Callable[[], str] | None, change: Carried) -> bool:
    """Whether the task has the change: by its commits, by copies of them, or in its files."""
    return (
        branches.contains(git, head, change.tip)
        or trees.holds(git, files() if files else head, change.start, change.tip)
        or branches.has_copies(git, head, change.start, change.tip)
    )


def _intake_of(store: Store, git: Git, earlier: Intake, commit: str, via: str) -> Intake:
    left = unlanded.after_landings(store, git, earlier, lambda it: branches.contains(git, commit, it.sha))
    return replace(incoming(git, earlier, commit, left), via=via)


def _adding(base: TakenBase, intake: Intake) -> TakenBase:
    """The bases with one more. A task that syncs for years keeps only its first and its latest."""
    intakes = (base.intakes[0], *(*base.intakes[1:], intake)[-_MOST_INTAKES:])
    return replace(base, intakes=intakes, index=len(intakes) - 1)


def _on_top_of(store: Store, git: Git, below: Task, task: Task) -> Intake:
    """The first intake of `task`, from `below` as it stood then: it may have merged since."""
    start = task.branch.base_sha
    assert start
    landing = below.merge.landed
    if landing and not (_came_before(git, landing, task) and unlanded.is_on_target(git, task, landing)):
        below, landing = below.with_landed(None), None
    base = at(store, git, below, start).current
    left = unlanded.of(store, git, below, base)
    own_start = unlanded.own_start(git, left)
    history = (*base.history, *left.landings, *([landing.sha] if landing and not left.carries else []))
    if landing and not left.carries and trees.of(git, own_start) == trees.of(git, start):
        return Intake(start, start, history)
    change = Carried(below.id, own_start, start, landing.sha if landing else None)
    return Intake(left.start, start, history, (*left.carries, change))


def _came_before(git: Git, landing: Landing, task: Task) -> bool:
    """Whether a landing of the task below was made before `task` started from that one's branch."""
    assert task.branch.base_sha
    if task.worktree.since is None or branches.contains(git, task.branch.base_sha, landing.tip):
        return True
    is_earlier = landing.at <= (task.started_at or "")
    return not branches.contains(git, landing.tip, task.branch.base_sha) and is_earlier
