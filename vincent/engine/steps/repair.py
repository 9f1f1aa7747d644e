"""Runs one agent on a blocked task, as an ordinary step outside its workflow."""

from contextlib import suppress
from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.halts import Blocked
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import merging
from vincent.git import merges
from vincent.model.records import StepRun
from vincent.model.task import Repair
from vincent.workflow.context import Iteration
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import AgentStep, CommandStep, Step
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template


def run(job: Job, repair: Repair) -> None:
    task = job.task
    with job.store.read() as db:
        failed, blocked = position.blocked_run(db, task), position.blocked_step(db, task, job.workflow)
    prompt = "\n\n".join([repair.prompt, *_situation(job, repair, blocked, failed)])
    step = AgentStep(
        id=position.REPAIR,
        name="repair",
        prompt=prompt,
        max_retries=0,
        agent=repair.agent,
        model=repair.model,
        effort=repair.effort,
    )
    if isinstance(blocked, AgentStep):  # A repair is never freer than the step that it repairs.
        limits = with_defaults(blocked, job.workflow)
        step = replace(step, permission_mode=limits.permission_mode, allowed_tools=limits.allowed_tools)
    conflicted = merges.in_progress(job.worktree)
    marked = conflicted.marked() if conflicted else []
    with suppress(Blocked):
        place = Place(task.progress.current_step, since=repair.after_run_id, aside=True)
        work(with_defaults(step, job.workflow), job, place, own_run=AgentRun())
        if conflicted:
            merging.stage_mended(job.workspace, conflicted, marked)


def _situation(job: Job, repair: Repair, step: Step | None, failed: StepRun | None) -> list[str]:
    task = job.task
    cause = (failed and failed.failure_message) or repair.block_message.rpartition(". ")[0]
    parts = [
        "---\nYou are repairing the worktree of a task that is blocked. A person will retry it afterwards.",
        f"The task: {task.title}\n{task.description}".strip(),
        f"It is blocked with {repair.block_reason}: {cause}",
    ]
    if failed is None:
        return parts
    if isinstance(step, AgentStep | CommandStep):
        kind, source = ("prompt", step.prompt) if isinstance(step, AgentStep) else ("command", step.run)
        parts.append(f"The {kind} of step {step.id!r}:\n{_rendered(job, step, failed, source)}")
        parts += [f"Its check:\n{_rendered(job, step, failed, step.check)}"] if step.check else []
    codes = {"Exit code": failed.exit_code, "The check's exit code": failed.check_exit_code}
    parts += [f"{label}: {code}" for label, code in codes.items() if code is not None]
    if output := failed.failure_output or failed.result:
        parts.append(f"Its output ended with:\n{output}")
    if failed.transcript:
        parts.append(f"The whole transcript: {job.services.paths.transcript(task.id, failed.transcript)}")
    return parts


def _rendered(job: Job, step: Step, failed: StepRun, source: str) -> str:
    place = Place(failed.step_index, loop=Iteration(failed.iteration, failed.loop_item or ""))
    try:
        return template(source).render(job.context(step, place))
    except TemplateError:
        return source
