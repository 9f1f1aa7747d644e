"""Works out how much of a task's change, and of the changes that it carries, has yet to land."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from vincent.git import branches, trees
from vincent.git.command import Git
from vincent.model.evidence import Landing
from vincent.model.task import Task
from vincent.model.workspace import Carried, Intake
from vincent.store import events, tasks
from vincent.store.database import Store


@dataclass(frozen=True)
class Unlanded:
    """What a merge would land: the difference from `start` to the task's content."""

    start: str
    carries: tuple[Carried, ...] = ()  # The changes of other tasks within that difference.
    landings: tuple[str, ...] = ()  # The commits by which the rest of what it carried has landed.


def of(
    store: Store, git: Git, task: Task, base: Intake, onto: str | None = None, *, upstream: bool = False
) -> Unlanded:
    """What a merge of the task would land, when `base` is the base that it has taken in.

    `onto` is the commit that it would land on. That may lack what has landed elsewhere: a local branch
    what went to its remote, or the remote what landed locally.
    """
    own = task.merge.landed
    if own and has_landing(git, onto or own.ref, own):
        taken_in = has_landing(git, base.commit, own)
        return Unlanded(base.commit if taken_in else with_changes(git, base.commit, [landed_change(task)]))
    # A landing of its own that the user has dropped is to be made again, with what it carried.
    if own:
        earlier = takewhile(lambda it: not has_landing(git, onto or own.ref, it), _earlier(store, task, own))
        taken = [it for it in (own, *earlier) if branches.contains(git, base.commit, it.sha)]
        reverts = [Carried(task.id, it.sha, it.target_before) for it in taken]
        base = replace(base, commit=with_changes(git, base.commit, reverts))

    def counts(landing: Landing) -> bool:
        if own and landing.sha == own.sha:
            return False
        if onto and (landing.remote or upstream):
            return has_landing(git, onto, landing)
        return is_on_target(git, task, landing)

    return after_landings(store, git, base, counts)


def is_on_target(git: Git, task: Task, landing: Landing) -> bool:
    """Whether another task's landing was made on this one's target, or has reached it since."""
    into = task.branch.merge_into
    return into in (None, landing.into) or has_landing(git, f"refs/heads/{into}", landing)


def has_landing(git: Git, tip: str, landing: Landing) -> bool:
    """Whether `tip` has the landing: the commit itself, or an amended, reworded or rebased form of it."""
    before, after = landing.target_before, landing.sha
    if tip == before != after:
        return False
    if branches.contains(git, tip, after):
        return True
    if not all(branches.commit(git, it) for it in (tip, before, after)):
        return False
    return trees.holds(git, tip, before, after) or branches.has_rewritten(git, tip, before, after)


def after_landings(store: Store, git: Git, base: Intake, counts: Callable[[Landing], bool]) -> Unlanded:
    """Moves each carried change into the start, as far as a landing that `counts` holds it."""
    start, carries, landings = base.commit, [], []
    for change in base.carries:
        with store.read() as db:
            below = tasks.get(db, change.task_id)
        landing = below.merge.landed
        if not landing or landing.sha == change.earlier_landing or not counts(landing):
            carries.append(change)
            continue
        landings.append(landing.sha)
        if _stops_short_of(git, landing, change):
            middle = with_changes(git, change.start, [landed_change(below)])
            carries.append(replace(change, start=middle, earlier_landing=landing.sha))
            change = replace(change, tip=middle)
        start = with_changes(git, start, [change])
    return Unlanded(start, tuple(carries), tuple(landings))


def own_start(git: Git, unlanded: Unlanded) -> str:
    """The commit that the task's own change is counted from."""
    return with_changes(git, unlanded.start, unlanded.carries)


def landed_change(task: Task) -> Carried:
    """All that a merged task's last landing took from its branch."""
    landed = task.merge.landed
    assert landed
    return Carried(task.id, landed.carried_from or landed.target_before, landed.tip)


def with_changes(git: Git, start: str, changes: Iterable[Carried]) -> str:
    """A commit that is `start` with the changes applied. One that conflicts is passed over."""
    for change in changes:
        if start == change.start:
            start = change.tip
        elif not (merged := trees.merge(git, change.start, start, change.tip)).conflicted:
            start = trees.bare_commit(git, merged.tree, f"With task {change.task_id}")
    return start


def _earlier(store: Store, task: Task, last: Landing) -> Iterator[Landing]:
    """The landings that the task itself made before `last`, the newest first, as far as events tell them."""
    with store.read() as db:
        told = [json.loads(it.payload) for it in events.of_type(db, task.id, "task.merged")]
    for it in reversed(told):
        if it["sha"] != last.sha and "target_before" in it and not it["carried_by"]:
            yield replace(last, sha=it["sha"], target_before=it["target_before"])


def _stops_short_of(git: Git, landing: Landing, change: Carried) -> bool:
    """Whether the landing was of an earlier state of the branch than the one that is carried."""
    earlier = landing.tip != change.tip and branches.contains(git, change.tip, landing.tip)
    return earlier and trees.of(git, landing.tip) != trees.of(git, change.tip)
