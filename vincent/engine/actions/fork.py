"""Starts a new task from just before an attempt: at its step, with its files and earlier results."""

from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine.actions import undo
from vincent.engine.actions.target import Target
from vincent.engine.evidence import findings, locations
from vincent.engine.evidence.verification import latest_runs
from vincent.engine.tasks import budget, naming, position
from vincent.engine.tasks.new_task import NewTask
from vincent.engine.tasks.requests import AgentRequest
from vincent.engine.tasks.rewriting import rewrite
from vincent.engine.tasks.template_facts import lane_facts, task_facts
from vincent.git import snapshots
from vincent.model.errors import InvalidError
from vincent.model.evidence import ForkedFrom
from vincent.model.records import StepRun
from vincent.model.review import ReviewFinding
from vincent.model.rules import max_bytes
from vincent.model.units import KIB
from vincent.store import checkpoints, owed_checks, reviews, step_runs, tasks, verifications, visits
from vincent.workflow.loading import from_snapshot
from vincent.workflow.schema import FanOutStep, ParallelStep, Step, Workflow, walk


@dataclass(frozen=True, kw_only=True)
class Fork(AgentRequest):
    run_id: int | None = None
    title: Annotated[str, max_bytes(KIB)] = ""


def fork(target: Target, request: Fork) -> tuple[int, list[str]]:
    """Makes the fork, and gives its id and the warnings about it."""
    source, services = target.task, target.services
    with services.store.read() as db:
        text, caps = tasks.snapshot(db, source.id), budget.caps_over(db, source)
    workflow, catalog = from_snapshot(text), services.catalog()
    run_id = _last_own_agent_run(target, workflow) if request.run_id is None else request.run_id
    run, sha = undo.attempt_start(target, run_id)
    start = undo.find(target, sha)
    if (step := _own_step(workflow, run)) is None:
        raise InvalidError(
            f"run_id: step run {run.id} ({run.step_id}) is no step of the workflow; choose one that is"
        )
    rewritten = rewrite(
        workflow, step, wanted=request, before=source.settings.choice, ran=run.agent, catalog=catalog
    )
    # What a parallel sibling did may be only half in the checkpoint, so the fork runs the whole group.
    groups = (it for it in walk(workflow.steps) if isinstance(it, ParallelStep) and step in it.steps)
    siblings = {member.id for group in groups for member in group.steps}
    done = {
        it.id
        for it in target.runs()
        if (it.passed or 0 < it.visit < run.visit)  # A state's failure is a result too.
        and it.id < run.id
        and it.step_index <= run.step_index
        and not (it.step_index == run.step_index and it.visit == run.visit and it.step_id in siblings)
        and it.step_id not in (position.SETUP, position.PROVE)
        and it.step_type != "trial"
    }
    facts = replace(task_facts(source), title=request.title.strip() or source.title)
    still_open, lane = _open_findings(target, start.tree), lane_facts(source)
    with services.naming:
        facts = naming.Namer(services.store, target.project()).derive(facts, catalog.config)
        snapshots.hold(target.checkout(), facts.id, start.sha)
        new = NewTask(
            project_id=source.project_id,
            facts=facts,
            workflow=workflow,
            workflow_yaml=rewritten.text or text,
            merge_into=source.branch.merge_into,
            github_issue=source.github_issue,
            settings=source.settings.with_choice(rewritten.choice),
            budget=caps,
            forked_from=ForkedFrom(source.id, run.id, start.sha, lane.id, lane.index, lane.item),
            first_step=run.step_index,
            edits=source.progress.edits,
        )
        with services.store.write() as tx:
            new.insert(tx, catalog.config)
            step_runs.copy_results(tx, sorted(done), facts.id)
            if run.visit:
                visits.copy_up_to(tx, source.id, run.visit, facts.id)
            owed_checks.copy_before(tx, source.id, run.id, facts.id)
            checked = [it for it in verifications.ever_of_task(tx, source.id) if it.run_id in done]
            checked = latest_runs(checked) if run.visit else checked
            verifications.adopt(tx, checked, facts.id, step_runs.newest_id(tx, facts.id))
            reviews.copy_findings(tx, still_open, facts.id)
            kept = {key: getattr(start, key) for key in ("sha", "tree", "head", "base")}
            checkpoints.insert(tx, task_id=facts.id, reason="fork", **kept)
    return facts.id, rewritten.warnings


def _open_findings(target: Target, tree: str) -> list[ReviewFinding]:
    """The open findings of the source and its lanes that are about `tree`.

    Those of a task that it is stacked on are not copied, since they hold up the fork's merge anyway.
    """
    with target.store.read() as db:
        family = {target.task.id, *(lane.id for lane in tasks.joined_descendants(db, target.task.id))}
        found = [it for it in findings.of_contributors(db, target.task) if it.task_id in family]
    git = target.checkout()
    return [it for it in found if it.resolution is None and locations.applies_to(git, it, tree)]


def _last_own_agent_run(target: Target, workflow: Workflow) -> int | None:
    runs = (run for run in target.runs() if run.step_type == "agent" and run.checkpoint_before)
    return max((run.id for run in runs if _own_step(workflow, run)), default=None)


def _own_step(workflow: Workflow, run: StepRun) -> Step | None:
    """The workflow's step that a run tried. A follow-up, a repair and a join's conflict have none."""
    around = tuple(it for it in workflow.steps[run.step_index :][:1] if not isinstance(it, FanOutStep))
    return next((it for it in walk(around) if it.id == run.step_id), None)
