"""Has an agent answer a person's question, in a throwaway checkout."""

from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.steps import workflow_writing
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.steps.review import prompts, rule_files
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import throwaway
from vincent.model.task import Ask
from vincent.model.text import fenced, last_bytes
from vincent.model.units import KIB
from vincent.store import step_runs, tasks
from vincent.workflow.schema import AgentStep

_READ_ONLY = (
    "---\nThat is a question about the repository in this directory. Read what you need, change nothing, and "
    "answer it. The directory is a copy that will be thrown away."
)


def run(job: Job, ask: Ask) -> None:
    (step,) = job.workflow.steps
    assert isinstance(step, AgentStep)
    source = job.workspace.checkout()
    with throwaway.checkout(job.workspace, "ask", ask.commit) as checkout:
        if ask.about:
            rule_files.restore_from_base(checkout, source, f"{ask.commit}^", ask.commit)
        prompt = "\n\n".join([ask.question, _READ_ONLY, *_about_a_task(job, ask)])
        earlier = ask.earlier and f"The conversation so far:\n{fenced(ask.earlier)}"
        own_run = AgentRun(continues=True, takes_steers=True, looks_at=ask.commit, background=earlier)
        step = replace(step, prompt=prompt)
        if ask.for_a_workflow:
            step, own_run = workflow_writing.as_a_step(step, ask.question, own_run)
        work(step, job.working_in(checkout), Place(0, since=ask.after_run_id), own_run)


def _about_a_task(job: Job, ask: Ask) -> list[str]:
    if not ask.about:
        return []
    with job.store.read() as db:
        task, said = tasks.get(db, ask.about), step_runs.last_message(db, ask.about)
    patch = prompts.patch(job.workspace.checkout(), f"{ask.commit}^", ask.commit, 64 * KIB)
    return [
        "The files hold the work of a task, and the question is about that work.",
        prompts.about(task),
        *([f"Its agent last said:\n{fenced(last_bytes(said, 8 * KIB))}"] if said else []),
        f"Its change:\n{fenced(patch)}",
    ]
