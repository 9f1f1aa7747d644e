"""Merges into a task's branch. A conflict stays in the worktree until a person or an agent resolves it."""

from dataclasses import replace
from pathlib import Path

from vincent.engine.attempt import Attempt
from vincent.engine.halts import Blocked
from vincent.engine.job import Job
from vincent.engine.steps.dispatch import run_step
from vincent.git import branches, commits, merges, submodules
from vincent.git.merges import OpenMerge
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.states import RunState
from vincent.workflow.schema import AgentStep


def commit_pending(attempt: Attempt, message: str, resolver: AgentStep | None = None) -> None:
    """Concludes a merge that an earlier attempt left, or else commits what is uncommitted."""
    job = attempt.job
    if submodules.left_behind(job.worktree):
        _follow_submodules(job)
    if left := merges.in_progress(job.worktree):
        _settle(attempt, left, "the merge", resolver)
    else:
        commits.commit_all(job.worktree, job.task.branch_name, message)


def merge(attempt: Attempt, sha: str, message: str, what: str, resolver: AgentStep | None = None) -> None:
    """Can be repeated: what is already merged changes nothing."""
    conflicted = commits.merge(attempt.job.worktree, sha, message)
    _follow_submodules(attempt.job)
    if conflicted:
        _settle(attempt, conflicted, f"merging {what}", resolver)


def _follow_submodules(job: Job) -> None:
    """A merge moves only their pointers, and the next commit would move those back."""
    submodules.initialise(job.worktree.at(Path(job.project.path)), job.worktree)


def _settle(attempt: Attempt, conflicted: OpenMerge, culprit: str, resolver: AgentStep | None) -> None:
    worktree, files = attempt.job.worktree, conflicted.unresolved()
    if files and (excuse := _try(attempt, conflicted, files, resolver) if resolver else " ") is not None:
        left = ", ".join(conflicted.unresolved() or files)
        raise ReasonedError(Reason.MERGE_CONFLICT, f"{culprit} conflicts in {left} {excuse}".strip())
    if merges.in_progress(worktree):  # Unless the agent has committed it.
        # It is the files that were found free of markers, and the index may still hold some.
        worktree.run("add", "--all" if files else "--update")
        commits.conclude_merge(worktree)


def _try(attempt: Attempt, conflicted: OpenMerge, files: list[str], resolver: AgentStep) -> str | None:
    """Gives why the agent has not resolved it, if it has not."""
    job, marked = attempt.job, conflicted.marked()
    place = replace(attempt.place, since=job.ledger.newest_id, conflicts=tuple(files), aside=True)
    try:
        run_step(resolver, job, place)
        run = job.ledger.passed(resolver, place)
        excuse = (
            None if run and run.state is RunState.SUCCEEDED else f"(step {resolver.id!r} did not succeed)"
        )
    except Blocked as blocked:
        excuse = f"({blocked.cause})"
    concluded = not merges.in_progress(job.worktree)
    if concluded and not branches.is_ancestor(job.worktree, conflicted.theirs, "HEAD"):
        return f"(step {resolver.id!r} abandoned the merge)"
    if excuse is None:
        conflicted.stage_mended(marked)
        excuse = f"(step {resolver.id!r} left them unresolved)" if conflicted.unresolved() else None
    if excuse and concluded:
        conflicted.reopen(job.worktree.run("log", "-1", "--merges", "--format=%s"))
    return excuse
