"""Works out what a person has changed in a task's files, and what has changed since they read them."""

from contextlib import suppress

from vincent.engine.workspace import content
from vincent.engine.workspace.content import Content
from vincent.engine.workspace.files import Workspace
from vincent.git import snapshots, trees
from vincent.model.errors import ConflictError, ReasonedError
from vincent.model.task import Reviewed
from vincent.store import step_runs, tasks


def files_now(workspace: Workspace) -> Content | None:
    """The task's content, or None where it has none yet or git cannot read it."""
    with suppress(ReasonedError):
        return content.now(workspace) if workspace.task().worktree.since is not None else None
    return None


def changed_files(workspace: Workspace, now: Content | None) -> list[str]:
    """The paths that differ from how the task's steps left them."""
    with suppress(ReasonedError):
        if now and (left_as := workspace.task().worktree.left_as):
            return list(trees.changes(workspace.checkout(), left_as, now.tree))
    return []


def note_edits(workspace: Workspace) -> None:
    """Records whether a person has changed the files of a task that is about to go on."""
    if (task := workspace.task()).worktree.left_as is None:
        return
    edited = changed_files(workspace, files_now(workspace))
    with workspace.store.write(sync=False) as tx:
        if edited:
            tasks.update(tx, task.id, edited_after=step_runs.newest_id(tx, task.id))
        if not task.checking:  # After a check, its agent is still to be told of them.
            tasks.update(tx, task.id, left_as=None)


def name_as_seen(files: Content) -> str:
    """Names some content together with the base that it had taken in."""
    return f"{files.intake.commit}..{files.tree}"


def keep_as_reviewed(workspace: Workspace, seen: str) -> Reviewed:
    git, (base, tree) = workspace.checkout(), seen.split("..")
    commit = trees.bare_commit(git, tree, "As reviewed", base)
    snapshots.hold(git, workspace.id, commit)
    return Reviewed(base, commit)


def as_reviewed(workspace: Workspace, now: Content) -> str:
    """The tree that the person last read, with what has come in from the base since."""
    if (reviewed := workspace.task().reviewed) is None:
        problem = f"no changes have been asked of task {workspace.id} since it began"
        raise ConflictError(
            f"{problem}; `vincent task diff {workspace.id}` shows all of it", reason="never_revised"
        )
    names = ("reviewed", "base")
    return trees.merge(workspace.checkout(), reviewed.base, reviewed.commit, now.intake.commit, names).tree
