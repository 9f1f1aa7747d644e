"""Works out the tasks that a fan-out's lanes become."""

from collections.abc import Sequence
from dataclasses import replace

from vincent.engine.services import Services
from vincent.engine.tasks import naming, position
from vincent.engine.tasks.new_task import NewTask
from vincent.engine.tasks.template_facts import task_facts
from vincent.model.task import Budget, LaneOf, Task
from vincent.store import projects
from vincent.workflow import fields
from vincent.workflow.loading import to_text
from vincent.workflow.resolution import lane_choice, lane_workflow
from vincent.workflow.schema import FanOutStep, Lane, Workflow


def plan(
    services: Services, parent: Task, workflow: Workflow, step: FanOutStep, origin: str, lanes: Sequence[Lane]
) -> list[NewTask]:
    """A task for each of the lanes. The caller holds `Services.naming` until it has inserted them."""
    catalog = services.catalog()
    with services.store.read() as db:
        namer = naming.Namer(services.store, projects.get(db, parent.project_id))

    def planned(lane: Lane) -> NewTask:
        own = lane_workflow(lane, step, workflow)
        facts = replace(
            task_facts(parent),
            title=f"{parent.title} — {lane.id}",
            fields=fields.with_defaults(own.fields, {**parent.fields, **lane.fields}),
            base_branch=parent.branch.name,
        )
        settings = parent.settings.with_choice(
            lane_choice(lane, step, position.choice(parent), workflow, catalog)
        )
        return NewTask(
            project_id=parent.project_id,
            facts=namer.derive(facts, catalog.config),
            workflow=own,
            workflow_yaml=to_text(own),
            merge_into=parent.branch.name,
            github_issue=parent.github_issue,
            settings=settings if lane.priority is None else replace(settings, priority=lane.priority),
            budget=Budget(None, None),  # It spends under the caps of the tasks above it.
            lane=LaneOf(parent.id, lane.id, step.lanes.index(lane), origin, step.merge.strategy == "rank"),
        )

    return list(map(planned, lanes))
