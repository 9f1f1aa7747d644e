"""The name that a task's branch gets, and the level of settings that decided it."""

from dataclasses import dataclass

from vincent.model.errors import InvalidError
from vincent.model.report import Report
from vincent.model.text import slug
from vincent.settings.config import Config
from vincent.workflow.context import ProjectFacts, TaskFacts
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template

_DEFAULT = "vincent/{{ id }}{% if slug %}-{{ slug }}{% endif %}"


@dataclass(frozen=True)
class BranchRule:
    """How a branch is named. `text` is a name when the task gave it, and otherwise a template."""

    text: str
    source: str

    def name(self, task: TaskFacts, project: ProjectFacts) -> str:
        if self.source == "task":
            return self.text
        context = {**vars(task), "slug": slug(task.title), "project": vars(project)}
        try:
            return template(self.text, for_branch=True).render(context).strip()
        except TemplateError as error:
            raise InvalidError(f"branch_name: the {self.source}'s branch_template failed: {error}") from error


def rule(branch_name: str | None, project_template: str | None, config: Config) -> BranchRule:
    levels = {"task": branch_name, "project": project_template, "config": config.branch_template}
    for source, text in levels.items():
        if text:
            return BranchRule(text, source)
    return BranchRule(_DEFAULT, "default")


def check_template(text: str, report: Report) -> None:
    for problem in template(text, for_branch=True).problems:
        report.error(("branch_template",), str(problem))
