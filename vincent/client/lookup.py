"""Works out which project the user means."""

from __future__ import annotations

from pathlib import Path

from vincent.client.api import Client, RefusedError
from vincent.client.table import Values
from vincent.model.errors import InvalidError
from vincent.model.text import suggestion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.projects import ProjectReply


def repository_around(directory: Path) -> Path | None:
    directory = directory.resolve()
    return next((it for it in (directory, *directory.parents) if (it / ".git").exists()), None)


def required_checkout(instead: str = "") -> Path:
    """The repository around the current directory. `instead` is an option that would do without one."""
    if (checkout := repository_around(Path.cwd())) is None:
        other_way = f", or pass {instead}" if instead else ""
        raise InvalidError(f"this is not inside a git repository; go to one{other_way}")
    return checkout


def revision_here(revision: str) -> str:
    """The commit that a name such as HEAD means in this directory, which may be a worktree of the project."""
    import subprocess  # Slow to import, and few commands need it.

    if not revision.startswith(("HEAD", "@")):
        return revision
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    return subprocess.run(command, capture_output=True, check=False, text=True).stdout.strip() or revision


def project(client: Client, named: str | None, *, register: bool = False) -> ProjectReply:
    """The named project, or else that of the current directory, which `register` adds if it is new."""
    if named:
        return _named(client, str(named))
    checkout = required_checkout("--project")
    if found := _registered(client, checkout) or (register and _register(client, checkout)):
        return found
    raise InvalidError(f"{checkout} is not registered; run `vincent project add .`, or pass --project")


def project_filter(client: Client, values: Values) -> int | None:
    """The id of the project to which `--project` narrows a list, if it is given."""
    return project(client, values["project"])["id"] if values.get("project") else None


def unregistered(client: Client) -> Path | None:
    """The repository around the current directory, if the daemon does not know it."""
    checkout = repository_around(Path.cwd())
    return checkout if checkout and not _registered(client, checkout) else None


def workflow_scope(client: Client, named: str | None) -> int | None:
    """The project whose workflows the user expects to see, if any. A repository with some is registered."""
    if named:
        return _named(client, str(named))["id"]
    if (checkout := repository_around(Path.cwd())) is None:
        return None
    found = _registered(client, checkout)
    if found is None and (checkout / ".vincent").is_dir():
        found = _register(client, checkout)
    return found["id"] if found else None


def _named(client: Client, named: str) -> ProjectReply:
    projects = client.projects()
    by_word = {it["name"]: it for it in projects} | {str(it["id"]): it for it in projects}
    if named not in by_word:
        hint = suggestion(named, by_word) or "; `vincent project ls` lists them"
        raise InvalidError(f"project {named!r} not found{hint}")
    return by_word[named]


def _registered(client: Client, checkout: Path) -> ProjectReply | None:
    if checkout.parent == client.paths.worktrees and checkout.name.isdigit():
        return _named(client, str(client.task(int(checkout.name))["project_id"]))
    return next((it for it in client.projects() if it["path"] == str(checkout)), None)


def _register(client: Client, checkout: Path) -> ProjectReply:
    try:
        added: ProjectReply = client.post("/projects", {"path": str(checkout)})
    except RefusedError as error:
        if "project_id" not in error.details:  # Otherwise another command has just registered it.
            raise
        return _named(client, str(error.details["project_id"]))
    client.note(f"Registered {checkout} as the project {added['name']}.")
    return added
