"""The registered repositories."""

from typing import TypedDict


class ProjectReply(TypedDict):
    id: int
    name: str
    path: str
    default_branch: str
    default_workflow: str | None
    max_parallel_tasks: int | None
    branch_template: str | None
    created_at: str
    updated_at: str
