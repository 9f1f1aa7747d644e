"""Starts a task that only proves a commit, and that the daemon then archives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from vincent.engine.services import Services
from vincent.engine.tasks import creation, workflow_for_run
from vincent.engine.tasks.requests import Name, TaskRequest, Variables
from vincent.git import branches
from vincent.git.command import Git
from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.proof import ProofRequest, Verdict
from vincent.model.records import Project
from vincent.model.text import literal_template
from vincent.settings.strict_yaml import dump

_USUAL_BASES = ("main", "master")
_PRIORITY = 1000  # Someone is waiting for the verdict.


@dataclass(frozen=True, kw_only=True)
class CommitToProve(ProofRequest):
    project_id: int
    revision: Name = "HEAD"
    base_branch: Name = ""
    runner: Name = ""
    env: Variables = field(default_factory=dict)


def start(services: Services, request: CommitToProve) -> tuple[int, list[str]]:
    """Queues the proof, and gives the id of its task and warnings."""
    with services.store.read() as db:
        project = creation.known_project(db, request.project_id)
    creation.require_present(project)
    git = Git(Path(project.path))
    if (commit := branches.resolve_base(git, request.revision)) is None:
        raise InvalidError(f"revision: {project.name} has no branch, tag or commit {request.revision!r}")
    base = _base(git, request.base_branch) or _default_branch(git, project, commit.sha)
    step: dict[str, object] = {"id": "prove", "type": "prove", "accept": list(get_args(Verdict))}
    step |= shapes.present(check=literal_template(request.check.strip()))
    step |= {} if request.hunks is None else {"hunks": request.hunks}
    wanted = TaskRequest(
        project_id=project.id,
        title=f"Prove {commit.local_branch or commit.sha[:12]} against {base}",
        workflow_yaml=dump({"name": "prove", "steps": [step]}),
        base_branch=base,
        start_from=commit.sha,
        fetch=False,
        priority=_PRIORITY,
        runner=request.runner,
        env=request.env,
    )
    task_id, warnings = creation.create(services, wanted, None, only_proved=True)
    if (tip := branches.resolve_base(git, base)) and branches.contains(git, tip.sha, commit.sha):
        alone = f"--base-branch {commit.sha[:12]}~ proves that commit alone"
        warnings.append(f"{base} has all of {commit.sha[:12]} already; {alone}")
    return task_id, workflow_for_run.plain_warnings(warnings)


def _base(git: Git, name: str) -> str:
    """The branch, or the remote's of that name, which is all that a CI job's clone often has."""
    only_remote = (
        name and not branches.resolve_base(git, name) and branches.commit(git, f"refs/remotes/origin/{name}")
    )
    return f"origin/{name}" if only_remote else name


def _default_branch(git: Git, project: Project, commit: str) -> str:
    """The project's default branch. In a clone of one branch that is the very work, and proves nothing."""
    own = project.default_branch
    if own in _USUAL_BASES or branches.commit(git, own) not in (own, commit):
        return own
    for name in (_base(git, it) for it in _USUAL_BASES):
        if branches.resolve_base(git, name):
            return name
    raise InvalidError(
        f"base_branch: {project.name} has no other branch to compare with; fetch one, and name it"
    )
