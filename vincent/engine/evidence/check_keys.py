"""Gives each run of a check a key. A later run with the same key takes the place of the earlier ones.

Keys are stored, so their forms must never change.
"""

from vincent.engine.tasks.history import Place
from vincent.model.evidence import Invocation

PROJECT = "project"  # The project's check has one key, so that today's takes the place of the one before.


def of_step(step_id: str, place: Place, phase: str) -> str:
    return f"{place.index}/{step_id}/{place.loop.index}/{phase}"


def of_rerun(step_id: str, place: Place, check: Invocation) -> str:
    """The key of one of the checks that a merge or a commit runs. None of them takes another's place."""
    command = f"shell={check.shell!r}, argv={tuple(check.argv)!r}"
    settings = f"env={dict(check.env)!r}, values={dict(check.values)!r}, timeout={check.timeout!r}"
    return f"{of_step(step_id, place, 'check')}/Invocation({command}, {settings})"


def of_proof(check: Invocation) -> str:
    """The key of a check that only a proof has run."""
    return of_rerun("proof", Place(0), check)


def of_owed(owed_id: int) -> str:
    """The key of a check that a machine's state has left without passing it."""
    return f"owed {owed_id}/check"


def is_of_rerun(key: str) -> bool:
    return "/Invocation(" in key


def is_of_project(key: str) -> bool:
    """Whether a key is that of the project's check, in this task or in one that it adopted runs from."""
    return key.rpartition("/")[2] == PROJECT
