"""Merges into a task's branch. A conflict stays in the worktree until a person or an agent resolves it."""

from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked
from vincent.engine.steps.dispatch import run_step
from vincent.engine.workspace import committing, merging
from vincent.git import branches, merges, trees
from vincent.git.merges import OpenMerge
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.states import RunState
from vincent.workflow.schema import AgentStep


class Merger:
    """Makes the commits of a merge or a join. `message` is a person's, and replaces each usual one."""

    def __init__(self, attempt: Attempt, message: str | None, resolver: AgentStep | None = None) -> None:
        self._attempt = attempt
        self._workspace = attempt.job.workspace
        self._message = message
        self._resolver = resolver

    def commit_pending(self, usual_message: str) -> None:
        """Concludes a merge that an earlier attempt left, or else commits what is uncommitted."""
        if left := merges.in_progress(self._workspace.git):
            self._conclude(left, "the merge")
        else:
            committing.commit(self._workspace, self._message or usual_message)
        # Someone may have concluded an earlier conflict with `git commit -a`, markers and all.
        has_conflicted = self._attempt.job.history.has_failed_with(Reason.MERGE_CONFLICT)
        if has_conflicted and (marked := trees.with_own_markers(self._workspace.git, "HEAD")):
            raise ReasonedError(
                Reason.MERGE_CONFLICT, f"conflict markers are committed in {', '.join(marked)}"
            )

    def merge(self, other: merging.Other, usual_message: str) -> None:
        if conflicted := merging.merge(self._workspace, other, self._message or usual_message):
            self._conclude(conflicted, f"merging {other.name}")

    def _conclude(self, conflicted: OpenMerge, what: str) -> None:
        git, resolver = self._workspace.git, self._resolver
        message, files = self._message or merges.drafted_message(git), conflicted.unresolved()
        why_open = _resolve(self._attempt, conflicted, files, resolver) if files and resolver else ""
        if files and why_open is not None:
            left = ", ".join(conflicted.unresolved() or files)
            raise ReasonedError(Reason.MERGE_CONFLICT, f"{what} conflicts in {left} {why_open}".strip())
        committing.commit(self._workspace, message)


def stage_mended(job: Job) -> OpenMerge | None:
    """Marks as resolved the files whose conflict markers are gone. Gives the open merge, if any."""
    if conflicted := merges.in_progress(job.worktree):
        merging.stage_mended(job.workspace, conflicted, conflicted.had_markers())
    return conflicted


def close_open_merge(job: Job) -> None:
    """Commits a merge that earlier states have resolved, and drops one that they have not."""
    if conflicted := stage_mended(job):
        if conflicted.unresolved():
            merging.abandon(job.workspace)
        else:
            committing.commit(job.workspace, job.commit_message(merges.drafted_message(job.worktree)))


def _resolve(attempt: Attempt, conflicted: OpenMerge, files: list[str], resolver: AgentStep) -> str | None:
    """Has the resolver work on the conflict. Gives why it is still open, or None once it is resolved."""
    job, marked = attempt.job, conflicted.marked()
    place = replace(attempt.place, since=job.history.newest_id, conflicts=tuple(files), aside=True)
    try:
        run_step(resolver, job, place)
        run = job.history.passed(resolver, place)
        succeeded = run and run.state is RunState.SUCCEEDED
        why_open = None if succeeded else f"(step {resolver.id!r} did not succeed)"
    except Blocked as blocked:
        why_open = f"({blocked.cause})"
    concluded = not merges.in_progress(job.worktree)
    if concluded and not branches.is_ancestor(job.worktree, conflicted.theirs, "HEAD"):
        return f"(step {resolver.id!r} abandoned the merge)"
    if why_open is None:
        merging.stage_mended(job.workspace, conflicted, marked)
        why_open = f"(step {resolver.id!r} left them unresolved)" if conflicted.unresolved() else None
    if why_open and concluded:
        conflicted.reopen(job.worktree.run("log", "-1", "--merges", "--format=%s"))
    return why_open
