"""Brings the base into a task's branch without landing it, and runs the task's checks again."""

from dataclasses import replace

from vincent.engine.attempts import checkpointing, checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import required_checks
from vincent.engine.steps import base_failures, conflicts
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.merge import starting_point
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import bases, committing, history, intake
from vincent.git import branches, upstreams
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.workflow.schema import SyncStep


@perform.register
def _perform(step: SyncStep, job: Job, place: Place) -> None:
    for attempt in base_failures.attempts_with_fixes(job, step, place):
        with attempt.opened():
            starting_point.keep(attempt)
            _sync(attempt, step)


def _sync(attempt: Attempt, step: SyncStep) -> None:
    job, workspace, outcome = attempt.job, attempt.job.workspace, attempt.outcome
    name, tip = _base(job, step)
    outcome.result, message = tip, job.commit_message(job.task.title)
    merger = conflicts.Merger(attempt, job.task.settings.commit_message)
    with checkpointing.around(attempt, "sync"):
        merger.commit_pending(message)
        if other := intake.plan(workspace, name, tip).other:
            merger.merge(other, bases.merge_message(job.task))
        was_behind = bool(other or job.history.runs(step, attempt.place))
        why_not = history.rebase(workspace, message) if step.method == "rebase" and was_behind else None
    how = "rebased onto" if step.method == "rebase" and not why_not else "merged"
    outcome.summary = f"{how} {name} at {tip[:12]}" if was_behind else f"it has {name} already"
    lines = [outcome.summary, *([f"not rebased, since {why_not}"] if why_not else [])]
    if workspace.upstream and other and (local := intake.unpushed_base(workspace)):
        lines.append(
            f"its files are now without the commits that only your local base has: {first_few(local)}"
        )
    attempt.say(*lines)
    checks.pass_all(attempt, required_checks.all_so_far(workspace, with_project=True))
    committing.commit(workspace, message)


def _base(job: Job, step: SyncStep) -> tuple[str, str]:
    """The name and the tip of what to bring in."""
    task, git = job.task, job.workspace.stoppable_checkout().without_hooks()
    project = required_checks.project_commands(job.workspace)
    if (project.fetch and not task.lands_with_parent) if step.fetch is None else step.fetch:
        upstream = intake.upstream_of(git, task)
        upstream = replace(upstream, remote=project.remote or upstream.remote)
        job.workspace.upstream = upstream.tracking_ref
        return str(upstream), intake.fetched(git, upstream)
    name = task.branch.merge_into or task.branch.base_branch
    if (base := branches.resolve_base(git, name)) is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the branch {name} does not exist")
    # A task that has the upstream's commits does not go back to a local branch that lags behind it.
    had, followed = job.workspace.base().current.history[-1], upstreams.of(git, name)
    if (
        followed
        and branches.contains(git, followed.tracking_ref, had)
        and had != base.sha
        and branches.contains(git, had, base.sha)
    ):
        job.workspace.upstream = followed.tracking_ref
        return str(followed), git.run("rev-parse", followed.tracking_ref)
    return name, base.sha
