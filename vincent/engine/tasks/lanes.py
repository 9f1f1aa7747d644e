"""Makes a fan-out's lanes into tasks, all in one transaction, so that none is ever made twice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.tasks import naming, position
from vincent.engine.tasks.template_facts import task_facts
from vincent.model.report import Report
from vincent.model.states import State
from vincent.store import tasks
from vincent.workflow import fields
from vincent.workflow.loading import to_text
from vincent.workflow.resolution import lane_choice, lane_workflow
from vincent.workflow.schema import FanOutStep, Lane, Workflow, walk


def start(job: Job, step: FanOutStep, origin: str, lanes: Sequence[Lane]) -> None:
    catalog = job.services.catalog()
    config = catalog.config
    with job.services.naming:
        with job.store.read() as db:
            parent = tasks.get(db, job.task.id)
        namer = naming.Namer(job.store, job.project)
        rows = []
        for lane in lanes:
            workflow = lane_workflow(lane, step, job.workflow)
            values = fields.with_defaults(workflow.fields, {**parent.fields, **lane.fields})
            title = f"{parent.title} — {lane.id}"
            facts = replace(task_facts(parent), title=title, fields=values, base_branch=parent.branch_name)
            facts = namer.derive(facts, config)
            row = {
                **vars(facts),
                **naming.override_columns(lane_choice(lane, step, job.choice, job.workflow, catalog)),
                **position.at(workflow, 0, config),
                "project_id": parent.project_id,
                "state": State.QUEUED,
                "workflow": workflow.name,
                "step_total": len(workflow.steps),
                "merge_into": parent.branch_name,
                "priority": parent.priority if lane.priority is None else lane.priority,
                "restricted": parent.restricted,
                "runner_override": parent.runner_override,
                "expendable": step.merge.strategy == "rank",
                "commands": parent.commands,
                "commit_message": parent.commit_message,
                "env": parent.env,
                "github_issue": parent.github_issue,
                "parent_task_id": parent.id,
                "lane_id": lane.id,
                "lane_order": step.lanes.index(lane),
                "lane_origin": origin,
            }
            rows.append((row, to_text(workflow)))
        with job.advancing(sync=True) as tx:
            for row, snapshot in rows:
                tasks.insert(tx, row, snapshot)


def complete_fields(workflow: Workflow, given: Mapping[str, str], subject: str = "") -> dict[str, str]:
    """A task's fields with their defaults. Refuses now what a lane's own workflow would refuse later."""
    report = Report()
    values = fields.complete(workflow.fields, given, report)
    report.raise_errors(subject)
    for step in (it for it in walk(workflow.steps) if isinstance(it, FanOutStep)):
        for lane in step.lanes:
            complete_fields(
                lane_workflow(lane, step, workflow), {**values, **lane.fields}, f"lane {lane.id!r}"
            )
    return values
