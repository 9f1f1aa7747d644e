"""Records the merge of a task's pull request as its landing. The local base is left alone."""

from vincent.engine.steps.pull_request.publishing import unlanded_below
from vincent.engine.workspace import bases, intake, landing, unlanded
from vincent.engine.workspace.files import Workspace
from vincent.forges.errors import UnavailableError
from vincent.forges.protocol import Forge, Pull
from vincent.forges.text import is_commit
from vincent.git import branches, trees, upstreams
from vincent.git.command import Git
from vincent.git.upstreams import RemoteBranch
from vincent.model.delivery import PullRequest
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Landing, Method
from vincent.model.reasons import Reason
from vincent.model.units import timestamp
from vincent.store import pulls, queue, verifications

_MOST_WAITS = 5


def record(workspace: Workspace, forge: Forge, known: PullRequest, pull: Pull) -> Landing | None:
    """Records the landing. Raises unless the remote has the forge's commit, with the task's work in it.

    Gives None while the work has come only as far as the branch of the task below.
    """
    git = workspace.stoppable_checkout().without_hooks()
    if pull.base == known.base != known.target:
        return _record_with_the_one_below(workspace, git, known, pull)
    base, sha = RemoteBranch(known.remote, pull.base), pull.merge_commit
    if not (
        is_commit(sha)
        and branches.is_legal(pull.base)
        and branches.contains(git, intake.fetched(git, base), sha)
    ):
        if known.outages < _MOST_WAITS:
            raise UnavailableError(forge.name, "bad_response")
        problem = f"{forge.name} says that {pull.url} is merged, but {base} lacks its commit {sha[:12]}"
        raise ReasonedError(Reason.PULL_REQUEST_FAILED, problem)
    tip = _merged_tip(git, known, pull)
    start = _start(workspace, git, tip)
    if not (trees.holds(git, sha, start, tip) or _is_built_on(git, known, pull.head, start, tip)):
        raise _without_a_landing(workspace, f"{pull.url} was merged with other work in place of the task's")
    return _record(workspace, git, known, base, sha, start, tip)


def _record_with_the_one_below(
    workspace: Workspace, git: Git, known: PullRequest, pull: Pull
) -> Landing | None:
    with workspace.store.read() as db:
        if unlanded_below(db, task := workspace.task()):
            return None
        landings = [it.merge.landed for it in queue.stacked_on(db, task) if it.merge.landed]
    target, tip = RemoteBranch(known.remote, known.target), _merged_tip(git, known, pull)
    start, there = _start(workspace, git, tip), intake.fetched(git, target)
    for it in landings:
        if branches.contains(git, there, it.sha) and trees.holds(git, it.sha, start, tip):
            return _record(workspace, git, known, target, it.sha, start, tip)
    raise _without_a_landing(
        workspace, f"{pull.url} was merged into {pull.base}, and {target} lacks its work"
    )


def _merged_tip(git: Git, known: PullRequest, pull: Pull) -> str:
    """The task's newest commit that was merged. The merge may have come just before a push."""
    is_earlier = is_commit(pull.head) and branches.contains(git, known.pushed, pull.head)
    return pull.head if is_earlier else known.pushed


def _start(workspace: Workspace, git: Git, tip: str) -> str:
    store, task = workspace.store, workspace.task()
    return unlanded.of(store, git, task.with_landed(None), bases.at(store, git, task, tip).current).start


def _is_built_on(git: Git, known: PullRequest, head: str, start: str, tip: str) -> bool:
    """Whether the merged head has the task's commits, or a rebased or amended form of them."""
    if not is_commit(head):
        return False
    if not branches.commit(git, head):
        upstreams.fetch_commit(git, known.remote, head)
    return bool(branches.commit(git, head)) and (
        branches.contains(git, head, tip) or branches.has_rewritten(git, head, start, tip)
    )


def _without_a_landing(workspace: Workspace, problem: str) -> ReasonedError:
    """Records that the pull request is over, so that the task's next one is a new one."""
    with workspace.store.write() as tx:
        pulls.update(tx, workspace.id, state="merged")
    return ReasonedError(Reason.PULL_REQUEST_FAILED, f"{problem}. A retry opens another")


def _record(
    workspace: Workspace, git: Git, known: PullRequest, base: RemoteBranch, sha: str, start: str, tip: str
) -> Landing:
    task = workspace.task()
    method, before = _how(git, sha, task.branch.base_sha or start, tip)
    with workspace.store.read() as db:
        runs = verifications.of_task(db, task.id)
    tree = trees.of(git, tip)
    checked = any(it.outcome == "passed" and it.saw(tree) for it in runs)
    into = task.branch.merge_into if task.branch.merge_into and base.branch == known.target else base.branch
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
