"""Works out what bringing a base into a task takes, and what the task would land."""

from contextlib import suppress
from dataclasses import dataclass

from vincent.engine.workspace import bases, content, unlanded
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.merging import Other
from vincent.git import branches, repository, trees, upstreams
from vincent.git.command import Git, GitError
from vincent.git.upstreams import RemoteBranch
from vincent.model.delivery import QueuedChange
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.task import Task
from vincent.model.text import first_few, one_line
from vincent.model.workspace import Carried


@dataclass(frozen=True)
class Plan:
    """`other` is the merge to make, or None if the branch has the base already."""

    other: Other | None
    carries: tuple[Carried, ...]


def plan(workspace: Workspace, name: str, tip: str, method: str = "squash") -> Plan:
    """Plans to give the branch the tree that is `tip` with the task's change applied to it."""
    git, task = workspace.git, workspace.task()
    base = workspace.base(head := workspace.head())
    left = unlanded.of(workspace.store, git, task, base.current, tip, upstream=bool(workspace.upstream))
    start = bases.shared_with(git, task, base, left.start, tip)
    incoming = bases.incoming(git, base.current, tip, left)
    if method != "squash" and (dropped := incoming.history[:-1]):
        is_local = workspace.upstream and all(branches.contains(git, _local_base(task), it) for it in dropped)
        lack = "lacks commits of yours" if is_local else "has dropped commits"
        subject = f"{name} {lack} that the method {method} would {'push' if is_local else 'bring back'}"
        start = _start_of_history(git, task, start, tip, dropped, subject)
    if workspace.upstream and incoming.history[:-1]:
        _require_no_need_of_unpushed(git, name, start, head, tip)
    has_it = start == tip and branches.is_ancestor(git, tip, head)
    return Plan(None if has_it else Other(name, start, tip, incoming), left.carries)


def upstream_of(git: Git, task: Task) -> RemoteBranch:
    """The remote's branch that the task's target follows. Raises ReasonedError if there is none."""
    return upstreams.of_target(git, task.branch.merge_into, task.branch.base_branch)


def fetched(git: Git, wanted: RemoteBranch) -> str:
    if (tip := upstreams.fetch(git, wanted)) is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"{wanted.remote} has no branch {wanted.branch}")
    return tip


def to_land(workspace: Workspace) -> QueuedChange | None:
    """What a merge of the task's files as they are would land. None if git cannot tell."""
    with suppress(ReasonedError):
        now = content.now(workspace)
        left = unlanded.of(workspace.store, workspace.checkout(), workspace.task(), now.intake)
        return QueuedChange(left.start, now.tree, left.carries)
    return None


def applied(git: Git, change: QueuedChange, onto: str, landed: set[int]) -> str | None:
    """The tree that landing the change on `onto` gives, after the tasks in `landed`. None for a conflict."""
    start = unlanded.with_changes(git, change.start, (it for it in change.carries if it.task_id in landed))
    merged = trees.merge(git, start, change.tree, onto)
    return None if merged.conflicted else merged.tree


def unpushed_base(workspace: Workspace) -> list[str]:
    """The commits that the task has from its local base, and that no remote has."""
    git, base = workspace.checkout(), workspace.task().branch.base
    first = base.intakes[0].history[-1] if base else None
    has_it = first and branches.contains(git, f"refs/heads/{workspace.branch}", first)
    return _subjects(git, first, "--not", "--remotes") if first and has_it else []


def dropped_base(workspace: Workspace, target: RemoteBranch) -> list[str]:
    """The commits that the task's files rest on, and that its base has since dropped both here and there."""
    git, task = workspace.checkout(), workspace.task()
    holders = (_local_base(task), *bases.refs(task), target.tracking_ref)
    tips = [it for ref in dict.fromkeys(holders) if (it := branches.commit(git, ref))]
    return _subjects(git, content.now(workspace).intake.history[-1], "--not", *tips) if tips else []


def _local_base(task: Task) -> str:
    return f"refs/heads/{task.branch.merge_into or task.branch.base_branch}"


def _subjects(git: Git, *revisions: str) -> list[str]:
    listing = git.lines("log", "--format=%h (%s)", "--max-count=100", *revisions, "--")
    return [one_line(line, 80) for line in listing]


def _require_no_need_of_unpushed(git: Git, name: str, start: str, head: str, tip: str) -> None:
    """Refuses a conflict with the lack of local commits, since resolving it would push their content."""
    common = branches.common_ancestor(git, start, tip)
    if not common or not (local := _subjects(git, start, "--not", "--remotes")):
        return
    conflicts = {it.partition("\t")[2] for it in trees.merge(git, start, head, tip).stages}
    if shared := sorted(conflicts.intersection(it.path for it in trees.differences(git, common, start))):
        problem = f"its change to {trees.printable(shared[0])} builds on commits that {name} lacks"
        raise GitError(f"{problem}: {first_few(local)}. Push those first")


def _start_of_history(
    git: Git, task: Task, start: str, tip: str, lacking: tuple[str, ...], subject: str
) -> str:
    """Where to count the change from when the method lands the branch's history too.

    That may bring commits of the remote branch that the task started from, and no others that the base lacks.
    """
    remote = f"refs/remotes/{task.branch.base_branch}"
    are_the_remotes = all(branches.contains(git, remote, it) for it in lacking)
    if are_the_remotes and (common := branches.common_ancestor(git, start, tip)):
        return common
    names = first_few(_subjects(git, *lacking, f"^{tip}"))
    raise ReasonedError(Reason.BASE_REWRITTEN, f"{subject}: {names}{repository.shallow_advice(git)}")
