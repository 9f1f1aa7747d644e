"""Puts a task's files on its branch."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from vincent.engine.workspace import bases, content, left_out
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import require_settled, transaction
from vincent.git import commits, heads, merges, submodules, trees
from vincent.git.command import Git, GitError
from vincent.git.commits import Commit
from vincent.model.block_advice import MEND_FILES
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.states import SETTLED
from vincent.model.text import one_line, sentence
from vincent.model.workspace import IntentKind
from vincent.process.environment import FORGE_TOKENS

_NESTED = (
    "In a submodule, commit it. Of any other, remove the .git or ignore the directory, "
    "and if it was committed run `git rm -r --cached` on it"
)


def commit(workspace: Workspace, message: str) -> Commit | None:
    """Commits all of the task's work, which concludes an open merge. None if there was nothing new."""
    git = workspace.git
    with workspace.exclusive():
        require_settled(workspace)
        merging = merges.in_progress(git)
        if files := merging.unresolved() if merging else merges.unmerged(git):
            raise GitError(f"cannot commit with unresolved conflicts in {', '.join(files)}")
        if require_own_branch(workspace):
            heads.return_to(git, workspace.branch)
        without = workspace.setup_files()
        require_no_nested_work(git, without)
        # A hook that is cut off, or finds the disk full, can leave half of a file.
        before = workspace.checkpoint(Checkpoint.UNLISTED) if commits.may_run_a_formatter(git) else None
        made, refusal = None, None
        with writing_the_index(workspace, before=before) as writing:
            try:
                made = commits.commit_all(writing, message, without, merging=merging is not None)
            except commits.RefusedError as error:
                refusal = error  # The hook has run to its end, so its edits stay.
        if refusal:
            raise with_advice(workspace, refusal) from refusal
        workspace.record_base(workspace.base())
        return made


@contextmanager
def writing_the_index(
    workspace: Workspace, kind: IntentKind = IntentKind.COMMIT, before: Checkpoint | None = None
) -> Iterator[Git]:
    """Git within a transaction, so that no lock stays if it is killed."""
    heads.require_no_lock(workspace.path)  # A rollback would take another git's for its own.
    with transaction(workspace, kind, before) as change:
        yield for_hooks(workspace, change.git)


def require_no_nested_work(git: Git, setup_files: Collection[str]) -> None:
    if nested := submodules.beyond_a_commit(git, setup_files):
        problem = f"{git.path / nested[0]} is a repository of its own, and a commit would leave its work out"
        raise GitError(f"{problem}. {_NESTED}")


def for_hooks(workspace: Workspace, git: Git) -> Git:
    """Git without the forges' tokens, as a step is, since a step may have written the hook that it runs."""
    if workspace.services.config().environment.forge_tokens:
        return git
    return replace(git, inherits={name: it for name, it in git.inherits.items() if name not in FORGE_TOKENS})


def with_advice(workspace: Workspace, error: commits.RefusedError) -> GitError:
    """Adds what mends a hook's refusal."""
    if error.hook is None:
        return GitError(str(error))
    if workspace.task().state in SETTLED:  # Another task needs its work, and it is that one which blocks.
        advice = "Commit the work of task {id} by hand in `vincent task path {id}`."
    elif error.hook == commits.MESSAGE_HOOK:
        advice = "Give another with `vincent task retry {id} --message TEXT`."
    else:
        advice = MEND_FILES
    return GitError(f"{sentence(str(error))} {advice.format(id=workspace.id)}")


def require_own_branch(workspace: Workspace) -> bool:
    """Refuses a HEAD with someone else's commits. Gives whether it has left the task's branch at all."""
    if heads.is_on(workspace.git, workspace.branch) or not workspace.exists():
        return False
    task = workspace.task()
    taken = task.branch.base.current.history if task.branch.base else ()
    accepted = workspace.accepted_ref
    heads.require_own_commits(workspace.git, task.branch.name, [*bases.refs(task), *taken, accepted])
    workspace.git.without_hooks().run("update-ref", accepted, workspace.head())
    return True


def require_nothing_hidden(workspace: Workspace) -> None:
    """Refuses to call a task done, or empty, whose only work is in the stash."""
    if not left_out.stashed(workspace, None):
        return
    change = content.change(workspace)
    empty = change.tree in (trees.of(change.git, it) for it in (change.start, change.unlanded.start))
    if empty and (stash := next(iter(left_out.stashed(workspace, change.tree)), None)):
        raise ReasonedError(
            Reason.WORK_STASHED,
            f"the task's only work is in the stash ({one_line(stash.message, 200)}). "
            f"Get it back with `{left_out.apply_command(workspace, stash)}`",
        )
