"""Fills in the defaults of a task's fields, and checks their values."""

from collections.abc import Collection, Mapping

from vincent.model.report import Report
from vincent.workflow import fields
from vincent.workflow.resolution import lane_workflow
from vincent.workflow.schema import FanOutStep, Workflow, walk


def complete_fields(
    workflow: Workflow, given: Mapping[str, str], subject: str = "", filled_later: Collection[str] = ()
) -> dict[str, str]:
    """A task's fields with their defaults. Refuses now what a lane's own workflow would refuse later."""
    report = Report()
    declared = tuple(it for it in workflow.fields if it.name in given or it.name not in filled_later)
    values = fields.complete(declared, given, report)
    report.raise_errors(subject)
    for step in (it for it in walk(workflow.steps) if isinstance(it, FanOutStep)):
        for lane in step.written_lanes:
            own = lane_workflow(lane, step, workflow)
            complete_fields(own, {**values, **lane.fields}, f"lane {lane.id!r}", filled_later)
    return values
