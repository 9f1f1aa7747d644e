"""Whether config.yaml has the runners that a workflow names."""

from vincent.model.report import KeyPath, Report
from vincent.model.text import suggestion
from vincent.settings.config import Config
from vincent.workflow.resolution import defaults_of
from vincent.workflow.schema import FanOutStep, ProcessStep, Workflow, walk


def unknown_runner(config: Config, name: str) -> str | None:
    """The complaint about a runner that config.yaml lacks, or None if it has it."""
    if not name or name in config.runners:
        return None
    hint = suggestion(name, config.runners) or "; add it under `runners` in config.yaml"
    return f"unknown runner {name!r}{hint} (`vincent doctor` shows the file and its runners)"


def check_runners(workflow: Workflow, config: Config, report: Report, *, defaults: bool = True) -> None:
    """Reports unknown runners.

    Without `defaults`, only the steps' own are judged, since a task's runner takes the others' place.
    """
    named: dict[tuple[KeyPath, str | None], None] = {}
    for step in walk(workflow.steps, lanes=True):
        if isinstance(step, ProcessStep):
            named[step.at, step.runner] = None
        if defaults:
            named |= dict.fromkeys((("defaults",), it.runner) for it in defaults_of(step, workflow))
        for lane in step.written_lanes if isinstance(step, FanOutStep) else ():
            if lane.resolved:
                check_runners(lane.resolved, config, report, defaults=defaults)
    for at, name in named:
        if complaint := unknown_runner(config, name or ""):
            report.error((*at, "runner"), complaint)
