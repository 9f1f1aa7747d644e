"""What a new task takes from a remote: an issue, an open pull request, or the base as it is there now."""

from dataclasses import replace
from pathlib import Path

from vincent.engine.services import Services
from vincent.engine.tasks import remotes
from vincent.engine.tasks.requests import TaskRequest
from vincent.forges import addresses
from vincent.forges.connecting import Connection
from vincent.forges.errors import UnavailableError
from vincent.git import branches, upstreams
from vincent.git.command import Git
from vincent.git.upstreams import RemoteBranch
from vincent.model.delivery import PullRequest
from vincent.model.errors import InvalidError
from vincent.model.records import Project, ProjectCommands
from vincent.model.text import first_bytes, pull_reference
from vincent.model.units import KIB


def connect(services: Services, project: Project, commands: ProjectCommands, base: str = "") -> Connection:
    git = Git(Path(project.path))
    return services.forge(git, remotes.of_project(git, commands, base or project.default_branch))


def warnings(services: Services, project: Project, commands: ProjectCommands, base: str) -> list[str]:
    """Says so if a pull request could not be opened, before the work is done. It makes no request."""
    try:
        connect(services, project, commands, base)
    except UnavailableError as error:
        return [f"the task will block at its pull request: {error}"]
    return []


def require_upstream(project: Project, request: TaskRequest, into: str | None, base: str) -> None:
    """Refuses a run that is to push its merge, if neither its target nor its base has an upstream."""
    if request.run and request.run.push and into:
        try:
            upstreams.of_target(Git(Path(project.path)), into, base)
        except upstreams.NoUpstreamError as error:
            raise InvalidError(f"run.push: {error}") from error


def on_fetched_base(project: Project, commands: ProjectCommands, request: TaskRequest) -> TaskRequest:
    """The request, with its base's upstream as its base if it or the project asks for that."""
    if request.stack or not (commands.fetch if request.fetch is None else request.fetch):
        return request
    git, base = Git(Path(project.path)).without_hooks(), request.base_branch or project.default_branch
    if upstream := upstreams.of(git, base):
        if commands.remote and branches.tip(git, base):  # A fork's own copy of the base may be stale.
            upstream = replace(upstream, remote=commands.remote)
        if upstreams.fetch(git, upstream):
            return replace(request, base_branch=str(upstream))
    if request.fetch:
        raise InvalidError(f"fetch: {base} has no upstream; `git branch --set-upstream-to` gives it one")
    return request


def on_pull_request(
    services: Services, project: Project, commands: ProjectCommands, request: TaskRequest
) -> tuple[TaskRequest, PullRequest]:
    """The request, starting from the head of its pull request, and the record of that."""
    assert request.github_pull
    if request.start_from or request.stack:
        raise InvalidError(
            "github_pull: the task starts from the pull request, so it goes with neither --from nor --stack"
        )
    git = Git(Path(project.path)).without_hooks()
    remote = remotes.of_project(git, commands, project.default_branch)
    forge = services.forge(git, remote).forge
    if (pull := forge.standing(request.github_pull).pull).state != "open":
        raise InvalidError(f"github_pull: {pull_reference(pull.number, pull.url)} is {pull.state}")
    source = forge.source_of(pull.number)
    known = (
        (it, addresses.of(services.config(), git, it))
        for it in dict.fromkeys((remote, *upstreams.remotes(git)))
    )
    holder = next((it for it, at in known if at and source in (at.repo, forge.present_path(at.repo))), None)
    if holder is None:
        raise InvalidError(
            f"github_pull: its branch is in {source}; add that as a remote with `git remote add`"
        )
    base, branch = RemoteBranch(remote, pull.base), RemoteBranch(holder, pull.branch)
    legal = branches.is_legal(pull.base) and branches.is_legal(pull.branch)
    if not (legal and upstreams.fetch(git, base) and (head := upstreams.fetch(git, branch))):
        raise InvalidError(f"github_pull: {branch} or {base} is gone")
    if not request.title.strip():
        about = first_bytes(f"{pull.body.strip()}\n\n{pull.url}".strip(), 60 * KIB)
        request = replace(
            request,
            title=first_bytes(f"{pull_reference(pull.number, pull.url)} {pull.title}", KIB),
            description=request.description or about,
        )
    record = PullRequest(
        remote=remote,
        push_remote=holder,
        branch=pull.branch,
        base=pull.base,
        target=pull.base,
        number=pull.number,
        url=pull.url,
        pushed=head,
    )
    return replace(request, base_branch=str(base), start_from=head, fetch=False), record
