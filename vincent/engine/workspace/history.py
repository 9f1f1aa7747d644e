"""Rewrites the commits of a task's branch that were never pushed. Its files stay exactly as they are."""

from collections.abc import Callable
from dataclasses import replace

from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import branches, rewriting, snapshots, trees, upstreams
from vincent.model.evidence import Checkpoint
from vincent.model.workspace import IntentKind, TakenBase
from vincent.store import tool_files


def rebase(workspace: Workspace, message: str) -> str | None:
    """Makes the branch a line of commits on the base that it has merged. Gives why not, if it may not."""
    git, task = workspace.git, workspace.task()
    before = workspace.checkpoint(Checkpoint.UNLISTED)
    assert before.base
    base = before.base.current
    if base.carries or task.merge.landed:
        return "it holds work that is another task's, or that has landed"
    others = [f"^{it}" for intake in before.base.intakes for it in (intake.commit, *intake.history)]
    listing = ("rev-list", "--reverse", "--topo-order", "--ignore-missing", before.head, *others)
    own = git.lines(*listing, "--")
    if not set(own) <= set(upstreams.unpushed(git, before.head)):
        return "some of its commits have been pushed"
    plain = git.lines(*listing, "--no-merges", "--")
    tip = rewriting.replayed(git, plain, base.commit, trees.of(git, "HEAD"), message)
    intakes = (*before.base.intakes, replace(base, via=base.commit, history=(base.commit,)))
    _move(workspace, before, TakenBase(tip, intakes, len(intakes) - 1))
    return None


def make_fit_to_share(workspace: Workspace, new_message: Callable[[str], str] = str) -> None:
    """Takes the setup's files, which may be secret, out of the task's unpushed commits, and rewords those."""
    git, before = workspace.git, workspace.checkpoint(Checkpoint.UNLISTED)
    assert before.base
    bases = {it for intake in before.base.intakes for it in intake.history}
    own = upstreams.unpushed(git, before.head, *sorted(bases))
    made = made_by_setup(workspace)

    def without_setup_files(tree: str) -> str:
        differences = trees.differences(git, before.head, tree) if made else []
        found = [it for it in differences if it.path in made and it.is_added]
        return snapshots.reverted(git, tree, found) if found else tree

    if copies := rewriting.edited(git, own, new_message, without_setup_files):
        intakes = tuple(replace(it, via=copies.get(it.via, it.via)) for it in before.base.intakes)
        _move(workspace, before, replace(before.base, head=copies[before.head], intakes=intakes))


def made_by_setup(workspace: Workspace) -> set[str]:
    """The paths that the setup made or copied, whatever has become of them."""
    with workspace.store.read() as db:
        return set(tool_files.of_task(db, workspace.id, ignored=False))


def drop_needless_merge(workspace: Workspace) -> None:
    """Makes the merge commit at HEAD a fast-forward, if its other side had all of the branch already."""
    git, before = workspace.git, workspace.checkpoint(Checkpoint.UNLISTED)
    ours, theirs = git.run("rev-parse", "HEAD^1", "HEAD^2").split()
    if branches.contains(git, theirs, ours) and trees.of(git, theirs) == trees.of(git, before.head):
        _move(workspace, before, workspace.base(theirs))


def _move(workspace: Workspace, before: Checkpoint, base: TakenBase) -> None:
    snapshots.hold(workspace.steady, workspace.id, before.head)
    with transaction(workspace, IntentKind.REWRITE, before, before.tree) as change:
        git = change.git.without_hooks()
        git.run("update-ref", "-m", "vincent: rewritten", "HEAD", base.head, before.head)
        workspace.record_base(base)
    workspace.checkpoint(Checkpoint.UNLISTED)
