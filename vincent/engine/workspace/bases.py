"""Keeps track of the base that a task has taken in, from which its change is counted."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from vincent.git import branches, landing, trees
from vincent.git.runner import Git
from vincent.model.evidence import Landing
from vincent.model.records import Task
from vincent.model.workspace import Carried, Incoming, TakenBase
from vincent.store import checkpoints, queue, tasks
from vincent.store.database import Store


@dataclass(frozen=True)
class Unlanded:
    """What a merge would land: the difference from `start` to the task's content."""

    start: str
    carries: tuple[Carried, ...]  # The changes of other tasks within that.
    landed: tuple[int, ...]  # The tasks whose changes it once carried, and that have landed without it.


def at(store: Store, git: Git, task: Task, head: str) -> TakenBase:
    """The recorded base, brought up to date with what has been merged into the branch since."""
    base = task.base or first(store, git, task)
    if head == base.head:
        return base
    if base.incoming and _has_merged(git, base.head, head, base.incoming.commit):
        base = having_taken_in(store, base, base.incoming)
    # An agent or a person may bring the base in with git. Only a step forward along it counts.
    for tip in filter(None, (branches.commit(git, ref) for ref in refs(task) if not task.parent_task_id)):
        common = step_forward(git, base.history[-1], head, tip)
        if common != base.history[-1] and not any(
            landing.contains(git, it, common) for it in base.history[:-1]
        ):
            landed = _landings(store, base).items()
            within = tuple(task_id for task_id, it in landed if landing.contains(git, common, it.sha))
            base = having_taken_in(store, replace(base, history=base.history[:-1]), Incoming(common, within))
    return replace(base, head=head)


def step_forward(git: Git, start: str, one: str, other: str) -> str:
    """The last commit that both have, if that descends from `start`. Otherwise `start`."""
    common = branches.common_ancestor(git, one, other)
    return common if common and common != start and landing.contains(git, common, start) else start


def refs(task: Task) -> list[str]:
    """Where the task's base may be."""
    return [
        *([f"refs/heads/{task.merge_into}"] if task.merge_into else []),
        f"refs/remotes/{task.base_branch}",
    ]


def first(store: Store, git: Git, task: Task) -> TakenBase:
    """The base that a task starts with. A fork has its source's, and a stacked task that of the one below."""
    assert task.base_sha
    with store.read() as db:
        below = next(iter(queue.stacked_on(db, task)), None)
        origin = task.forked_from
        source = tasks.get(db, origin.task_id) if origin else None
        own = checkpoints.of_task(db, task.id)[:1]
    if source:
        return next((it.base for it in own), None) or at(
            store, git, replace(source, base=None), task.base_sha
        )
    if below and below.base_sha:
        return _on_top_of(store, git, below, task.base_sha)
    return TakenBase(task.base_sha, task.base_sha, (task.base_sha,))


def having_taken_in(store: Store, base: TakenBase, incoming: Incoming) -> TakenBase:
    landings = _landings(store, base)
    history = (*base.history, *(landings[it].sha for it in incoming.landed if it in landings))
    return TakenBase(
        commit=incoming.commit,
        head=base.head,
        history=(*(it for it in history if it != incoming.commit), incoming.commit),
        carries=tuple(it for it in base.carries if it.task_id not in incoming.landed),
    )


def unlanded(store: Store, git: Git, task: Task, base: TakenBase) -> Unlanded:
    landings = _landings(store, base)
    merged = task.merged
    if merged and landing.contains(git, f"refs/heads/{merged.into}", merged.sha):
        later = landing.contains(git, base.commit, merged.sha)
        return Unlanded(base.commit if later else merged.tip, (), tuple(it.task_id for it in base.carries))
    # A landing of its own that the user has dropped is to be made again, with what it carried.
    landed = {task_id for task_id, it in landings.items() if not merged or it.sha != merged.sha}
    start = with_changes(git, base.commit, [it for it in base.carries if it.task_id in landed])
    return Unlanded(
        start, tuple(it for it in base.carries if it.task_id not in landed), tuple(sorted(landed))
    )


def own_start(git: Git, left: Unlanded) -> str:
    """The commit that the task's own change is counted from."""
    return with_changes(git, left.start, left.carries)


def dropped(store: Store, git: Git, base: TakenBase, left: Unlanded, tip: str) -> list[str]:
    """The commits that the task's branch holds because the base had them, and that `tip` lacks."""
    landings = _landings(store, base)
    held = (*base.history, *(landings[it].sha for it in left.landed if it in landings))
    return [sha for sha in held if not landing.contains(git, tip, sha)]


def with_changes(git: Git, start: str, changes: Collection[Carried]) -> str:
    """A change that conflicts is passed over, and then counts as the task's own."""
    for change in changes:
        if start == change.start:
            start = change.tip
        elif not (merged := trees.merge(git, change.start, start, change.tip)).conflicted:
            start = trees.bare_commit(git, merged.tree, f"With task {change.task_id}")
    return start


def _on_top_of(store: Store, git: Git, below: Task, start: str) -> TakenBase:
    base = at(store, git, below, start)
    left = unlanded(store, git, below, base)
    own, earlier = own_start(git, left), below.merged.sha if below.merged else None
    history = (*base.history, earlier) if earlier and not left.carries else base.history
    if below.merged and trees.of(git, below.merged.tip) == trees.of(git, start):
        return TakenBase(start, start, history)
    carries = (*left.carries, Carried(below.id, own, start, earlier))
    return TakenBase(left.start, start, history, carries)


def _landings(store: Store, base: TakenBase) -> dict[int, Landing]:
    """Of the changes that it carries, by task."""
    with store.read() as db:
        found = ((it, tasks.get(db, it.task_id).merged) for it in base.carries)
        return {it.task_id: merged for it, merged in found if merged and merged.sha != it.earlier_landing}


def _has_merged(git: Git, earlier: str, head: str, sha: str) -> bool:
    listing = git.run("rev-list", "--merges", "--parents", "--ignore-missing", head, f"^{earlier}", "--")
    return any(sha in line.split()[2:] for line in listing.splitlines())
