"""Keeps and names work that the repository has, and that a task's branch and last checkpoint lack.

Each function gives sentences for the user.
"""

from vincent.engine.workspace import left_out
from vincent.engine.workspace.files import Workspace
from vincent.git import detached, module_stores, snapshots
from vincent.model.text import first_few
from vincent.store import checkpoints

_DETACHED = "detached/"


def hold_detached_commits(workspace: Workspace, head: str | None) -> list[str]:
    """Keeps the commits that were left on a detached HEAD, before git forgets the worktree.

    `head` is a commit that is kept in another way.
    """
    git, branch = workspace.checkout(), workspace.branch
    tips = detached.left_behind(git, workspace.path, branch, [head] if head else [])
    for sha in tips:
        snapshots.hold(git, workspace.id, sha, _DETACHED)
    return [
        f"task {workspace.id} left commits on a detached HEAD; `git branch NAME {sha[:12]}` gets them back"
        for sha in tips
    ]


def kept_only_for_the_task(workspace: Workspace, tree: str | None) -> list[str]:
    """Names the stash entries and detached commits that go with the task's refs. `tree` is its content."""
    git = workspace.checkout()
    own = snapshots.only_held(git, workspace.id, "stash/")
    return [
        *(
            f"work in the stash, which `git stash apply {it.sha[:12]}` gets back"
            for it in left_out.stashed(workspace, tree)
            if it.sha in own
        ),
        *(
            f"commits on a detached HEAD, which `git branch NAME {sha[:12]}` gets back"
            for sha in snapshots.only_held(git, workspace.id, _DETACHED)
        ),
    ]


def kept_submodules(workspace: Workspace) -> list[str]:
    """Names where the submodule repositories of a lost worktree are kept."""
    return [
        f"the submodules of task {workspace.id}'s lost worktree may have commits that are not pushed, "
        f"so their repositories stay in {path} until you delete them"
        for path in module_stores.kept(workspace.checkout().path, workspace.path)
    ]


def newer_checkpoints(workspace: Workspace, tree: str) -> list[str]:
    """Names the checkpoints, other than `tree`, that the database does not know, as after a restore."""
    with workspace.store.read() as db:
        rows = checkpoints.of_task(db, workspace.id)
    known, fields = {it.sha for it in rows}, "%(objectname) %(tree) %(committerdate:unix) %(subject)"
    listing = workspace.checkout().run(
        "for-each-ref", "--sort=-committerdate", f"--format={fields}", f"refs/vincent/{workspace.id}/"
    )
    held = [line.split(" ", 3) for line in listing.split("\n") if " Checkpoint of task " in line]
    since = max((int(at) for sha, _, at, _ in held if sha in known), default=0)
    seen = {tree, *(it.tree for it in rows)}
    newer = {files: sha[:12] for sha, files, at, _ in held if files not in seen and int(at) >= since}
    if not newer:
        return []
    names = first_few(list(newer.values()))
    return [
        f"the repository has newer checkpoints that the database does not know: {names}; "
        "`git restore --source=SHA .` in the worktree gets one's files back"
    ]
