"""From a workflow's text to its records, with every problem found on the way."""

from dataclasses import dataclass
from functools import lru_cache

from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.report import Report
from vincent.settings import strict_yaml
from vincent.settings.config import Config
from vincent.workflow import fields
from vincent.workflow.agent_checks import check_agents
from vincent.workflow.resolution import Catalog
from vincent.workflow.runner_checks import check_runners
from vincent.workflow.schema import Workflow
from vincent.workflow.step_checks import check_steps
from vincent.workflow.structure import check_structure


@dataclass(frozen=True)
class Parsed:
    """A file judged by itself. Without errors here it can be included, even if it could not run alone."""

    source: bytes | str
    workflow: Workflow | None  # With blanks where the file is wrong. None if it is not YAML.
    report: Report

    @property
    def name(self) -> str:
        return self.workflow.name if self.workflow else ""

    @property
    def text(self) -> str:
        return strict_yaml.as_text(self.source)

    def validate(self, config: Config, catalog: Catalog) -> Report:
        """Everything that is wrong with it as a whole workflow, under today's settings."""
        report = self.report.copy()
        if self.workflow:
            check_structure(self.workflow, config, report)
            check_agents(self.workflow, None, catalog, report)
            check_runners(self.workflow, config, report)
        report.errors.sort(key=lambda problem: problem.line or 0)
        return report


@lru_cache(maxsize=128)
def parse(source: bytes | str) -> Parsed:
    report = Report()
    if (data := strict_yaml.load(source, report)) is None:
        return Parsed(source, None, report)
    workflow = shapes.read(Workflow, data, report)
    fields.check_declarations(workflow.fields, report)
    check_steps(workflow, report)
    return Parsed(source, workflow, report)


def from_snapshot(text: str) -> Workflow:
    parsed = parse(text)
    if parsed.report.errors or not parsed.workflow:
        message = f"the task's workflow cannot be read: {parsed.report.errors[0]}"
        raise ReasonedError(Reason.INVALID_SNAPSHOT, message)
    return parsed.workflow


def to_text(workflow: Workflow) -> str:
    return strict_yaml.dump(shapes.to_data(workflow))
