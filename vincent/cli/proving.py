"""`task prove` and `vincent prove`, which wait for the verdict and exit by it."""

from __future__ import annotations

from pathlib import Path

from vincent.cli import drafting, evidence
from vincent.cli.console import Console
from vincent.cli.main import FAILED, NEEDS_PERSON
from vincent.cli.viewing import follow
from vincent.client import lookup
from vincent.client.api import Client, RefusedError
from vincent.client.commands.tasks import own_programs
from vincent.client.launching import require_daemon
from vincent.client.runs import every_run
from vincent.client.table import Values, given
from vincent.client.views import proof as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vincent.model.replies.proof import ProofReply
    from vincent.model.replies.tasks import StepRunReply

_OPTIONS = {"base_branch": "--base-branch", "revision": "REV", "start_from": "REV", "check": "--check"}


def task(client: Client, console: Console, values: Values) -> int:
    return evidence.watch_each(client, console, values, "task prove", _task)


def commit(client: Client, console: Console, values: Values) -> int:
    body = given(values, "base_branch", "check", "hunks", "runner") | own_programs()
    body["revision"] = revision = values["revision"] or "HEAD"
    if not values["project"]:
        body["revision"] = lookup.revision_here(revision)
        status = ("status", "--porcelain", "--", ":/", ":!/.vincent")
        if revision == "HEAD" and drafting.git(Path.cwd(), *status):
            console.note("Your uncommitted changes are no part of this proof.")
    require_daemon(client)
    body["project_id"] = lookup.project(client, values["project"], register=True)["id"]
    try:
        created = client.post("/prove", body)
    except RefusedError as error:
        key, colon, problem = str(error).partition(": ")
        raise InvalidError(f"{_OPTIONS.get(key, key)}{colon}{problem}") from error
    console.warn(created["warnings"])
    done = evidence.once_archived(client, follow(client, console, created["id"], values["verbose"]))
    console.warn(done.get("tidied", {}).get("notes", ()))
    return _report(client, console, done["id"], every_run(done))


def _task(client: Client, console: Console, values: Values) -> int:
    _, runs = evidence.run_checks(client, console, values, "task prove")
    return _report(client, console, values["id"], runs)


def _report(client: Client, console: Console, task_id: int, runs: Sequence[StepRunReply]) -> int:
    """Prints the proof that one of these attempts made."""
    if not evidence.any_succeeded(runs, "prove"):
        why = next((run["failure_message"] for run in reversed(runs) if run["failure_message"]), None)
        console.complain(f"no proof was made: {why or 'it was stopped'}. See `vincent task show {task_id}`")
        return FAILED
    proof: ProofReply = client.get(f"/tasks/{task_id}/proof")
    console.answer(proof, [[], *views.in_full(proof, console.width)])
    return 0 if proof["acceptable"] else NEEDS_PERSON
