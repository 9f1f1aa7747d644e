"""Projects."""

from __future__ import annotations

from vincent.client.views.lines import BOLD, DIM, Line, Span, facts, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.projects import ProjectReply


def listing(projects: list[ProjectReply], cells: int) -> list[Line]:
    if not projects:
        return [[Span("No projects. Register one with: vincent project add PATH", DIM)]]
    rows = [
        (
            Span(it["id"], BOLD),
            it["name"],
            it["default_branch"],
            it["default_workflow"] or "",
            it["max_parallel_tasks"] or "",
            it["path"],
        )
        for it in projects
    ]
    return table(("ID", "NAME", "BRANCH", "WORKFLOW", "MAX", "PATH"), rows, cells)


def detail(project: ProjectReply, cells: int) -> list[Line]:
    about = [
        ("Path", project["path"]),
        ("Default branch", project["default_branch"]),
        ("Workflow", project["default_workflow"]),
        ("Max parallel", project["max_parallel_tasks"]),
        ("Branch template", project["branch_template"]),
    ]
    return [[Span(f"Project {project['id']}: {project['name']}", BOLD)], *facts(about)]


def removed(project: ProjectReply, cells: int) -> list[Line]:
    return [
        [Span(f"Removed the project {project['name']}. The repository itself stays at {project['path']}.")]
    ]
