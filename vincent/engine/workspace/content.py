"""Reads a task's content and its change. Half of a change that vincent is making is never seen."""

from dataclasses import dataclass
from itertools import pairwise

from vincent.engine.workspace import bases, unlanded
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.unlanded import Unlanded
from vincent.git import branches, merges, repository, snapshots, submodules, trees
from vincent.git.command import Git
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.task import Task
from vincent.model.workspace import Carried, Intake, TakenBase
from vincent.store import checkpoints, intents, tasks


@dataclass(frozen=True)
class Content:
    """A task's files as a tree, with the HEAD and the bases that go with them."""

    tree: str
    head: str
    base: TakenBase
    merging: str | None = None
    checkpoint: Checkpoint | None = None  # Where it comes from, if not from the files or the branch.

    @property
    def intake(self) -> Intake:
        """The base that the files hold. While its merge is open, that is the incoming one."""
        incoming = self.base.incoming
        return incoming if incoming and incoming.commit == self.merging else self.base.current


@dataclass(frozen=True)
class Change:
    """The difference between the commit `start` and `tree`. `git` is where to ask about them."""

    git: Git
    start: str
    tree: str
    unlanded: Unlanded


def now(workspace: Workspace, *, untracked: bool = True) -> Content:
    """The task's content as it is, from its worktree if it has one."""
    if not workspace.exists():
        return saved(workspace)
    if before := before_changes(workspace):
        return of(workspace, before)
    base = workspace.base(head := workspace.head())
    tree = snapshots.tree(workspace.steady, workspace.setup_files(base), untracked=untracked)
    return Content(tree, head, base, merges.other_side(workspace.steady))


def saved(workspace: Workspace) -> Content:
    """The content of a task with no worktree: its last checkpoint, and what its branch has gained since."""
    task, git = workspace.task(), workspace.checkout()
    repository.require_present(git)
    if not task.branch.base_sha:
        raise ReasonedError(Reason.WORKTREE_MISSING, f"task {task.id} has not started, so it has no worktree")
    with workspace.store.read() as db:
        kept = [it for it in checkpoints.of_task(db, task.id) if it.kept]
    # Half of a conflict's resolution is no use without the index that said which files were left.
    whole = (it for it in reversed(kept) if not it.merging or task.archived_from)
    last, tip = before_changes(workspace) or next(whole, None), branches.tip(git, task.branch.name)
    if last and (task.archived_from or not tip or branches.is_ancestor(git, tip, last.head)):
        return of(workspace, last)
    if tip is None:
        raise ReasonedError(
            Reason.WORKTREE_MISSING,
            f"the worktree of task {task.id} and its branch {task.branch.name} are gone",
        )
    base = bases.at(workspace.store, git, task, tip)
    if last and not (merged := trees.merge(git, last.head, tip, last.sha)).conflicted:
        return Content(merged.tree, tip, base, checkpoint=last)
    return Content(trees.of(git, tip), tip, base)


def before_changes(workspace: Workspace) -> Checkpoint | None:
    """The checkpoint from before a change that is under way, or that waits to be rolled back."""
    with workspace.store.read() as db:
        kept = [it.checkpoint for it in intents.of_task(db, workspace.id) if it.checkpoint]
        return checkpoints.get(db, kept[-1]) if kept else None


def end_tree(workspace: Workspace, content: Content | None = None) -> str | None:
    """The tree that a receipt judges. None where no tree holds all of the work, or git cannot tell."""
    if workspace.task().archived_from:
        with workspace.store.read() as db:
            last = checkpoints.latest(db, workspace.id)
        return last.tree if last else None
    try:
        content = content or now(workspace)
        return None if _has_nested_work(workspace, content) else content.tree
    except ReasonedError:
        return None


def _has_nested_work(workspace: Workspace, content: Content) -> bool:
    if not workspace.exists() or before_changes(workspace):
        return False
    return bool(submodules.beyond_a_commit(workspace.steady, workspace.setup_files(content.base)))


def change(workspace: Workspace, content: Content | None = None) -> Change:
    """The task's change, as the diff, a review and the preview show it.

    Once all of it has landed, it is what landed.
    """
    task, git = workspace.task(), workspace.checkout()
    repository.require_present(git)
    content = content or now(workspace)
    base = content.intake
    left = unlanded.of(workspace.store, git, task, base)
    if task.merge.landed and not has_unmerged_work(git, task, content.tree):
        start = unlanded.with_changes(git, unlanded.landed_change(task).start, base.carries)
        return Change(git, start, content.tree, left)
    return Change(git, unlanded.own_start(git, left), content.tree, left)


def before_the_base_came_in(workspace: Workspace) -> str:
    """The tree of the task's files, without the merges of its base that nothing has changed since."""
    found, git = now(workspace), workspace.checkout()
    intakes = pairwise(found.base.intakes)
    merges_of_base = {it.via for earlier, it in intakes if it.commit not in (it.via, earlier.commit)}
    head = found.head
    if head not in merges_of_base or found.tree != trees.of(git, head):
        return found.tree
    while head in merges_of_base:
        head = git.run("rev-parse", f"{head}^")
    return trees.of(git, head)


def is_uncommitted(workspace: Workspace, tree: str | None) -> bool:
    """Whether the worktree, whose content is `tree`, has work that its HEAD lacks."""
    return workspace.exists() and tree != trees.of_if_kept(workspace.steady, "HEAD")


def has_moved_on(workspace: Workspace, carried: Carried) -> bool:
    """Whether the task whose change this one carries has different files by now."""
    with workspace.store.read() as db:
        below = tasks.get(db, carried.task_id)
    return end_tree(Workspace(workspace.services, below)) != trees.of(workspace.checkout(), carried.tip)


def has_changes(workspace: Workspace, base: Intake, files: str) -> bool:
    """Whether `files`, a tree or a commit, hold a change of the task's own."""
    if files == base.commit:
        return False
    git = workspace.checkout()
    left = unlanded.of(workspace.store, git, workspace.task().with_landed(None), base)
    return trees.of(git, unlanded.own_start(git, left)) != trees.of(git, files)


def has_changes_now(workspace: Workspace) -> bool:
    files = now(workspace)
    return has_changes(workspace, files.intake, files.tree)


def has_unmerged_work(git: Git, task: Task, tree: str | None) -> bool:
    """Whether a task that has merged has been changed since. Content that cannot be read may have been."""
    landed = task.merge.landed
    return landed is not None and (trees.of_if_kept(git, landed.tip) != tree or tree is None)


def of(workspace: Workspace, checkpoint: Checkpoint) -> Content:
    """The content that a checkpoint keeps."""
    base = checkpoint.base or bases.at(
        workspace.store, workspace.checkout(), workspace.task(), checkpoint.head
    )
    return Content(checkpoint.tree, checkpoint.head, base, checkpoint.merging, checkpoint)
