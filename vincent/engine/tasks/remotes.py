"""Works out which remote a project's issues and a task's pull request are on."""

from vincent.git import upstreams
from vincent.git.command import Git
from vincent.git.upstreams import RemoteBranch
from vincent.model.errors import ConflictError
from vincent.model.records import ProjectCommands
from vincent.model.task import Task


def of_project(git: Git, commands: ProjectCommands, base: str) -> str:
    upstream = upstreams.of(git, base)
    return commands.remote or (upstream.remote if upstream else "origin")


def for_pushing(git: Git, commands: ProjectCommands, remote: str) -> str:
    """Where branches go whose pull requests are opened on `remote`. In a fork that is another one."""
    chosen = commands.push_remote or git.ask("config", "--get", "remote.pushDefault")
    return chosen or ("origin" if "origin" in upstreams.remotes(git) else remote)


def target_of(git: Git, commands: ProjectCommands, task: Task) -> RemoteBranch:
    """The branch that the pull request of a task which is not stacked is for."""
    into, upstream = task.branch.merge_into, upstreams.of(git, task.branch.base_branch)
    if into and not (upstream and into in (upstream.branch, task.branch.base_branch)):
        upstream = upstreams.of(git, into) or RemoteBranch("origin", into)
    if upstream is None:
        message = f"task {task.id} started from {task.branch.base_branch}, which is no branch"
        raise ConflictError(message, reason="no_base_branch")
    return RemoteBranch(commands.remote or upstream.remote, upstream.branch)
