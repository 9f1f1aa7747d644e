"""Records the merge of a task's pull request as its landing. The local base is left alone."""

from vincent.engine.workspace import bases, intake, landing, unlanded
from vincent.engine.workspace.files import Workspace
from vincent.forges.errors import UnavailableError
from vincent.forges.protocol import Forge, Pull
from vincent.forges.text import is_commit
from vincent.git import branches, trees
from vincent.git.command import Git
from vincent.git.upstreams import RemoteBranch
from vincent.model.delivery import PullRequest
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Landing, Method
from vincent.model.reasons import Reason
from vincent.model.units import timestamp
from vincent.store import pulls, verifications

_MOST_WAITS = 5


def record(workspace: Workspace, forge: Forge, known: PullRequest, pull: Pull) -> Landing:
    """Raises unless the remote's branch has the commit that the forge names."""
    git = workspace.git.at(workspace.checkout().path).without_hooks()
    base, sha, task = RemoteBranch(known.remote, pull.base), pull.merge_commit, workspace.task()
    if not (
        is_commit(sha)
        and branches.is_legal(pull.base)
        and branches.contains(git, intake.fetched(git, base), sha)
    ):
        if known.outages < _MOST_WAITS:
            raise UnavailableError(forge.name, "bad_response")
        problem = f"{forge.name} says that {pull.url} is merged, but {base} lacks its commit {sha[:12]}"
        raise ReasonedError(Reason.PULL_REQUEST_FAILED, problem)
    # It may have been merged just before a push, or with commits that the task has yet to take.
    tip = (
        pull.head
        if branches.commit(git, pull.head) and branches.contains(git, known.pushed, pull.head)
        else known.pushed
    )
    start = unlanded.of(
        workspace.store, git, task.with_landed(None), bases.at(workspace.store, git, task, tip).current
    ).start
    method, before = _how(git, sha, task.branch.base_sha or start, tip)
    with workspace.store.read() as db:
        runs = verifications.of_task(db, task.id)
    tree = trees.of(git, tip)
    checked = any(it.outcome == "passed" and it.saw(tree) for it in runs)
    into = task.branch.merge_into if task.branch.merge_into and pull.base == known.target else pull.base
    landed = Landing(
        into, sha, method, timestamp(), tip, before, checked, carried_from=start, remote=str(base)
    )
    landing.record(workspace, landed, lambda now: not now.merge.landed or now.merge.landed.sha != sha)
    with workspace.store.write() as tx:
        pulls.update(tx, task.id, state="merged")
    return landed


def _how(git: Git, sha: str, start: str, tip: str) -> tuple[Method, str]:
    """The method, and the base's tip from before. A rebase shows by the subjects that it has copied."""
    parents = git.run("rev-parse", f"{sha}^@").split()
    own = git.run("log", "--no-merges", "--first-parent", "--format=%s", tip, f"^{start}", "--").split("\n")
    copied = git.run("log", f"--max-count={len(own)}", "--format=%s", sha, "--").split("\n")
    if (
        len(parents) == 1
        and len(own) > 1
        and own == copied
        and (before := branches.commit(git, f"{sha}~{len(own)}"))
    ):
        return "ff_only", before
    return "merge" if len(parents) > 1 else "squash", parents[0] if parents else start
